//! The run cut into slices of equal length. They widen as it goes on, so a run of any length takes the same room.

use std::time::Duration;

use serde::Serialize;
use strum::EnumCount;

use super::milliseconds;
use super::sampler::Tier;

const MOST_SLICES: usize = 4096;
const FIRST_WIDTH: f64 = 0.25;

#[derive(Serialize)]
pub struct Timeline {
    slice_width: f64,
    slices: Vec<Slice>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Slice {
    pub samples: [u32; Tier::COUNT],
    pub deoptimizations: u64,
    pub young_collections: u32,
    pub full_collections: u32,
    pub pause: f64,
    /// The bytes in use after the last of the collections.
    pub heap: usize,
}

impl Default for Timeline {
    fn default() -> Timeline {
        Timeline { slice_width: FIRST_WIDTH, slices: Vec::new() }
    }
}

impl Timeline {
    pub fn at(&mut self, time: Duration) -> &mut Slice {
        while milliseconds(time) >= self.slice_width * MOST_SLICES as f64 {
            self.slice_width *= 2.0;
            self.slices = self.slices.chunks(2).map(|pair| pair.iter().fold(Slice::default(), Slice::then)).collect();
        }
        let index = (milliseconds(time) / self.slice_width) as usize;
        self.slices.resize(self.slices.len().max(index + 1), Slice::default());
        &mut self.slices[index]
    }
}

impl Slice {
    fn then(self, next: &Slice) -> Slice {
        Slice {
            samples: std::array::from_fn(|tier| self.samples[tier] + next.samples[tier]),
            deoptimizations: self.deoptimizations + next.deoptimizations,
            young_collections: self.young_collections + next.young_collections,
            full_collections: self.full_collections + next.full_collections,
            pause: self.pause + next.pause,
            heap: if next.heap > 0 { next.heap } else { self.heap },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_every_count_at_its_time_in_bounded_room() {
        let mut timeline = Timeline::default();
        (0..24 * 3600).for_each(|second| timeline.at(Duration::from_secs(second)).deoptimizations += 1);
        assert!(timeline.slices.len() <= MOST_SLICES);
        assert_eq!(timeline.slices.iter().map(|slice| slice.deoptimizations).sum::<u64>(), 24 * 3600);
        assert_eq!(timeline.slices[0].deoptimizations as f64, (timeline.slice_width / 1e3).ceil());
    }
}
