//! The second half of a full collection: slides the live objects together in the old space, keeping their order, with
//! the young ones last.
//!
//! Long-lived objects gather at the bottom. That prefix stays where it is, even with a few gaps in it, and only those
//! of its cards are read that refer to something beyond it.

use std::ops::Range;

use super::cards::{self, CARD_WORDS};
use super::live_map::{LiveMap, rank};
use super::memory::{self, KIB};
use super::roots::{Roots, for_each_strong};
use super::slot::{Elements, Slot};
use super::{Layout, Ref, ReferenceFields};

/// Objects are updated and then moved in batches of about this size, which stay in cache in between.
const BATCH_WORDS: usize = 8 * KIB;

pub struct Plan {
    pub old: Range<usize>,
    pub young: [Range<usize>; 2],
    /// Where the old space is to start: on a card boundary, and not within the old objects unless at their start.
    pub destination: usize,
    /// How many dead words may stay in the prefix.
    pub tolerated_waste: usize,
    pub fields: ReferenceFields,
}

/// Answers with the words that the old space then has in use. Its cards are clean.
pub fn compact(plan: Plan, mut map: LiveMap, roots: &mut dyn Roots) -> Range<usize> {
    let in_place = plan.destination == plan.old.start;
    let prefix = plan.old.start..if in_place { prefix_end(&map, &plan) } else { plan.old.start };
    let [first_young, second_young] = plan.young;
    let moving = [prefix.end..plan.old.end, first_young, second_young];
    let top = assign_destinations(&mut map, &moving, plan.destination + prefix.len());

    let compactor = Compactor { map: &map, moving_rank: rank(Ref(prefix.end as u32)), referent: plan.fields.referent };
    let mut update_root = |root: &mut Ref| {
        if let Some(moved) = compactor.moved(*root) {
            *root = moved;
        }
    };
    for_each_strong(roots, &mut update_root);
    roots.weak(&mut update_root);
    compactor.update_prefix(prefix.clone());
    for words in &moving {
        map.runs(words.clone(), true).for_each(|run| compactor.move_run(run));
    }

    cards::take_dirty(plan.old);
    moving.into_iter().chain([prefix]).for_each(|words| map.clear(words));
    plan.destination..top
}

/// The start of the object on the last wholly live card that has no more than the tolerated waste below it.
fn prefix_end(map: &LiveMap, plan: &Plan) -> usize {
    let (mut waste, mut last_full) = (0, None);
    for card in cards::covering(plan.old.clone()) {
        match map.at(card * CARD_WORDS).live {
            u64::MAX => last_full = Some(card),
            live => waste += live.count_zeros() as usize,
        }
        if waste > plan.tolerated_waste {
            break;
        }
    }
    last_full.map_or(plan.old.start, cards::first_object)
}

/// Lays out the live words of these ranges from `top` on, and answers with their end.
fn assign_destinations(map: &mut LiveMap, moving: &[Range<usize>], mut top: usize) -> usize {
    for words in moving.iter().filter(|words| !words.is_empty()) {
        // The first card may start with the end of the prefix.
        top -= map.at(words.start).live_before(words.start) as usize;
        for card in cards::covering(words.clone()) {
            let card = map.at_mut(card * CARD_WORDS);
            if card.live != 0 {
                card.destination = top as u32;
                top += card.live.count_ones() as usize;
            }
        }
    }
    top
}

struct Compactor<'a> {
    map: &'a LiveMap,
    /// The lowest rank outside the prefix.
    moving_rank: u32,
    referent: u32,
}

impl Compactor<'_> {
    fn update_prefix(&self, prefix: Range<usize>) {
        self.map.runs(prefix.clone(), false).for_each(cards::make_gap);
        for card in cards::covering(prefix.clone()) {
            let start = card * CARD_WORDS;
            if self.map.at(start).highest_rank < self.moving_rank {
                continue;
            }
            let mut position = cards::first_object(card);
            while position < prefix.end.min(start + CARD_WORDS) {
                let (object, words) = cards::entry_at(position);
                if let Some(object) = object.filter(|_| position >= start) {
                    self.update_object(object);
                }
                position += words;
            }
        }
    }

    fn move_run(&self, run: Range<usize>) {
        let mut destination = self.map.destination(Ref(run.start as u32)).0 as usize;
        let mut position = run.start;
        while position < run.end {
            let start = position;
            while position < run.end.min(start + BATCH_WORDS) {
                let object = Ref(position as u32);
                let words = object.words();
                self.update_object(object);
                cards::record_object(destination + (position - start), words);
                position += words;
            }
            if destination != start {
                memory::slide(start..position, destination);
            }
            destination += position - start;
        }
    }

    #[inline(always)]
    fn update_object(&self, object: Ref) {
        let shape = object.shape();
        for &offset in shape.references {
            self.update(Slot::of(object, offset));
        }
        match shape.layout {
            Layout::Instance | Layout::PrimitiveArray => {}
            Layout::ReferenceArray => Elements::of(object).slots().for_each(|slot| self.update(slot)),
            Layout::Weak(_) => self.update(Slot::of(object, self.referent)),
        }
    }

    #[inline(always)]
    fn update(&self, slot: Slot) {
        if let Some(moved) = self.moved(slot.load()) {
            slot.store(moved);
        }
    }

    /// The new place of an object that moves. Slots that refer to others are not written, so that pages which are
    /// shared with a file stay shared.
    #[inline(always)]
    fn moved(&self, object: Ref) -> Option<Ref> {
        let may_move = !object.is_null() && rank(object) >= self.moving_rank;
        may_move.then(|| self.map.destination(object)).filter(|&destination| destination != object)
    }
}
