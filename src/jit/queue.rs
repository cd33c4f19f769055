//! The compilations that wait, in the order of what they would gain.
//!
//! Economy code comes first: it is quick to make, and takes a method out of the interpreter. Queued methods go on
//! counting, so among the others the queue knows which are hot now, rather than which once were.

use std::time::{Duration, Instant};

use super::broker::Task;
use super::policy;
use crate::compiler::code::Tier;

/// How long the order of the optimizing compilations holds.
const RANKING_PERIOD: Duration = Duration::from_millis(5);
/// The time in which an old rate loses most of its weight.
const MEMORY: Duration = Duration::from_millis(50);
/// A frame that waits for the code of its loop is mostly interpreted, and so has more to gain than economy code has.
const LOOP_WEIGHT: f32 = 4.0;

#[derive(Default)]
pub struct Queue {
    economy: Vec<Task>,
    /// The hottest last.
    optimizing: Vec<Ranked>,
    /// Those that have come since the last ranking.
    arrivals: Vec<Ranked>,
    ranked_at: Option<Instant>,
}

struct Ranked {
    task: Task,
    /// The method's heat when it was last looked at.
    heat: u32,
    /// What it has gained lately. Older gains count for less.
    rate: f32,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.economy.len() + self.optimizing.len() + self.arrivals.len()
    }

    pub fn push(&mut self, task: Task) {
        match task.tier {
            Tier::Economy => self.economy.push(task),
            Tier::Optimizing => self.arrivals.push(Ranked { task, heat: policy::heat(task.method), rate: 0.0 }),
        }
    }

    pub fn pop(&mut self) -> Option<Task> {
        if let Some(hottest) = (0..self.economy.len()).max_by_key(|&index| policy::heat(self.economy[index].method)) {
            return Some(self.economy.swap_remove(hottest));
        }
        let age = self.ranked_at.map_or(Duration::MAX, |time| time.elapsed());
        if age >= RANKING_PERIOD || self.optimizing.is_empty() {
            self.rank(age);
        }
        self.optimizing.pop().map(|ranked| ranked.task)
    }

    pub fn withdraw(&mut self, is_chosen: impl Fn(&Task) -> bool) -> Vec<Task> {
        let lists = [&mut self.optimizing, &mut self.arrivals].into_iter();
        let ranked = lists.flat_map(|list| list.extract_if(.., |ranked| is_chosen(&ranked.task)));
        ranked.map(|ranked| ranked.task).chain(self.economy.extract_if(.., |task| is_chosen(task))).collect()
    }

    fn rank(&mut self, age: Duration) {
        let decay = (-age.div_duration_f32(MEMORY)).exp();
        self.optimizing.append(&mut self.arrivals);
        for ranked in &mut self.optimizing {
            let before = std::mem::replace(&mut ranked.heat, policy::heat(ranked.task.method));
            let weight = if ranked.task.osr.is_some() { LOOP_WEIGHT } else { 1.0 };
            ranked.rate = ranked.rate * decay + weight * ranked.heat.saturating_sub(before) as f32;
        }
        self.optimizing.sort_by(|first, second| first.rate.total_cmp(&second.rate));
        self.ranked_at = Some(Instant::now());
    }
}
