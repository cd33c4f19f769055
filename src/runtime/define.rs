//! Makes classes: from a class file (JVMS 5.3.5), for arrays, and for primitive types.

use std::sync::atomic::Ordering::Relaxed;

use super::arena::{self, Arena, Link, List};
use super::class::{BootstrapMethod, MethodLink};
use super::dispatch::{self, Overrides};
use super::exceptions::*;
use super::initialize::State;
use super::services::{library, tiering};
use super::{Class, ClassRef, Hints, Holds, Loader, Method, Supertypes, Thread};
use super::{access, field, known, link_error, mirror, text, unloading};
use crate::classfile::{self, Access, ClassFile, Constants, Kind, PoolEntry, names};
use crate::heap::{HEADER_SIZE, Layout, Ref, Shape};

pub struct Definition<'a> {
    pub bytes: &'a [u8],
    /// The name that the class must have, if one is expected.
    pub name: Option<&'a [u8]>,
    pub loader: &'static Loader,
    pub protection_domain: Ref,
    pub hidden: Option<Hidden>,
}

/// What only a hidden class has. It is registered under no name.
#[derive(Clone, Copy)]
pub struct Hidden {
    /// The nest that it joins.
    pub nest_host: Option<ClassRef>,
    /// That of the classes that it is unloaded with. `None` lets it go as soon as it is itself out of use.
    pub arena: Option<Arena>,
}

/// The caller keeps the loader alive meanwhile, and a hidden class afterwards.
pub fn define_class(thread: &Thread, definition: Definition) -> Result<ClassRef> {
    let protection_domain = thread.handle(definition.protection_domain);
    let loader = definition.loader;
    let arena = match definition.hidden {
        None if loader.is_boot() => Arena::PERMANENT,
        hidden => {
            unloading::make_room(thread)?;
            hidden.map_or(Arena::of(loader), |hidden| hidden.arena.unwrap_or_else(unloading::new_arena))
        }
    };
    let bytes = arena.copy(definition.bytes);
    let _holds = bytes.first().map(Holds::of);
    let mut file = parse(thread, &definition, bytes)?;
    for method in
        file.methods.iter_mut().filter(|method| loader.is_boot() && library().makes_native(file.name, method.name))
    {
        method.code = None;
        method.access |= Access::NATIVE;
    }
    let (superclass, interfaces) = load_supertypes(thread, &file, loader)?;
    let class = build(thread, arena, &file, &definition, superclass, &interfaces)?;
    mirror::create(thread, class, protection_domain.get());
    if !class.is_trusted() {
        superclass
            .iter()
            .chain(&interfaces)
            .try_for_each(|supertype| access::check_supertype(thread, class, supertype))?;
        check_final_methods(thread, class)?;
    }
    if let Some(host) = definition.hidden.and_then(|hidden| hidden.nest_host) {
        arena.depend_on(host);
        class.nest_host.set(host);
    }
    if class.is_hidden {
        class.resolved[usize::from(file.this_class)].store(class.id(), Relaxed);
    }

    // Code that assumed that there is no such class must be gone before the class can have an instance.
    interfaces.iter().chain(&superclass).for_each(|supertype| _ = supertype.subtypes.push_in(arena, class));
    arena.0.inspect(|cohort| cohort.contents.lock().classes.push(class));
    if let Some(tiering) = tiering() {
        tiering.class_added(thread, class);
    }
    let registered = if class.is_hidden { class } else { loader.register(thread, class)? };
    if registered != class && !loader.is_boot() {
        let (loader, kind, origin) = (describe_loader(loader), link_error::kind(class), link_error::origin(registered));
        let message = format_args!("loader {loader} attempted duplicate {kind} definition for {class}. ({origin})");
        return thread.throw(&LINKAGE_ERROR, message);
    }
    library().class_defined(registered);
    Ok(registered)
}

