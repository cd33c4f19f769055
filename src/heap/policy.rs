//! How large the generations should be, and when objects are promoted. This is arithmetic on what collections report.

use std::time::Duration;

use super::memory::MIB;
use super::scavenge::AGES;
use super::space::MAX_EDEN_WORDS;

/// Eden starts at a size that stays in cache, and keeps it while little survives.
const MIN_EDEN_WORDS: usize = 3 * MIB;
/// Eden grows beyond its allowance only along with the old space.
const FIRST_ALLOWANCE_WORDS: usize = 64 * MIB;
const LAST_ALLOWANCE_WORDS: usize = 256 * MIB;
/// The allowance doubles if collections take this share of the time, and most of what they promote then dies.
const ALLOW_MORE_ABOVE: f64 = 0.1;
/// The shares of time in collections above which eden doubles, and below which it shrinks.
const GROW_ABOVE: f64 = 0.03;
const SHRINK_BELOW: f64 = 0.003;
/// The weight that the times so far keep at each collection.
const HISTORY_WEIGHT: f64 = 0.7;

/// A survivor space is one part in this many of eden.
pub const SURVIVOR_PARTS: usize = 4;
/// How many collections promote at once after ageing has proved futile, before it is tried again.
const EAGER_PROMOTIONS: u32 = 6;

const MIN_OLD_GROWTH_WORDS: usize = 24 * MIB;

/// A full collection is futile if it leaves less than one part in this many of the heap free.
const FUTILE_FREE_PARTS: usize = 50;
const MAX_FUTILE_COLLECTIONS: u32 = 5;

/// A collection takes one thread for each this many words, which keep it busy for far longer than it takes to start.
const WORDS_FOR_THREAD: usize = MIB;
const MAX_THREADS: usize = 8;

pub struct Policy {
    max_words: usize,
    pub processors: usize,
    /// The words that the last young collection copied.
    pub last_copied: usize,
    /// The size that eden has if there is room.
    pub eden_words: usize,
    allowance: usize,
    pub tenuring_age: usize,
    /// The size of the old space that calls for a full collection.
    pub old_limit: usize,
    eager_promotions_left: u32,
    futile_collections: u32,
    recent_pauses: f64,
    recent_total: f64,
    /// The share of time in young collections, as last computed.
    share: f64,
}

impl Policy {
    pub fn new(max_words: usize) -> Policy {
        let mut policy = Policy {
            max_words,
            processors: 1,
            last_copied: 0,
            eden_words: MIN_EDEN_WORDS,
            allowance: FIRST_ALLOWANCE_WORDS,
            tenuring_age: 1,
            old_limit: 0,
            eager_promotions_left: 0,
            futile_collections: 0,
            recent_pauses: 0.0,
            recent_total: 0.0,
            share: 0.0,
        };
        policy.set_old_limit(0);
        policy
    }

    pub fn survivor_words(&self) -> usize {
        self.eden_words / SURVIVOR_PARTS
    }

    pub fn largest_eden(&self) -> usize {
        (self.max_words / 3).clamp(MIN_EDEN_WORDS, MAX_EDEN_WORDS)
    }

    pub fn helpers(&self, traced_words: usize) -> usize {
        (traced_words / WORDS_FOR_THREAD).min(self.processors).clamp(1, MAX_THREADS) - 1
    }

    /// Lets the old space grow in proportion to what lives there, so that the cost of full collections for each word
    /// promoted is constant. Some of the heap is left to the young space.
    pub fn set_old_limit(&mut self, live_words: usize) {
        let free = self.max_words.saturating_sub(live_words);
        self.old_limit = live_words + live_words.max(MIN_OLD_GROWTH_WORDS).min(free / 4 * 3);
    }

    /// Resizes eden after a collection that took `pause`, the program having run for `running` before it.
    pub fn note_times(&mut self, running: Duration, pause: Duration, old_words: usize) {
        let most = (old_words / 2).max(self.allowance).min(self.largest_eden());
        self.recent_pauses = self.recent_pauses * HISTORY_WEIGHT + pause.as_secs_f64();
        self.recent_total = self.recent_total * HISTORY_WEIGHT + (running + pause).as_secs_f64();
        self.share = self.recent_pauses / self.recent_total;
        if self.share > GROW_ABOVE && self.eden_words < most {
            self.eden_words *= 2;
            // Expect pauses to be half as frequent, lest one long pause double eden again and again.
            self.recent_pauses /= 2.0;
        } else if self.share < SHRINK_BELOW {
            self.eden_words -= self.eden_words / 8;
        }
        self.eden_words = self.eden_words.min(most).max(MIN_EDEN_WORDS);
    }

