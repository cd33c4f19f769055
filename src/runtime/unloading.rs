//! Class unloading. A full collection takes the roots of each [`Cohort`] out of the table, and puts them back when it
//! finds the cohort in use: by an instance, a mirror, a loader, a member name, a stack trace, a frame, a compilation or
//! a hold. One cohort keeps another by having one of its mirrors among its roots. What is left is freed afterwards, and
//! with it what held it weakly: code, entries in profiles, and entries in lists of subtypes.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use rustc_hash::{FxHashMap, FxHashSet};

use super::arena::{self, Arena, PERMANENT, UNLOADABLE};
use super::backtrace;
use super::cohort::{self, COHORTS, Cohort};
use super::exceptions::Result;
use super::services::{library, tiering};
use super::{Class, ClassRef, Root, Thread, constraints, known, loader, memory, mirror, polymorphic};
use crate::heap::{ClassTracer, Collection, Ref};

/// Metadata grows by at least this much before it causes a collection, and by at least one part in this many of the
/// heap, which that collection has to go through.
const LEAST_GROWTH: usize = 16 << 20;
const HEAP_PARTS: usize = 4;
/// No class is defined in the end of an area, which is left for the classes that are there to run in.
const RESERVE: usize = 64 << 20;

static IS_ENABLED: AtomicBool = AtomicBool::new(false);
static KEEPS_METADATA: AtomicBool = AtomicBool::new(false);
/// The bytes of metadata at which the next collection is due.
static LIMIT: AtomicUsize = AtomicUsize::new(LEAST_GROWTH);

/// From now on, new loaders and hidden classes can be unloaded.
pub fn enable() {
    IS_ENABLED.store(true, Relaxed);
}

/// Leaves the metadata of unloaded classes readable, for output that describes the whole run when it ends.
pub fn keep_metadata() {
    KEEPS_METADATA.store(true, Relaxed);
}

pub(super) fn new_arena() -> Arena {
    Arena(IS_ENABLED.load(Relaxed).then(Cohort::new))
}

/// Precedes the definition of a class outside the boot loader. Collects if metadata has grown enough for that.
pub(super) fn make_room(thread: &Thread) -> Result<()> {
    let is_full =
        || cohort::used_bytes() > UNLOADABLE.len() - RESERVE || arena::used().len() > PERMANENT.len() - RESERVE;
    if cohort::used_bytes() > LIMIT.load(Relaxed) {
        memory::collect(thread, Collection::Full);
    }
    if is_full() {
        memory::collect(thread, Collection::LastResort);
    }
    if is_full() { Err(thread.out_of_memory("Metaspace")) } else { Ok(()) }
}

/// The search of one full collection for the cohorts that are in use.
#[derive(Default)]
pub struct Census {
    /// The roots of each cohort that is unreached, by its address, with what they held.
    withheld: FxHashMap<usize, Vec<(Root, Ref)>>,
    weakened: Vec<(Root, Ref)>,
}

impl Census {
    /// `None` if there is nothing to unload. The world is stopped.
    pub(super) fn begin(threads: &[&'static Thread]) -> Option<Census> {
        let mut census = Census::default();
        for &cohort in COHORTS.lock().iter().filter(|cohort| cohort.holds.load(Acquire) == 0) {
            cohort.is_unreached.store(true, Relaxed);
            let roots = cohort.contents.lock().roots.iter().map(|&root| (root, root.take())).collect();
            census.withheld.insert(std::ptr::from_ref(cohort) as usize, roots);
        }
        if census.withheld.is_empty() {
            return None;
        }
        threads.iter().flat_map(|thread| thread.frames.iter()).for_each(|frame| census.keep(frame.method().id()));
        tiering().inspect(|tiering| tiering.report_uses(threads, &mut census));
        Some(census)
    }

    /// The class, method or other metadata at this address is in use.
    pub fn keep(&mut self, address: u32) {
        self.reach(address, &mut |_| ());
    }

    /// Whether the metadata at this address is already known to stay.
    pub fn has_reached(&self, address: u32) -> bool {
        !is_unloaded(address)
    }

    /// The root does not keep its object alive in this collection, and is null afterwards if nothing else has.
    pub fn weaken(&mut self, root: Root) {
        self.weakened.push((root, root.take()));
    }

    #[inline]
    fn reach(&mut self, address: u32, visit: &mut dyn FnMut(Ref)) {
        let Some(cohort) = Cohort::at(address).filter(|cohort| cohort.is_unreached.load(Relaxed)) else { return };
        cohort.is_unreached.store(false, Relaxed);
        for (root, object) in self.withheld.remove(&(std::ptr::from_ref(cohort) as usize)).unwrap_or_default() {
            root.set(object);
            visit(object);
        }
    }
}

impl ClassTracer for Census {
    fn trace(&mut self, object: Ref, visit: &mut dyn FnMut(Ref)) {
        let class = Class::of(object);
        let mut reach = |address| self.reach(address, visit);
        reach(class.id());
        match object {
            _ if known::THROWABLE.is_instance(object) => {
                backtrace::frames(object).into_iter().for_each(|frame| reach(frame.method.id()));
            }
            _ if known::CLASS_LOADER.is_instance(object) => reach(loader::VM_LOADER.get(object)),
            // Only the boot loader has the other two, and neither has a subclass.
            _ if !class.is_trusted() => {}
            _ if known::CLASS.is_instance(object) => reach(mirror::VM_CLASS.get(object)),
            _ if known::MEMBER_NAME.is_instance(object) => reach(polymorphic::VM_TARGET.get(object)),
            _ => {}
        }
    }

