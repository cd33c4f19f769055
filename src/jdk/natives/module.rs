//! Modules and packages. The JDK checks each change, and tells the VM what linking needs to know.

use std::collections::BTreeSet;

use super::binding::{NonNull, Table};
use super::class::internal_name;
use super::system::string_array;
use crate::heap::Ref;
use crate::jdk::boot_path;
use crate::runtime::known::KnownField;
use crate::runtime::module::{Audience, Module};
use crate::runtime::services::library;
use crate::runtime::{ClassRef, Loader, Result, Root, Thread, mirror, strings, text};

crate::known_classes! {
    MODULE = "java/lang/Module";
}

pub static NAME: KnownField<Ref> = KnownField::new(&MODULE, "name");
pub static VERSION: KnownField<Ref> = KnownField::new(&MODULE, "vmVersion");
static LOADER: KnownField<Ref> = KnownField::new(&MODULE, "loader");

pub static NATIVES: Table = crate::natives! {
    "java/lang/Module" {
        "defineModule0" => define,
        "addReads0" => |_: &Thread, NonNull(reader): NonNull, target: Ref| match target.non_null() {
            Some(target) => module_of(reader).read(module_of(target)),
            None => module_of(reader).read_all_unnamed(),
        },
        "addExports0" => |_: &Thread, from, package, NonNull(to): NonNull| export(from, package, Audience::One(module_of(to))),
        "addExportsToAll0" => |_: &Thread, from, package| export(from, package, Audience::All),
        "addExportsToAllUnnamed0" => |_: &Thread, from, package| export(from, package, Audience::AllUnnamed),
    }
    "jdk/internal/loader/BootLoader" {
        "setBootLoaderUnnamedModule0" => |_: &Thread, module: Ref| Root::BOOT_UNNAMED_MODULE.set(module),
        "getSystemPackageNames" => loaded_boot_packages,
        "getSystemPackageLocation" => boot_package_location,
    }
};

/// The name of a module that has one.
pub fn name(module: Ref) -> Option<String> {
    NAME.get(module.non_null()?).non_null().map(strings::to_rust)
}

/// The name of the boot loader's module with this package. Until there are modules, all is in `java.base`.
pub fn of_boot_package(package: &[u8]) -> Option<String> {
    if Root::JAVA_BASE.get().is_null() { Some("java.base".into()) } else { name(Loader::boot().named_module(package)?) }
}

fn define(_: &Thread, NonNull(module): NonNull, is_open: bool, version: Ref, _location: Ref, packages: Ref) {
    let count = packages.non_null().map_or(0, Ref::length);
    let packages: Vec<_> = (0..count).map(|index| internal_name(packages.element(index))).collect();
    VERSION.set(module, version);
    Loader::of(LOADER.get(module)).modules.define(module, is_open, packages.iter().map(Vec::as_slice));
    if Root::JAVA_BASE.get().is_null() && name(module).as_deref() == Some("java.base") {
        mirror::set_java_base(module);
    }
}

fn module_of(module: Ref) -> &'static Module {
    Loader::of(LOADER.get(module)).modules.find(module)
}

fn export(NonNull(from): NonNull, NonNull(package): NonNull, audience: Audience) {
    if let Some(package) = Loader::of(LOADER.get(from)).modules.package(&internal_name(package)) {
        package.export(audience);
    }
}

/// Those that were read from the image or the boot path. The JDK has no `Package` for a generated one, such as a proxy.
fn is_from_file(class: ClassRef) -> bool {
    library().boot_class(class.name).is_some()
}

fn loaded_boot_packages(thread: &Thread) -> Result<Ref> {
    let mut packages = BTreeSet::new();
    for class in Loader::boot().classes() {
        if !packages.contains(class.package()) && is_from_file(class) {
            packages.insert(class.package());
        }
    }
    string_array(thread, &Vec::from_iter(packages.into_iter().map(text)))
}

fn boot_package_location(thread: &Thread, NonNull(package): NonNull) -> Result<Option<Ref>> {
    let package = strings::to_modified_utf8(package);
    let class = Loader::boot().classes().into_iter().find(|&class| class.package() == package && is_from_file(class));
    let location = class.and_then(|class| match of_boot_package(&package) {
        Some(module) => Some(format!("jrt:/{module}")),
        None => boot_path::location(&text(class.name)).map(String::from),
    });
    location.map(|location| strings::new(thread, &location)).transpose()
}