    /// Chooses the tenuring age after a young collection that found `aged` words in the survivor space, and copied
    /// these many words of each age.
    pub fn note_survival(&mut self, aged: usize, copied: &[usize; AGES]) {
        self.last_copied = copied.iter().sum();
        let cheap = self.eden_words / 32;
        let copied_again: usize = copied[1..].iter().sum();
        if aged > cheap && copied_again > aged / 4 * 3 {
            self.eager_promotions_left = EAGER_PROMOTIONS;
        }
        if self.eager_promotions_left > 0 && copied[0] > cheap {
            self.eager_promotions_left -= 1;
            self.tenuring_age = 0;
            return;
        }
        self.eager_promotions_left = 0;
        // Keep as many ages as are cheap to copy once more.
        let totals = copied.iter().scan(0, |total, words| {
            *total += words;
            Some(*total)
        });
        self.tenuring_age = (1 + totals.take_while(|&total| total <= cheap).count()).min(AGES - 1);
    }

    /// The old space had grown by `promoted` words since the last full collection, and this one has freed `freed` there.
    pub fn note_old_garbage(&mut self, promoted: usize, freed: usize) {
        if self.share > ALLOW_MORE_ABOVE && self.eden_words >= self.allowance && freed > promoted / 2 {
            self.allowance = LAST_ALLOWANCE_WORDS.min(2 * self.allowance);
        }
    }

    pub fn note_full_collection(&mut self, live_words: usize) {
        self.set_old_limit(live_words);
        let futile = self.max_words.saturating_sub(live_words) < self.max_words / FUTILE_FREE_PARTS;
        self.futile_collections = if futile { self.futile_collections + 1 } else { 0 };
    }

    /// Whether running out of memory is better than collecting yet again.
    pub fn is_thrashing(&self) -> bool {
        self.futile_collections >= MAX_FUTILE_COLLECTIONS
    }

    /// Gives a program that has been told that memory ran out the chance to recover.
    pub fn forget_thrashing(&mut self) {
        self.futile_collections = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(policy: &mut Policy, running_micros: u64, pause_micros: u64) {
        for _ in 0..100 {
            policy.note_times(Duration::from_micros(running_micros), Duration::from_micros(pause_micros), 0);
        }
    }

    #[test]
    fn eden_follows_the_share_of_time_in_collections() {
        let mut policy = Policy::new(4096 * MIB);
        run(&mut policy, 1000, 10);
        assert_eq!(policy.eden_words, MIN_EDEN_WORDS);
        run(&mut policy, 1000, 500);
        assert_eq!(policy.eden_words, FIRST_ALLOWANCE_WORDS);
        run(&mut policy, 10_000, 1);
        assert_eq!(policy.eden_words, MIN_EDEN_WORDS);
    }

    #[test]
    fn eden_outgrows_its_allowance_only_to_spare_needless_promotions() {
        let mut policy = Policy::new(4096 * MIB);
        for (pause_micros, freed, eden) in [(500, 1, 64), (50, 9, 64), (500, 9, 128), (500, 9, 256), (500, 9, 256)] {
            run(&mut policy, 1000, pause_micros);
            policy.note_old_garbage(10 * MIB, freed * MIB);
            run(&mut policy, 1000, pause_micros);
            assert_eq!(policy.eden_words, eden * MIB);
        }
    }

    #[test]
    fn only_much_work_is_shared() {
        let mut policy = Policy::new(4096 * MIB);
        assert_eq!(policy.helpers(1000 * MIB), 0);
        policy.processors = 64;
        assert_eq!([0, MIB, 3 * MIB, 1000 * MIB].map(|words| policy.helpers(words)), [0, 0, 2, MAX_THREADS - 1]);
    }

    #[test]
    fn objects_age_only_while_that_lets_them_die() {
        let mut policy = Policy::new(4096 * MIB);
        policy.note_survival(100, &[100, 10, 0, 0, 0, 0, 0, 0]);
        assert_eq!(policy.tenuring_age, AGES - 1);
        policy.note_survival(MIB, &[MIB, MIB / 10, 0, 0, 0, 0, 0, 0]);
        assert_eq!(policy.tenuring_age, 1);
        policy.note_survival(MIB, &[MIB, MIB, 0, 0, 0, 0, 0, 0]);
        for _ in 0..EAGER_PROMOTIONS {
            assert_eq!(policy.tenuring_age, 0);
            policy.note_survival(0, &[MIB, 0, 0, 0, 0, 0, 0, 0]);
        }
        assert_eq!(policy.tenuring_age, 1);
    }
}