    fn finish(&mut self, is_live: &dyn Fn(Ref) -> bool) {
        self.weakened.drain(..).filter(|&(_, object)| is_live(object)).for_each(|(root, object)| root.set(object));
    }
}

/// Whether an instance of a class with this name and superclass can hold the address of metadata.
pub(super) fn refers_to_metadata(trusted_name: &[u8], superclass: Option<ClassRef>) -> bool {
    let holders = [&known::THROWABLE, &known::CLASS_LOADER, &known::CLASS, &known::MEMBER_NAME];
    superclass.is_some_and(|superclass| superclass.shape.keeps_classes)
        || holders.iter().any(|holder| holder.name.as_bytes() == trusted_name)
}

/// Whether the collection that has just ended has found no use for the metadata at this address.
pub fn is_unloaded(address: u32) -> bool {
    Cohort::at(address).is_some_and(|cohort| cohort.is_unreached.load(Relaxed))
}

/// Frees what a full collection has not reached, while the world is still stopped. Answers whether there was any.
pub(super) fn unload(heap_bytes: usize) -> bool {
    let dead: Vec<&Cohort> = COHORTS.lock().extract_if(.., |cohort| cohort.is_unreached.load(Relaxed)).collect();
    let classes: Vec<ClassRef> = dead.iter().flat_map(|cohort| cohort.contents.lock().classes.clone()).collect();
    tiering().inspect(|tiering| tiering.forget_unloaded());
    if !dead.is_empty() {
        constraints::forget_unloaded();
    }
    if !classes.is_empty() {
        classes.iter().for_each(|class| library().class_unloaded(class));
        leave_hierarchy(&classes);
        leave_profiles(&classes);
    }
    let has_unloaded = !dead.is_empty();
    for cohort in dead {
        cohort.contents.lock().roots.drain(..).for_each(Root::free);
        if !KEEPS_METADATA.load(Relaxed) {
            // SAFETY: nothing in use refers to the cohort, and the weak references to it have just been removed.
            unsafe { Cohort::free(cohort) };
        }
    }
    let used = cohort::used_bytes();
    LIMIT.store(used + used.max(LEAST_GROWTH).max(heap_bytes / HEAP_PARTS), Relaxed);
    has_unloaded
}

fn leave_hierarchy(classes: &[ClassRef]) {
    let mut seen = FxHashSet::default();
    let supertypes = classes.iter().flat_map(|class| class.interfaces.iter().chain(&class.superclass));
    for supertype in supertypes.filter(|supertype| seen.insert(supertype.id())) {
        supertype.subtypes.retain(|subtype| !is_unloaded(subtype.id()));
    }
    classes.iter().flat_map(|class| class.methods).for_each(|method| method.release_binding());
}

/// Profiles are not decoded for this: a counter that happens to equal the address of such a class only loses its count.
fn leave_profiles(classes: &[ClassRef]) {
    let with_arrays = classes.iter().flat_map(|&class| std::iter::successors(Some(class), |class| class.array.get()));
    let ids: FxHashSet<u32> = with_arrays.map(Class::id).collect();
    for cell in arena::profile_cells().into_iter().flatten() {
        let value = cell.load(Relaxed);
        if UNLOADABLE.contains(&(value as usize)) && ids.contains(&value) {
            cell.store(0, Relaxed);
        }
    }
}
