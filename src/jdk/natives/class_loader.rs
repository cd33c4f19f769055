//! `ClassLoader`: defining and finding classes.

use super::binding::{NonNull, Table};
use super::class::internal_name;
use super::system::{nothing, string_array};
use crate::classfile::{Kind, names};
use crate::heap::Ref;
use crate::jdk::jni::direct_buffer_address;
use crate::jdk::launcher::options;
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownField};
use crate::runtime::{Arena, ClassRef, Definition, Hidden, Holds, Loader, Thread, arrays, define_class};

crate::known_classes! {
    DIRECTIVES = "java/lang/AssertionStatusDirectives";
}

static CLASS_DATA: KnownField<Ref> = KnownField::new(&known::CLASS, "classData");
static CLASSES: KnownField<Ref> = KnownField::new(&DIRECTIVES, "classes");
static CLASS_ENABLED: KnownField<Ref> = KnownField::new(&DIRECTIVES, "classEnabled");
static PACKAGES: KnownField<Ref> = KnownField::new(&DIRECTIVES, "packages");
static PACKAGE_ENABLED: KnownField<Ref> = KnownField::new(&DIRECTIVES, "packageEnabled");
static DEFAULT_ENABLED: KnownField<bool> = KnownField::new(&DIRECTIVES, "deflt");

/// The flags of `defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

pub static NATIVES: Table = crate::natives! {
    "java/lang/ClassLoader" {
        "registerNatives" => nothing,
        "defineClass0" => define_for_lookup,
        "defineClass1" => define_from_array,
        "defineClass2" => define_from_buffer,
        "findBootstrapClass" => find_boot_class,
        "findLoadedClass0" => |_: &Thread, loader: Ref, name: Ref| {
            Loader::of(loader).find_loaded(&internal_name(name.non_null()?))
        },
        "retrieveDirectives" => assertion_directives,
    }
};

/// A class file, copied out of the heap, with what its definer says of it.
struct Source {
    bytes: Vec<u8>,
    name: Option<Vec<u8>>,
    loader: &'static Loader,
}

impl Source {
    fn new(loader: Ref, name: Ref, bytes: &[u8]) -> Source {
        Source { bytes: bytes.into(), name: name.non_null().map(internal_name), loader: Loader::of(loader) }
    }

    fn definition(&self, protection_domain: Ref) -> Definition<'_> {
        let (bytes, name, loader) = (&self.bytes, self.name.as_deref(), self.loader);
        Definition { bytes, name, loader, protection_domain, hidden: None }
    }
}

/// Valid until the collector next runs.
fn part_of<'a>(thread: &Thread, NonNull(array): NonNull, offset: i32, length: i32) -> Result<&'a [u8]> {
    let part = array.elements().get(offset as usize..).and_then(|rest| rest.get(..length as usize));
    part.map_or_else(|| thread.throw_plain(&ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION), Ok)
}

pub(super) fn define_from_array(
    thread: &Thread,
    loader: Ref,
    name: Ref,
    array: NonNull,
    offset: i32,
    length: i32,
    domain: Ref,
) -> Result<ClassRef> {
    define_class(thread, Source::new(loader, name, part_of(thread, array, offset, length)?).definition(domain))
}

fn define_from_buffer(
    thread: &Thread,
    loader: Ref,
    name: Ref,
    NonNull(buffer): NonNull,
    offset: u32,
    length: u32,
    domain: Ref,
) -> Result<ClassRef> {
    let start = direct_buffer_address(thread, buffer) + i64::from(offset);
    // SAFETY: the JDK passes a direct buffer with its position and what remains of it.
    let bytes = unsafe { std::slice::from_raw_parts(start as *const u8, length as usize) };
    define_class(thread, Source::new(loader, name, bytes).definition(domain))
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_for_lookup(
    thread: &Thread,
    loader: Ref,
    lookup: ClassRef,
    name: Ref,
    array: NonNull,
    offset: i32,
    length: i32,
    domain: Ref,
    initializes: bool,
    flags: i32,
    class_data: Ref,
) -> Result<ClassRef> {
    let source = Source::new(loader, name, part_of(thread, array, offset, length)?);
    let (domain, class_data) = (thread.handle(domain), thread.handle(class_data));
    let nest_host = (flags & NESTMATE != 0).then(|| lookup.nest_host(thread));
    let arena = (flags & STRONG != 0).then(|| Arena::of(source.loader));
    let hidden = (flags & HIDDEN != 0).then_some(Hidden { nest_host, arena });
    let class = define_class(thread, Definition { hidden, ..source.definition(domain.get()) })?;
    let _holds = Holds::of(class);
    CLASS_DATA.set(class.mirror(), class_data.get());
    if initializes { class.initialize(thread) } else { class.link(thread) }.map(|()| class)
}

fn find_boot_class(thread: &Thread, name: Ref) -> Result<Option<ClassRef>> {
    let name = name.non_null().map(internal_name).filter(|name| names::is_class_name(name));
    name.map_or(Ok(None), |name| Loader::boot().try_load(thread, &name))
}

fn assertion_directives(thread: &Thread) -> Result<Ref> {
    let assertions = &options().assertions;
    let directives = thread.handle(thread.new_instance(DIRECTIVES.initialized(thread)?)?);
    DEFAULT_ENABLED.set(directives.get(), assertions.in_user_classes);
    let lists = [(&assertions.classes, &CLASSES, &CLASS_ENABLED), (&assertions.packages, &PACKAGES, &PACKAGE_ENABLED)];
    for (settings, names_field, enabled_field) in lists {
        let (names, enabled): (Vec<_>, Vec<_>) = settings.iter().map(|(name, on)| (name, u8::from(*on))).unzip();
        let names = string_array(thread, &names)?;
        names_field.set(directives.get(), names);
        let enabled = arrays::from_slice(thread, Kind::Boolean, &enabled)?;
        enabled_field.set(directives.get(), enabled);
    }
    Ok(directives.get())
}