fn parse(thread: &Thread, definition: &Definition, bytes: &'static [u8]) -> Result<ClassFile<'static>> {
    let parsed = if definition.loader.is_boot() { classfile::parse_trusted(bytes) } else { classfile::parse(bytes) };
    let expected = text(definition.name.unwrap_or(b"<unknown>"));
    // A later release may have a format of its own, so the version comes first.
    if let Ok(version) = classfile::version(bytes) {
        let name = parsed.as_ref().map_or(expected.clone(), |file| text(file.name));
        check_version(thread, &name, version, definition.loader)?;
    }
    let file = parsed.or_else(|error| thread.throw(&CLASS_FORMAT_ERROR, format_args!("{expected}: {error}")))?;
    let name = text(file.name);
    if file.access.contains(Access::MODULE) {
        return thread.throw(&NO_CLASS_DEF_FOUND_ERROR, format_args!("{name} is not a class, but a module"));
    }
    if definition.hidden.is_none() && definition.name.is_some_and(|expected| expected != file.name) {
        return thread.throw(&NO_CLASS_DEF_FOUND_ERROR, format_args!("{expected} (wrong name: {name})"));
    }
    Ok(file)
}

fn check_version(thread: &Thread, name: &str, (major, minor): (u16, u16), loader: &Loader) -> Result<()> {
    const OLDEST: u16 = 45;
    const FIRST_WITH_PREVIEWS: u16 = 56;
    const PREVIEW: u16 = u16::MAX;
    let newest = library().newest_class_version();
    let fault = match (major, minor) {
        (..OLDEST, _) => "was compiled with an invalid major version",
        _ if major > newest => {
            let message = format_args!(
                "{name} has been compiled by a more recent version of the Java Runtime (class file version \
                 {major}.{minor}), this version of the Java Runtime only recognizes class file versions up to {newest}.0"
            );
            return thread.throw(&UNSUPPORTED_CLASS_VERSION_ERROR, message);
        }
        (..FIRST_WITH_PREVIEWS, _) | (_, 0) => return Ok(()),
        (_, PREVIEW) if loader.is_boot() || major == newest && library().allows_preview() => return Ok(()),
        (_, PREVIEW) if major == newest => {
            "needs preview features that are not enabled. Try running with '--enable-preview'"
        }
        (_, PREVIEW) => "needs preview features of another release",
        _ => "was compiled with an invalid non-zero minor version",
    };
    thread.throw(&UNSUPPORTED_CLASS_VERSION_ERROR, format_args!("{name} (class file version {major}.{minor}) {fault}"))
}

fn load_supertypes(
    thread: &Thread,
    file: &ClassFile<'static>,
    loader: &'static Loader,
) -> Result<(Option<ClassRef>, Vec<ClassRef>)> {
    let key = (arena::address(loader), file.name);
    if thread.defining.borrow().contains(&key) {
        return thread.throw(&CLASS_CIRCULARITY_ERROR, text(file.name));
    }
    thread.check_native_stack()?;
    thread.defining.borrow_mut().push(key);
    let names = file.interfaces.iter().chain(&file.super_name);
    let loaded: Result<Vec<ClassRef>> = names.map(|name| loader.load(thread, name)).collect();
    thread.defining.borrow_mut().pop();

    let mut interfaces = loaded?;
    let superclass = file.super_name.and_then(|_| interfaces.pop());
    let fault = match (superclass, interfaces.iter().find(|class| !class.is_interface())) {
        (_, Some(class)) => {
            format!("can not implement {class}, because it is not an interface ({class} is in {})", whereabouts(class))
        }
        (Some(class), _) if class.is_interface() => format!("has interface {class} as super class"),
        (Some(class), _) if class.access.contains(Access::FINAL) => format!("cannot inherit from final class {class}"),
        _ => return Ok((superclass, interfaces)),
    };
    thread.throw(&INCOMPATIBLE_CLASS_CHANGE_ERROR, format_args!("class {} {fault}", text(file.name).replace('/', ".")))
}

fn build(
    thread: &Thread,
    arena: Arena,
    file: &ClassFile<'static>,
    definition: &Definition,
    superclass: Option<ClassRef>,
    interfaces: &[ClassRef],
) -> Result<ClassRef> {
    let loader = definition.loader;
    let (methods, overrides) = number_methods(thread, arena, file, loader, superclass)?;
    let layout = field::lay_out(arena, file, superclass, loader.is_boot());
    let is_interface = file.access.contains(Access::INTERFACE);
    let place = Place::new(arena, overrides.vtable_length, superclass);
    let supertypes = interfaces.iter().chain(&superclass).flat_map(|direct| direct.supertypes.iter());
    let supertypes = place.supertypes(thread, supertypes, !is_interface)?;
    let name = match definition.name.unwrap_or(file.name) {
        name if definition.hidden.is_some() => {
            arena.copy(&[name, format!("+{:#018x}", place.address).as_bytes()].concat())
        }
        _ => file.name,
    };
    let constants = match definition.hidden {
        Some(_) => Constants::Decoded(arena.copy(&renamed_constants(file, name))),
        None => Constants::InFile { bytes: file.constants.bytes, offsets: arena.copy(&file.constants.offsets) },
    };
    let has_finalizer = has_finalizer(&methods, superclass);
    let bootstrap_methods = file.bootstrap_methods.iter();
    let class = place.fill(Class {
        is_hidden: definition.hidden.is_some(),
        has_finalizer,
        version: file.major,
        minor_version: file.minor,
        interfaces: arena.copy(interfaces),
        fields: layout.fields,
        fields_end: layout.end,
        methods: arena.collect(methods),
        constants,
        resolved: arena.cells(constants.count()),
        attributes: arena.copy(&file.attributes),
        bootstrap_methods: arena.collect(
            bootstrap_methods
                .map(|method| BootstrapMethod { handle: method.handle, arguments: arena.copy(&method.arguments) }),
        ),
        state: (State::Loaded as u8).into(),
        ..place.blank(name, loader, supertypes, file.access, layout.shape)
    });
    class.fields.iter().for_each(|field| field.holder.set(class));
    class.methods.iter().for_each(|method| method.holder.set(class));
    for (slot, method) in overrides.slots {
        class.vtable()[slot].set(&class.methods[method]);
    }
    if class.is_concrete() {
        dispatch::implement_interfaces(class);
    }
    Ok(class)
}

/// Only `this_class` stands for a hidden class. Anywhere else, its original name means the class that the loader has under
/// that name, and the verifier must tell the two apart.
fn renamed_constants(file: &ClassFile<'static>, name: &'static [u8]) -> Vec<PoolEntry<'static>> {
    let mut entries = [&file.constants.entries[..], &[PoolEntry::Utf8(name)]].concat();
    entries[usize::from(file.this_class)] = PoolEntry::Class(file.constants.entries.len() as u16);
    entries
}

