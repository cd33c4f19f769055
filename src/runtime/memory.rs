//! Allocation on behalf of threads, and what the collector needs to know of them.

use std::cell::Cell;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::exceptions::*;
use super::known::{self, KnownClass, KnownField, KnownMethod};
use super::roots::Slots;
use super::services::library;
use super::{Class, ClassRef, Handle, Thread, globals, stack, unloading};
use crate::heap::{self, ARRAY_LENGTH_OFFSET, Collection, CollectionKind, Heap, Layout, Ref, Tlab, WORD, mark};
use crate::interpreter::ReferenceMaps;

/// As on `java`, the last two lengths are refused.
const MAX_ARRAY_LENGTH: i32 = i32::MAX - 2;

pub static REFERENT: KnownField<Ref> = KnownField::new(&known::REFERENCE, "referent");
static DISCOVERED: KnownField<Ref> = KnownField::new(&known::REFERENCE, "discovered");
static NEXT: KnownField<Ref> = KnownField::new(&known::REFERENCE, "next");

static FINALIZER: KnownClass = KnownClass::new("java/lang/ref/Finalizer");
static REGISTER_FINALIZER: KnownMethod = KnownMethod::new(&FINALIZER, "register", "(Ljava/lang/Object;)V");

static HEAP: OnceLock<Mutex<Heap>> = OnceLock::new();
static COLLECTIONS: AtomicU64 = AtomicU64::new(0);
/// The references that the collector has cleared and the reference handler has not yet taken.
static PENDING_REFERENCES: Mutex<Ref> = Mutex::new(Ref::NULL);
static REFERENCES_ARRIVED: Condvar = Condvar::new();
static REFERENCE_MAPS: Mutex<Option<ReferenceMaps>> = Mutex::new(None);

pub fn create_heap(max_bytes: usize) -> io::Result<()> {
    let heap = Heap::new(max_bytes)?;
    HEAP.get_or_init(|| Mutex::new(heap));
    Ok(())
}

/// The heap. Its lock must not be held across a stop.
pub fn heap() -> MutexGuard<'static, Heap> {
    HEAP.get().expect("the heap is made before the first thread").lock()
}

fn words(class: ClassRef, length: Option<usize>) -> usize {
    length.map_or(class.shape.words as usize, |length| class.shape.array_words(length))
}

#[inline(always)]
fn write_header(object: Ref, class: ClassRef, length: Option<usize>) -> Ref {
    object.set(0, class.id());
    if let Some(length) = length {
        object.set(ARRAY_LENGTH_OFFSET, length as u32);
    }
    object
}

impl Thread {
    #[inline(always)]
    fn with_tlab<T>(&self, work: impl FnOnce(&mut Tlab) -> T) -> T {
        // SAFETY: only the thread itself, or another while it is stopped, gets here, and `work` does not come back.
        work(unsafe { &mut *self.context.tlab.get() })
    }

    pub(super) fn retire_tlab(&self) {
        self.activity.granted_words.fetch_sub(self.free_words(), Relaxed);
        self.with_tlab(|tlab| *tlab = Tlab::default());
    }

    fn free_words(&self) -> i64 {
        self.with_tlab(|tlab| tlab.free_words().into())
    }

    /// All that it has allocated. The thread is the current one, or the world is stopped.
    pub fn allocated_bytes(&self) -> i64 {
        (self.activity.granted_words.load(Relaxed) - self.free_words()) * WORD as i64
    }

    /// An object with all fields zero. The class need not be initialized.
    #[inline(always)]
    pub fn new_instance(&self, class: ClassRef) -> Result<Ref> {
        let object = self.allocate(class, None)?;
        if class.has_finalizer { self.register_finalizer(object) } else { Ok(object) }
    }

    #[cold]
    fn register_finalizer(&self, object: Ref) -> Result<Ref> {
        let object = self.handle(object);
        REGISTER_FINALIZER.call(self, &[object.get().into()]).map(|_| as_fresh(object.get()))
    }

    /// An array of the array class `class`.
    #[inline(always)]
    pub fn new_array(&self, class: ClassRef, length: i32) -> Result<Ref> {
        match length {
            ..0 => throw_negative_size(self, length),
            0..=MAX_ARRAY_LENGTH => self.allocate(class, Some(length as usize)),
            _ => Err(self.out_of_memory("Requested array size exceeds VM limit")),
        }
    }

