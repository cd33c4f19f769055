//! Hands out ranges of addresses, the lowest that fits first, and takes them back.

use std::collections::BTreeMap;
use std::ops::Range;

/// The start and end of each free range. No two touch.
pub struct FreeRanges(BTreeMap<usize, usize>);

impl FreeRanges {
    pub fn new(all: Range<usize>) -> FreeRanges {
        FreeRanges([(all.start, all.end)].into())
    }

    pub fn take(&mut self, size: usize) -> Option<Range<usize>> {
        let (&start, &end) = self.0.iter().find(|&(start, end)| end - start >= size)?;
        self.0.remove(&start);
        if start + size < end {
            self.0.insert(start + size, end);
        }
        Some(start..start + size)
    }

    pub fn give_back(&mut self, range: Range<usize>) {
        let end = self.0.remove(&range.end).unwrap_or(range.end);
        let before = self.0.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        self.0.insert(before.map_or(range.start, |(&start, _)| start), end);
    }
}