fn has_finalizer(methods: &[Method], superclass: Option<ClassRef>) -> bool {
    let own =
        methods.iter().find(|method| method.name == b"finalize" && method.descriptor == b"()V" && !method.is_static());
    // One byte of code can only return.
    own.map_or(superclass.is_some_and(|superclass| superclass.has_finalizer), |finalize| finalize.code.len() != 1)
}

fn number_methods(
    thread: &Thread,
    arena: Arena,
    file: &ClassFile<'static>,
    loader: &'static Loader,
    superclass: Option<ClassRef>,
) -> Result<(Vec<Method>, Overrides)> {
    let hints = |method: &classfile::Method<'static>| match loader.is_boot() {
        true => Hints::annotated(&method.attributes, file.constants.view()),
        false => Hints::empty(),
    };
    let mut methods: Vec<Method> =
        file.methods.iter().map(|method| Method::declared(arena, method, hints(method))).collect();
    let own = if file.access.contains(Access::INTERFACE) {
        dispatch::number_interface_methods(&mut methods);
        &mut []
    } else {
        &mut methods[..]
    };
    let package = names::package(file.name);
    let shares_package = |other: ClassRef| std::ptr::eq(other.loader, loader) && other.package() == package;
    let overrides =
        dispatch::number_virtual_methods(own, superclass, file.access.contains(Access::FINAL), shares_package);
    if overrides.vtable_length > u16::MAX.into() {
        let name = text(file.name).replace('/', ".");
        return thread.throw(&LINKAGE_ERROR, format_args!("class {name} has more than 65535 virtual methods"));
    }
    Ok((methods, overrides))
}

fn check_final_methods(thread: &Thread, class: ClassRef) -> Result<()> {
    let Some((_, old)) = dispatch::overriders(class).find(|(_, old)| old.access.contains(Access::FINAL)) else {
        return Ok(());
    };
    let (holder, method, descriptor) = (old.holder(), text(old.name), text(old.descriptor));
    let message = format_args!("class {class} overrides final method {holder}.{method}{descriptor}");
    thread.throw(&INCOMPATIBLE_CLASS_CHANGE_ERROR, message)
}

