//! Tests of the heap through its public interface, with a small stand-in for the VM.

mod limits;
mod model;
mod weak;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::memory::Reservation;
use super::*;

const MEGABYTE: usize = 1 << 20;
/// Shapes need addresses of 32 bits. These are clear of all that the VM maps.
const SHAPES: Range<usize> = 0x7000_0000..0x7000_1000;
const FIELDS: ReferenceFields = ReferenceFields { referent: 16, next: 20, discovered: 24 };
const YOUNG: Collection = Collection::Young { wanted_words: 0 };

#[derive(Clone, Copy, Debug, PartialEq)]
enum Class {
    Leaf,
    Pair,
    /// Spans several cards.
    Wide,
    Bytes,
    Objects,
    Soft,
    Weak,
    Final,
    Phantom,
}

impl Class {
    fn shape(self) -> Shape {
        let shape = |layout, element_shift, words, references| Shape {
            layout,
            element_shift,
            keeps_classes: false,
            words,
            references,
        };
        let reference = |strength| shape(Layout::Weak(strength), 0, 4, &[FIELDS.next, FIELDS.discovered]);
        match self {
            Class::Leaf => shape(Layout::Instance, 0, 2, &[]),
            Class::Pair => shape(Layout::Instance, 0, 3, &[16, 20]),
            Class::Wide => shape(Layout::Instance, 0, 150, &[16, 600, 1196]),
            Class::Bytes => shape(Layout::PrimitiveArray, 0, 0, &[]),
            Class::Objects => shape(Layout::ReferenceArray, 2, 0, &[]),
            Class::Soft => reference(Strength::Soft),
            Class::Weak => reference(Strength::Weak),
            Class::Final => reference(Strength::Final),
            Class::Phantom => reference(Strength::Phantom),
        }
    }

    fn address(self) -> usize {
        SHAPES.start + self as usize * size_of::<Shape>()
    }
}

#[derive(Default)]
struct TestRoots {
    stack: Vec<Ref>,
    table: Vec<Ref>,
    weak: Vec<Ref>,
    pending: Ref,
}

impl Roots for TestRoots {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        self.stack.iter_mut().for_each(visit);
    }

    fn table(&mut self) -> &mut [Ref] {
        &mut self.table
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        self.weak.iter_mut().for_each(visit);
    }

    fn pending_references(&mut self) -> &mut Ref {
        &mut self.pending
    }
}

struct Vm {
    heap: Heap,
    tlab: Tlab,
    roots: TestRoots,
    reports: Vec<Report>,
    _shapes: Reservation,
    _turn: MutexGuard<'static, ()>,
}

impl Vm {
    fn new(max_bytes: usize) -> Vm {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let _shapes = Reservation::new(SHAPES).unwrap();
        let mut heap = Heap::new(max_bytes).unwrap();
        heap.set_reference_fields(FIELDS);
        Vm { heap, tlab: Tlab::default(), roots: TestRoots::default(), reports: Vec::new(), _shapes, _turn }
    }

    fn collect(&mut self, request: Collection) -> Report {
        self.tlab = Tlab::default();
        let report = self.heap.collect(request, &mut self.roots);
        self.reports.push(report);
        report
    }

    fn count(&self, kind: CollectionKind) -> usize {
        self.reports.iter().filter(|report| report.kind == kind).count()
    }

    /// `None` when memory has run out.
    fn try_make(&mut self, class: Class, length: usize) -> Option<Ref> {
        let shape = class.shape();
        let is_array = shape.words == 0;
        let words = if is_array { shape.array_words(length) } else { shape.words as usize };
        let mut remedies = [Collection::Young { wanted_words: words }, Collection::LastResort].into_iter();
        let object = loop {
            let refill = |vm: &mut Vm| vm.heap.allocate(&mut vm.tlab, words, class != Class::Bytes);
            match self.tlab.allocate(words).or_else(|| refill(self).map(Allocation::zeroed)) {
                Some(object) => break object,
                None => self.collect(remedies.next()?),
            };
        };
        assert!((0..words).all(|word| object.get::<u64>(word * WORD) == 0), "new memory is not zero");
        // SAFETY: the shapes' page is this value's own.
        unsafe { (class.address() as *mut Shape).write(shape) };
        object.set(0, class.address() as u32);
        if is_array {
            object.set(ARRAY_LENGTH_OFFSET, length as u32);
        }
        Some(object)
    }

    /// Makes an object and roots it. Answers with its index on the stack.
    fn push(&mut self, class: Class, length: usize) -> usize {
        let object = self.try_make(class, length).unwrap();
        self.roots.stack.push(object);
        self.roots.stack.len() - 1
    }

    /// Adds a pair to the front of the list that is first on the stack.
    fn try_extend_list(&mut self) -> Option<()> {
        let pair = self.try_make(Class::Pair, 0)?;
        pair.set_ref(16, std::mem::replace(&mut self.roots.stack[0], pair));
        Some(())
    }

    fn list_length(&self) -> usize {
        std::iter::successors(self.roots.stack[0].non_null(), |pair| pair.get_ref(16).non_null()).count()
    }
}
