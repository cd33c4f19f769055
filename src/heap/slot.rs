//! The places in objects that hold references.

use std::ops::Range;

use super::{ARRAY_BASE_OFFSET, Ref};

/// The address of a field or element that holds a reference. It is valid while its object stays where it is.
#[derive(Clone, Copy, Default)]
pub struct Slot(pub usize);

impl Slot {
    #[inline(always)]
    pub fn of(object: Ref, offset: u32) -> Slot {
        Slot(object.address() + offset as usize)
    }

    #[inline(always)]
    pub fn load(self) -> Ref {
        Ref::NULL.get_ref(self.0)
    }

    #[inline(always)]
    pub fn store(self, value: Ref) {
        Ref::NULL.set(self.0, value.0);
    }

    #[inline(always)]
    pub fn mark_card(self) {
        Ref::NULL.mark_card(self.0);
    }
}

/// Consecutive elements of an array of references.
pub struct Elements(Range<usize>);

impl Elements {
    /// How many bytes of an array are traced at a time, so that a long one does not flood the work list.
    const PIECE: usize = 256;

    #[inline(always)]
    pub fn of(array: Ref) -> Elements {
        let start = array.address() + ARRAY_BASE_OFFSET;
        Elements(start..start + array.length() * size_of::<Ref>())
    }

    #[inline(always)]
    pub fn within(self, addresses: Range<usize>) -> Elements {
        Elements(self.0.start.max(addresses.start)..self.0.end.min(addresses.end))
    }

    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.0.len() > Self::PIECE
    }

    /// The elements to trace now. Any others are left in `later`.
    #[inline(always)]
    pub fn first_piece(self, later: &mut Vec<Elements>) -> Elements {
        if !self.is_long() {
            return self;
        }
        let cut = self.0.start + Self::PIECE;
        later.push(Elements(cut..self.0.end));
        Elements(self.0.start..cut)
    }

    /// Takes the later half away, if that makes more than a piece.
    pub fn split_off_half(&mut self) -> Option<Elements> {
        let cut = self.0.start + (self.0.len() / 2).next_multiple_of(Self::PIECE);
        (cut + Self::PIECE < self.0.end).then(|| Elements(cut..std::mem::replace(&mut self.0.end, cut)))
    }

    #[inline(always)]
    pub fn slots(self) -> impl DoubleEndedIterator<Item = Slot> {
        (0..self.0.len() / size_of::<Ref>()).map(move |index| Slot(self.0.start + index * size_of::<Ref>()))
    }
}