pub(super) fn array_class(thread: &Thread, element: ClassRef) -> Result<ClassRef> {
    if names::dimensions(element.name) == names::MAX_DIMENSIONS {
        return thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "an array has at most 255 dimensions");
    }
    thread.check_native_stack()?;
    let object = known::OBJECT.load(thread)?;
    let interfaces = [known::CLONEABLE.load(thread)?, known::SERIALIZABLE.load(thread)?];
    let mut supertypes = vec![object, interfaces[0], interfaces[1]];
    for supertype in element.supertypes.iter().filter(|&supertype| supertype != element) {
        supertypes.push(supertype.array_class(thread)?);
    }
    let layout = if element.is_primitive() { Layout::PrimitiveArray } else { Layout::ReferenceArray };
    let (arena, element_shift) = (Arena::of(element), element.kind.size_shift() as u8);
    let shape = Shape { layout, element_shift, keeps_classes: arena != Arena::PERMANENT, ..object.shape };
    let name = arena.copy(&[b"[", &*element.descriptor()].concat());
    let access = element.access & Access::PUBLIC | Access::FINAL | Access::ABSTRACT;
    let place = Place::new(arena, object.vtable().len(), Some(object));
    let supertypes = place.supertypes(thread, supertypes.into_iter(), false)?;
    let class = place.fill(Class {
        component: Link::new(Some(element)),
        element_kind: element.kind,
        interfaces: arena.copy(&interfaces),
        ..place.blank(name, element.loader, supertypes, access, shape)
    });
    mirror::create(thread, class, Ref::NULL);
    Ok(element.array.set_once(class))
}

pub(super) fn primitive_class(thread: &Thread, kind: Kind) -> Result<ClassRef> {
    let object = known::OBJECT.load(thread)?;
    let arena = Arena::PERMANENT;
    let name = arena.copy(kind.name().as_bytes());
    let access = Access::PUBLIC | Access::FINAL | Access::ABSTRACT;
    let place = Place::new(arena, 0, None);
    let supertypes = place.supertypes(thread, std::iter::empty(), false)?;
    let class = place.fill(Class { kind, ..place.blank(name, object.loader, supertypes, access, object.shape) });
    mirror::create(thread, class, Ref::NULL);
    Ok(class)
}

/// The memory for a class and its vtable. A class's tables hold its own address, so that comes first.
struct Place {
    arena: Arena,
    address: u32,
    vtable_length: usize,
    superclass: Option<ClassRef>,
}

impl Place {
    fn new(arena: Arena, vtable_length: usize, superclass: Option<ClassRef>) -> Place {
        let address = arena.allocate(size_of::<Class>() + vtable_length * size_of::<MethodLink>()) as usize as u32;
        Place { arena, address, vtable_length, superclass }
    }

    fn supertypes(&self, thread: &Thread, all: impl Iterator<Item = ClassRef>, in_display: bool) -> Result<Supertypes> {
        let too_many = format_args!("jitvm supports at most {} supertypes of a class", Supertypes::LIMIT);
        let supertypes = Supertypes::new(self.arena, self.address, self.superclass, in_display, all);
        supertypes.map_or_else(|| thread.throw(&LINKAGE_ERROR, too_many), Ok)
    }

    /// An initialized class without members.
    fn blank(
        &self,
        name: &'static [u8],
        loader: &'static Loader,
        supertypes: Supertypes,
        access: Access,
        shape: Shape,
    ) -> Class {
        Class {
            shape,
            supertypes,
            component: Link::default(),
            array: Link::default(),
            mirror: self.arena.root(Ref::NULL),
            state: (State::Initialized as u8).into(),
            element_kind: Kind::Void,
            kind: Kind::Reference,
            is_hidden: false,
            access,
            has_finalizer: false,
            version: 0,
            minor_version: 0,
            name,
            loader,
            superclass: self.superclass,
            interfaces: arena::empty(),
            fields: arena::empty(),
            methods: arena::empty(),
            constants: Constants::Decoded(arena::empty()),
            attributes: arena::empty(),
            bootstrap_methods: arena::empty(),
            subtypes: List::default(),
            resolved: arena::empty(),
            failures: List::default(),
            nest_host: Link::default(),
            initializer: 0.into(),
            fields_end: HEADER_SIZE as u32,
            vtable_length: self.vtable_length as u32,
            vtable_start: [],
        }
    }

    /// Moves the class in, and lets it inherit its superclass's virtual methods.
    fn fill(&self, class: Class) -> ClassRef {
        // SAFETY: the memory was allocated for this class, and nothing refers to it yet.
        let class: ClassRef = unsafe {
            (self.address as usize as *mut Class).write(class);
            arena::at(self.address)
        };
        let inherited = class.superclass.into_iter().flat_map(dispatch::virtual_methods);
        class.vtable().iter().zip(inherited).for_each(|(slot, method)| slot.set(method));
        class
    }
}