    #[inline(always)]
    fn allocate(&self, class: ClassRef, length: Option<usize>) -> Result<Ref> {
        let words = words(class, length);
        let object = match self.with_tlab(|tlab| tlab.allocate(words)) {
            Some(object) => object,
            None => self.allocate_slowly(class, words)?,
        };
        Ok(write_header(object, class, length))
    }

    fn allocate_from_heap(&self, class: ClassRef, words: usize) -> Option<Ref> {
        let were_free = self.free_words();
        let allocation = self.with_tlab(|tlab| heap().allocate(tlab, words, has_references(class)));
        let taken = if allocation.is_some() { words as i64 } else { 0 };
        self.activity.granted_words.fetch_add(taken + self.free_words() - were_free, Relaxed);
        allocation.map(heap::Allocation::zeroed)
    }

    #[cold]
    fn allocate_slowly(&self, class: ClassRef, words: usize) -> Result<Ref> {
        let mut requests = [Collection::Young { wanted_words: words }, Collection::LastResort].into_iter().peekable();
        while let Some(&request) = requests.peek() {
            let seen = COLLECTIONS.load(Relaxed);
            if let Some(object) = self.allocate_from_heap(class, words) {
                return Ok(object);
            }
            // The room is claimed before the other threads go on, or they could use it up.
            let claimed = self.stop_the_world(|threads| {
                (COLLECTIONS.load(Relaxed) == seen).then(|| {
                    collect_stopped(threads, request);
                    let object = self.allocate_from_heap(class, words)?;
                    Some(self.handle(write_header(object, class, class.is_array().then(|| capacity(class, words)))))
                })
            });
            match claimed {
                Some(Some(object)) => return Ok(as_fresh(object.get())),
                Some(None) => drop(requests.next()),
                None => {}
            }
        }
        Err(self.out_of_memory("Java heap space"))
    }

    /// An instance, or with a length an array, even if that takes the heap a little past its limit.
    pub fn allocate_without_collecting(&self, class: ClassRef, length: Option<usize>) -> Ref {
        let words = words(class, length);
        let object = self.with_tlab(|tlab| tlab.allocate(words)).or_else(|| self.allocate_from_heap(class, words));
        let beyond_limit = || {
            self.owes_collection.set(true);
            self.request_poll();
            heap().allocate_beyond_limit(words, has_references(class)).zeroed()
        };
        write_header(object.unwrap_or_else(beyond_limit), class, length)
    }

    /// Polls, and makes up for the collection that [`Thread::allocate_without_collecting`] has had to put off.
    pub fn poll_and_collect(&self) -> Result<()> {
        self.poll();
        if !self.owes_collection.take() {
            return Ok(());
        }
        let object = known::OBJECT.load(self)?;
        self.allocate_slowly(object, words(object, None)).map(drop)
    }

    /// A shallow copy.
    pub fn clone_object(&self, original: Ref) -> Result<Ref> {
        let class = Class::of(original);
        let length = class.is_array().then(|| original.length());
        let original = self.handle(original);
        let copy = self.allocate(class, length)?;
        copy.fill_from(original.get());
        if class.has_finalizer { self.register_finalizer(copy) } else { Ok(copy) }
    }
}

/// A new object is filled in without card marks, so one that a collection may have promoted gets them beforehand.
fn as_fresh(object: Ref) -> Ref {
    if has_references(Class::of(object)) {
        object.mark_cards(0..object.words() * WORD);
    }
    object
}

fn has_references(class: ClassRef) -> bool {
    class.shape.layout != Layout::PrimitiveArray
}

/// The longest array of this class that takes `words`.
fn capacity(class: ClassRef, words: usize) -> usize {
    (words * WORD - heap::ARRAY_BASE_OFFSET) >> class.shape.element_shift
}

