//! Class loaders: the classes that each has defined or found.

use parking_lot::Mutex;

use super::arena::{self, Arena, Table};
use super::exceptions::*;
use super::known::{self, KnownField, KnownMethod};
use super::module::Modules;
use super::services::library;
use super::{Class, ClassRef, Definition, Root, Thread, constraints, define_class, globals, strings, text, unloading};
use crate::classfile::Kind;
use crate::heap::Ref;

crate::known_classes! {
    BUILT_IN_LOADER = "jdk/internal/loader/BuiltinClassLoader";
    REFLECTION_LOADER = "jdk/internal/reflect/DelegatingClassLoader";
}

pub(super) static VM_LOADER: KnownField<u32> = KnownField::new(&known::CLASS_LOADER, "vmLoader");
static PARENT: KnownField<Ref> = KnownField::new(&known::CLASS_LOADER, "parent");
static UNNAMED_MODULE: KnownField<Ref> = KnownField::new(&known::CLASS_LOADER, "unnamedModule");
static LOAD_CLASS: KnownMethod =
    KnownMethod::new(&known::CLASS_LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");

pub struct Loader {
    object: Root,
    is_boot: bool,
    /// Whether it is for an accessor that the JDK's reflection has generated.
    pub(super) is_for_reflection: bool,
    classes: Mutex<Table<ClassRef>>,
    pub modules: Modules,
}

impl Loader {
    pub(super) fn new(object: Ref) -> &'static Loader {
        let is_permanent = object.is_null() || BUILT_IN_LOADER.is_instance(object);
        let arena = if is_permanent { Arena::PERMANENT } else { unloading::new_arena() };
        arena.keep(Loader {
            object: arena.root(object),
            is_boot: object.is_null(),
            is_for_reflection: REFLECTION_LOADER.is_instance(object),
            classes: Mutex::new(arena.table()),
            modules: Modules::new(arena),
        })
    }

    pub fn boot() -> &'static Loader {
        globals().boot_loader()
    }

    /// The loader of a `ClassLoader`, or the boot loader for null.
    pub fn of(object: Ref) -> &'static Loader {
        static CREATING: Mutex<()> = Mutex::new(());
        if object.is_null() {
            return Loader::boot();
        }
        let _creating = CREATING.lock();
        if VM_LOADER.get(object) == 0 {
            VM_LOADER.set(object, arena::address(Loader::new(object)));
        }
        // SAFETY: only this function writes the field.
        unsafe { arena::at(VM_LOADER.get(object)) }
    }

    /// The `ClassLoader`, or null.
    pub fn object(&self) -> Ref {
        self.object.get()
    }

    pub fn is_boot(&self) -> bool {
        self.is_boot
    }

    /// The parent of a loader that is not one of the JDK's three.
    pub(super) fn custom_parent(&self) -> Option<&'static Loader> {
        let object = self.object().non_null().filter(|&object| !BUILT_IN_LOADER.is_instance(object))?;
        Some(Loader::of(PARENT.get(object)))
    }

    /// A class or array class that this loader has already defined or been asked for.
    pub fn find_loaded(&self, name: &[u8]) -> Option<ClassRef> {
        match name {
            [b'[', element @ ..] => self.find_loaded_type(element)?.array.get(),
            _ => self.classes.lock().find(arena::hash(name), |class| class.name == name).copied(),
        }
    }

    /// As [`Loader::find_loaded`], for a field or return descriptor.
    pub fn find_loaded_type(&self, descriptor: &[u8]) -> Option<ClassRef> {
        match Type::of(descriptor)? {
            Type::Primitive(kind) => Some(Class::primitive(kind)),
            Type::Named(name) => self.find_loaded(name),
        }
    }

    /// Every class that this loader has defined or been asked for.
    pub fn classes(&self) -> Vec<ClassRef> {
        self.classes.lock().iter().copied().collect()
    }

    /// Records a class under its name, unless one is there. Answers with the one that stays.
    pub(super) fn register(&self, thread: &Thread, class: ClassRef) -> Result<ClassRef> {
        constraints::admit(thread, self, class, || self.insert(class))
    }

    fn insert(&self, class: ClassRef) -> ClassRef {
        let mut classes = self.classes.lock();
        let entry = classes.entry(arena::hash(class.name), |old| old.name == class.name, |old| arena::hash(old.name));
        let insert = || {
            Arena::of(self).depend_on(class);
            class
        };
        entry.or_insert_with(insert).get()
    }

    /// Loads a class or array class. The boot loader answers `None` where others throw `ClassNotFoundException`.
    pub fn try_load(&'static self, thread: &Thread, name: &[u8]) -> Result<Option<ClassRef>> {
        if let Some(class) = self.find_loaded(name) {
            return Ok(Some(class));
        }
        if let [b'[', element @ ..] = name {
            let element = match Type::of(element) {
                None | Some(Type::Primitive(Kind::Void)) => None,
                Some(Type::Primitive(kind)) => Some(Class::primitive(kind)),
                Some(Type::Named(name)) => self.try_load(thread, name)?,
            };
            return element.map(|element| element.array_class(thread)).transpose();
        }
        if self.is_boot {
            let Some(bytes) = library().boot_class(name) else { return Ok(None) };
            let (name, protection_domain) = (Some(name), Ref::NULL);
            let definition = Definition { bytes: &bytes, name, loader: self, protection_domain, hidden: None };
            return define_class(thread, definition).map(Some);
        }
        let dotted = strings::new(thread, &text(name).replace('/', "."))?;
        let mirror: Ref = LOAD_CLASS.call(thread, &[self.object().into(), dotted.into()])?.to();
        let class = mirror.non_null().map(super::mirror::class_of).filter(|class| class.name == name);
        class.map(|class| self.register(thread, class)).transpose()
    }

    /// Loads a class that code refers to, or throws `NoClassDefFoundError`.
    pub fn load(&'static self, thread: &Thread, name: &[u8]) -> Result<ClassRef> {
        match self.try_load(thread, name) {
            Ok(Some(class)) => Ok(class),
            Ok(None) => thread.throw(&NO_CLASS_DEF_FOUND_ERROR, text(name)),
            Err(_) if thread.is_throwing(&CLASS_NOT_FOUND_EXCEPTION) => {
                thread.throw_caused(&NO_CLASS_DEF_FOUND_ERROR, text(name))
            }
            Err(thrown) => Err(thrown),
        }
    }

    /// As [`Loader::load`], for a field or return descriptor.
    pub fn load_type(&'static self, thread: &Thread, descriptor: &[u8]) -> Result<ClassRef> {
        match Type::of(descriptor) {
            Some(Type::Primitive(kind)) => Ok(Class::primitive(kind)),
            Some(Type::Named(name)) => self.load(thread, name),
            None => thread.throw(&NO_CLASS_DEF_FOUND_ERROR, text(descriptor)),
        }
    }

    /// The named module that has this package, if there is one.
    pub fn named_module(&self, package: &[u8]) -> Option<Ref> {
        self.modules.package(package).map(|package| package.module.object())
    }

    pub fn unnamed_module(&self) -> Ref {
        if self.is_boot { Root::BOOT_UNNAMED_MODULE.get() } else { UNNAMED_MODULE.get(self.object()) }
    }
}

enum Type<'a> {
    Primitive(Kind),
    Named(&'a [u8]),
}

impl Type<'_> {
    fn of(descriptor: &[u8]) -> Option<Type<'_>> {
        match descriptor {
            [b'[', ..] => Some(Type::Named(descriptor)),
            [b'L', name @ .., b';'] if !name.starts_with(b"[") => Some(Type::Named(name)),
            [_] if Kind::of(descriptor) != Kind::Reference => Some(Type::Primitive(Kind::of(descriptor))),
            _ => None,
        }
    }
}
