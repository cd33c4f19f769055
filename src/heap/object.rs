//! References and the layout of objects.
//!
//! An object starts with its 32-bit class, which is the address of a [`Shape`], and a 32-bit mark. An array has its
//! length at 8 and its elements from 16.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::address_space::CARDS;
use super::memory;

pub const REFERENCE_SHIFT: u32 = 3;
pub const WORD: usize = 1 << REFERENCE_SHIFT;
pub const HEADER_SIZE: usize = 8;
pub const MARK_OFFSET: usize = 4;
pub const ARRAY_LENGTH_OFFSET: usize = 8;
pub const ARRAY_BASE_OFFSET: usize = 16;
pub const CARD_SHIFT: u32 = 9;

/// The bits of the mark. Bits 2 to 6 belong to the collector.
pub mod mark {
    pub const LOCKED: u32 = 1;
    pub const CONTENDED: u32 = 2;
    pub const HASH_SHIFT: u32 = 7;
}

/// What the collector needs to know of a class. Every class starts with one.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shape {
    pub layout: Layout,
    /// The binary logarithm of an array element's size.
    pub element_shift: u8,
    /// Whether an instance may be what keeps a class from being unloaded.
    pub keeps_classes: bool,
    /// The size of an instance.
    pub words: u32,
    /// The byte offsets of an instance's strong references, ascending.
    pub references: &'static [u32],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Layout {
    Instance,
    PrimitiveArray,
    ReferenceArray,
    /// An instance of a subclass of `java.lang.ref.Reference`. Its referent is not among the shape's references.
    Weak(Strength),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

impl Shape {
    /// The shape of an object with this header.
    #[inline(always)]
    pub(super) fn named_by(header: u64) -> &'static Shape {
        // SAFETY: a header holds the address of a class, which starts with its shape and never moves.
        unsafe { &*(header as u32 as usize as *const Shape) }
    }

    /// The size of an object of this shape.
    #[inline(always)]
    pub(super) fn words_of(&self, object: Ref) -> usize {
        match self.layout {
            Layout::Instance | Layout::Weak(_) => self.words as usize,
            Layout::PrimitiveArray | Layout::ReferenceArray => self.array_words(object.length()),
        }
    }

    #[inline]
    pub fn array_words(&self, length: usize) -> usize {
        (ARRAY_BASE_OFFSET + (length << self.element_shift)).div_ceil(WORD)
    }
}

/// A type that a field or an array element can have, and for which every bit pattern is a value.
pub trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => { $(impl Plain for $type {})* };
}
plain!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

/// A reference to an object, or null.
///
/// The invariant that every access relies on: a `Ref` that is read through is not null, was obtained since its
/// thread last let the collector run, and is given only offsets that its class has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Ref(pub u32);

impl Ref {
    pub const NULL: Ref = Ref(0);

    #[inline(always)]
    pub fn at(address: usize) -> Ref {
        Ref((address >> REFERENCE_SHIFT) as u32)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        (self.0 as usize) << REFERENCE_SHIFT
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn non_null(self) -> Option<Ref> {
        (!self.is_null()).then_some(self)
    }

    /// The address of a field. On null, the offset is itself an address, as for `Unsafe` and static fields.
    #[inline(always)]
    pub fn field<T>(self, offset: usize) -> *mut T {
        self.address().wrapping_add(offset) as *mut T
    }

    #[inline(always)]
    pub fn get<T: Plain>(self, offset: usize) -> T {
        // SAFETY: the type's invariant.
        unsafe { self.field::<T>(offset).read() }
    }

    #[inline(always)]
    pub fn set<T: Plain>(self, offset: usize, value: T) {
        // SAFETY: the type's invariant.
        unsafe { self.field::<T>(offset).write(value) }
    }

    #[inline(always)]
    pub fn get_ref(self, offset: usize) -> Ref {
        Ref(self.get(offset))
    }

    #[inline(always)]
    pub fn set_ref(self, offset: usize, value: Ref) {
        self.set(offset, value.0);
        self.mark_card(offset);
    }

    /// Tells the collector that the reference at this offset has changed.
    #[inline(always)]
    pub fn mark_card(self, offset: usize) {
        let card = CARDS.start + (self.field::<u8>(offset) as usize >> CARD_SHIFT);
        // SAFETY: the card table covers every address at which a reference can be stored.
        unsafe { AtomicU8::from_ptr(card as *mut u8) }.store(1, Relaxed);
    }

    /// Tells the collector that any of the references at these offsets may have changed.
    #[inline]
    pub fn mark_cards(self, offsets: Range<usize>) {
        if !offsets.is_empty() {
            offsets.clone().step_by(1 << CARD_SHIFT).for_each(|offset| self.mark_card(offset));
            self.mark_card(offsets.end - 1);
        }
    }

    #[inline(always)]
    pub fn shape(self) -> &'static Shape {
        Shape::named_by(self.get::<u32>(0).into())
    }

    /// The class and the mark as one word.
    #[inline(always)]
    pub(super) fn header<'a>(self) -> &'a AtomicU64 {
        // SAFETY: the type's invariant; an object starts on a word.
        unsafe { AtomicU64::from_ptr(self.field(0)) }
    }

    #[inline(always)]
    pub fn mark<'a>(self) -> &'a AtomicU32 {
        // SAFETY: the type's invariant; outside a collection the mark is only accessed atomically.
        unsafe { AtomicU32::from_ptr(self.field(MARK_OFFSET)) }
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        self.get::<u32>(ARRAY_LENGTH_OFFSET) as usize
    }

    /// The elements of an array of `T`, valid until the collector next runs.
    #[inline(always)]
    pub fn elements<'a, T: Plain>(self) -> &'a mut [T] {
        debug_assert_eq!(size_of::<T>(), 1 << self.shape().element_shift);
        // SAFETY: the type's invariant. Races with other threads are the Java program's, and harmless on plain data.
        unsafe { std::slice::from_raw_parts_mut(self.field(ARRAY_BASE_OFFSET), self.length()) }
    }

    pub fn element(self, index: usize) -> Ref {
        Ref(self.elements()[index])
    }

    pub fn set_element(self, index: usize, value: Ref) {
        self.elements()[index] = value.0;
        self.mark_card(ARRAY_BASE_OFFSET + index * size_of::<Ref>());
    }

    /// Gives this new object the fields or elements of another of its class and size. It needs no card marks.
    pub fn fill_from(self, original: Ref) {
        memory::copy_body(original.0 as usize, self.0 as usize, self.words());
    }

    /// The object's size.
    #[inline(always)]
    pub fn words(self) -> usize {
        self.shape().words_of(self)
    }
}
