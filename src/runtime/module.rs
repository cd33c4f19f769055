//! Modules, as far as linking needs them: which has each package, which it reads, and to whom it exports (JVMS 5.3.6).
//!
//! Nothing here is in the heap, so that the compiler can ask while the collector runs.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::arena::{self, Arena, List, Table};
use super::{Class, Root, globals};
use crate::heap::Ref;

/// The modules of one loader.
pub struct Modules {
    unnamed: Module,
    named: List<Module>,
    packages: Mutex<Table<&'static Package>>,
}

pub struct Module {
    /// The `java.lang.Module` of a named module.
    object: Option<Root>,
    party: Party,
    /// Every module reads `java.base`.
    is_base: bool,
    reads_all_unnamed: AtomicBool,
}

/// A package of a named module.
pub struct Package {
    name: &'static [u8],
    pub module: &'static Module,
    party: Party,
    is_for_all: AtomicBool,
    is_for_all_unnamed: AtomicBool,
}

pub enum Audience {
    All,
    AllUnnamed,
    One(&'static Module),
}

/// Why one class may not use a public class of another module.
pub(super) enum Barrier {
    NotRead,
    NotExported,
}

/// A module or package as one end of a link. A link is kept by its younger end, which is the likelier to be unloaded.
/// It names the ends by numbers that are never used again, so it keeps neither loaded.
struct Party {
    number: u32,
    links: List<[u32; 2]>,
}

impl Party {
    fn new() -> Party {
        Party { number: globals().parties.fetch_add(1, Relaxed), links: List::default() }
    }

    fn shared_links<'a>(&'a self, other: &'a Party) -> &'a List<[u32; 2]> {
        if self.number > other.number { &self.links } else { &other.links }
    }

    fn is_linked_to(&self, other: &Party) -> bool {
        self.shared_links(other).iter().any(|link| *link == [self.number, other.number])
    }

    fn link_to(&self, other: &Party) {
        if !self.is_linked_to(other) {
            self.shared_links(other).push([self.number, other.number]);
        }
    }
}

impl Modules {
    pub(super) fn new(arena: Arena) -> Modules {
        Modules { unnamed: Module::new(None, false), named: List::default(), packages: Mutex::new(arena.table()) }
    }

    /// Adds a named module, whose packages are named with slashes. An open module exports them all.
    pub fn define<'a>(&self, object: Ref, is_open: bool, packages: impl IntoIterator<Item = &'a [u8]>) {
        let arena = Arena::of(self);
        let module = self.named.push_in(arena, Module::new(Some(arena.root(object)), Root::JAVA_BASE.get().is_null()));
        let mut table = self.packages.lock();
        for name in packages {
            let (name, is_for_all, is_for_all_unnamed) = (arena.copy(name), is_open.into(), false.into());
            let package = arena.keep(Package { name, module, party: Party::new(), is_for_all, is_for_all_unnamed });
            table.insert_unique(arena::hash(name), package, |old| arena::hash(old.name));
        }
    }

    /// The module for one of the loader's `java.lang.Module`s.
    pub fn find(&self, object: Ref) -> &Module {
        self.named.iter().find(|module| module.object() == object).unwrap_or(&self.unnamed)
    }

    pub fn package(&self, name: &[u8]) -> Option<&'static Package> {
        self.packages.lock().find(arena::hash(name), |package| package.name == name).copied()
    }
}

impl Module {
    fn new(object: Option<Root>, is_base: bool) -> Module {
        Module { object, party: Party::new(), is_base, reads_all_unnamed: false.into() }
    }

    pub(super) fn object(&self) -> Ref {
        self.object.map_or(Ref::NULL, Root::get)
    }

    fn is_named(&self) -> bool {
        self.object.is_some()
    }

    pub fn read(&self, other: &Module) {
        self.party.link_to(&other.party);
    }

    pub fn read_all_unnamed(&self) {
        self.reads_all_unnamed.store(true, Relaxed);
    }

    fn reads(&self, other: &Module) -> bool {
        !self.is_named()
            || other.is_base
            || !other.is_named() && self.reads_all_unnamed.load(Relaxed)
            || self.party.is_linked_to(&other.party)
    }
}

impl Package {
    pub fn export(&self, audience: Audience) {
        match audience {
            Audience::All => self.is_for_all.store(true, Relaxed),
            Audience::AllUnnamed => self.is_for_all_unnamed.store(true, Relaxed),
            Audience::One(module) => self.party.link_to(&module.party),
        }
    }

    fn is_exported_to(&self, module: &Module) -> bool {
        self.is_for_all.load(Relaxed)
            || !module.is_named() && self.is_for_all_unnamed.load(Relaxed)
            || self.party.is_linked_to(&module.party)
    }
}

impl Class {
    pub(super) fn module(&self) -> &'static Module {
        self.module_and_package().0
    }

    fn module_and_package(&self) -> (&'static Module, Option<&'static Package>) {
        let package = self.loader.modules.package(self.package());
        (package.map_or(&self.loader.modules.unnamed, |package| package.module), package)
    }

    pub(super) fn module_barrier(&self, target: &Class) -> Option<Barrier> {
        let (own, (other, package)) = (self.module(), target.module_and_package());
        match package {
            _ if std::ptr::eq(own, other) => None,
            _ if !own.reads(other) => Some(Barrier::NotRead),
            Some(package) if !package.is_exported_to(own) => Some(Barrier::NotExported),
            _ => None,
        }
    }
}