/// Does not collect.
#[inline]
pub fn identity_hash(object: Ref) -> i32 {
    loop {
        let mark = object.mark().load(Relaxed);
        if mark >> mark::HASH_SHIFT != 0 {
            return (mark >> mark::HASH_SHIFT) as i32;
        }
        let scattered = globals().hashes.fetch_add(1, Relaxed).wrapping_mul(0x9e37_79b9);
        let hash = (scattered ^ scattered >> 15).wrapping_mul(0x85eb_ca6b) >> mark::HASH_SHIFT;
        let _ = object.mark().compare_exchange(mark, mark | hash << mark::HASH_SHIFT, Relaxed, Relaxed);
    }
}

pub fn collect(thread: &Thread, request: Collection) {
    thread.stop_the_world(|threads| collect_stopped(threads, request));
}

/// The live objects that are `wanted`. It takes a full collection, which leaves them side by side.
pub fn find_objects<'t>(thread: &'t Thread, wanted: impl Fn(Ref) -> bool) -> Vec<Handle<'t>> {
    thread.stop_the_world(|threads| {
        collect_stopped(threads, Collection::Full);
        let space = heap().old_bytes().as_ptr_range();
        let object_at = |address| (address < space.end as usize).then(|| Ref::at(address));
        let next = |object: &Ref| object_at(object.address() + object.words() * WORD);
        let objects = std::iter::successors(object_at(space.start as usize), next);
        objects.filter(|&object| wanted(object)).map(|object| thread.handle(object)).collect()
    })
}

/// Collects while the world is stopped.
pub fn collect_stopped(threads: &[&'static Thread], request: Collection) {
    threads.iter().for_each(|thread| thread.retire_tlab());
    let mut maps = REFERENCE_MAPS.lock();
    let mut roots = AllRoots {
        threads,
        maps: maps.get_or_insert_default(),
        strong: globals().roots.strong.lock(),
        weak: globals().roots.weak.lock(),
        pending: PENDING_REFERENCES.lock(),
    };
    let mut heap = heap();
    let [referent, discovered, next] = [&REFERENT, &DISCOVERED, &NEXT].map(|field| field.offset() as u32);
    heap.set_reference_fields(heap::ReferenceFields { referent, discovered, next });
    let report = heap.collect(request, &mut roots);
    COLLECTIONS.fetch_add(1, Relaxed);
    if !roots.pending.is_null() {
        REFERENCES_ARRIVED.notify_all();
    }
    drop((roots, heap));
    if report.kind == CollectionKind::Full && unloading::unload(report.bytes_after) {
        maps.take();
    }
    library().collected(&report);
}

struct AllRoots<'a> {
    threads: &'a [&'static Thread],
    maps: &'a mut ReferenceMaps,
    strong: MutexGuard<'a, Slots>,
    weak: MutexGuard<'a, Slots>,
    pending: MutexGuard<'a, Ref>,
}

impl heap::Roots for AllRoots<'_> {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        for thread in self.threads {
            let own = [&thread.context.object, &thread.exception, &thread.last_asynchronous, &thread.blocked_on];
            own.into_iter().chain(thread.handles.live()).for_each(|cell| update(cell, |value| visit(value)));
            thread.native_locks.borrow_mut().iter_mut().for_each(&mut *visit);
            thread.context.locks.entries().iter().for_each(|cell| update(cell, |held| visit(&mut held.object)));
            stack::visit_references(thread, self.maps, visit);
        }
    }

    fn table(&mut self) -> &mut [Ref] {
        self.strong.all()
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        self.weak.all().iter_mut().for_each(visit);
    }

    fn pending_references(&mut self) -> &mut Ref {
        &mut self.pending
    }

    fn class_tracer(&mut self) -> Option<Box<dyn heap::ClassTracer>> {
        Some(Box::new(unloading::Census::begin(self.threads)?))
    }
}

fn update<T: Copy>(cell: &Cell<T>, change: impl FnOnce(&mut T)) {
    let mut value = cell.get();
    change(&mut value);
    cell.set(value);
}

pub fn has_pending_references() -> bool {
    !PENDING_REFERENCES.lock().is_null()
}

pub fn take_pending_references() -> Ref {
    std::mem::take(&mut PENDING_REFERENCES.lock())
}

pub fn await_pending_references(thread: &Thread) {
    thread.blocking(|| REFERENCES_ARRIVED.wait_while(&mut PENDING_REFERENCES.lock(), |head| head.is_null()));
}
