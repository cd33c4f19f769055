//! The second half of a full collection: slides the live objects together in the old space, keeping their order, with
//! the young ones last.
//!
//! Long-lived objects gather at the bottom. That prefix stays where it is, even with a few gaps in it, and only those
//! of its cards are read that refer to something beyond it.
//!
//! The rest is cut into pieces. Threads update the references in several pieces at once, and slide them in turn.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::cards::{self, CARD_WORDS};
use super::live_map::{LiveMap, rank};
use super::memory::{self, KIB};
use super::roots::{Roots, for_each_strong};
use super::slot::{Elements, Slot};
use super::work::{Pool, with_helpers};
use super::{Layout, Ref, ReferenceFields};

/// A piece of about this size stays in cache from being updated to being moved.
const PIECE_WORDS: usize = 128 * KIB;

pub struct Plan {
    pub old: Range<usize>,
    pub young: [Range<usize>; 2],
    /// Where the old space is to start: on a card boundary, and not within the old objects unless at their start.
    pub destination: usize,
    /// How many dead words may stay in the prefix.
    pub tolerated_waste: usize,
    pub fields: ReferenceFields,
    pub helpers: usize,
}

/// Answers with the words that the old space then has in use. Its cards are clean.
pub fn compact(plan: Plan, mut map: LiveMap, roots: &mut dyn Roots) -> Range<usize> {
    let in_place = plan.destination == plan.old.start;
    let prefix = plan.old.start..if in_place { prefix_end(&map, &plan) } else { plan.old.start };
    let [first_young, second_young] = plan.young;
    let moving = [prefix.end..plan.old.end, first_young, second_young];
    let top = assign_destinations(&map, &moving, plan.destination + prefix.len());

    let compactor = Compactor { map: &map, moving_rank: rank(Ref(prefix.end as u32)), referent: plan.fields.referent };
    let mut update_root = |root: &mut Ref| {
        if let Some(moved) = compactor.moved(*root) {
            *root = moved;
        }
    };
    for_each_strong(roots, &mut update_root);
    roots.weak(&mut update_root);
    map.runs(prefix.clone(), false).for_each(cards::make_gap);

    let young = moving[1..].iter().flat_map(|words| young_pieces(&map, words.clone()));
    let sliding = old_pieces(moving[0].clone()).chain(young).enumerate().map(|(turn, words)| Task::Slide(turn, words));
    let tasks: Vec<Task> = old_pieces(prefix.clone()).map(Task::Stay).chain(sliding).collect();
    let (pool, current_turn) = (Pool::new(tasks.into_iter().rev().collect()), AtomicUsize::new(0));
    let serve = || {
        pool.serve(|task| match task {
            Task::Stay(words) => compactor.update_staying(words),
            Task::Slide(turn, words) => {
                compactor.update_sliding(words.clone());
                while current_turn.load(Acquire) != turn {
                    std::thread::yield_now();
                }
                compactor.slide(words);
                current_turn.store(turn + 1, Release);
            }
        })
    };
    with_helpers(plan.helpers, serve, serve);

    cards::take_dirty(plan.old);
    moving.into_iter().chain([prefix]).for_each(|words| map.clear(words));
    plan.destination..top
}

enum Task {
    Stay(Range<usize>),
    /// With its place in the order of sliding: it may overwrite the pieces before it.
    Slide(usize, Range<usize>),
}

/// Cuts words of the old space at the starts of objects or gaps.
fn old_pieces(words: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let cuts = words.clone().step_by(PIECE_WORDS).skip(1).map(|position| cards::first_object(position / CARD_WORDS));
    let pieces = cuts.chain([words.end]).scan(words.start, |start, end| Some(std::mem::replace(start, end)..end));
    pieces.filter(|piece| !piece.is_empty())
}

/// Cuts words of the young space, where the starts of objects are not recorded, at dead words.
fn young_pieces(map: &LiveMap, mut words: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = map.find(words.clone(), true);
        words.start = map.find(start + PIECE_WORDS..words.end, false);
        (start < words.end).then_some(start..words.start)
    })
}

/// The start of the object on the last wholly live card that has no more than the tolerated waste below it.
fn prefix_end(map: &LiveMap, plan: &Plan) -> usize {
    let (mut waste, mut last_full) = (0, None);
    for card in cards::covering(plan.old.clone()) {
        match map.at(card * CARD_WORDS).live() {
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
fn assign_destinations(map: &LiveMap, moving: &[Range<usize>], mut top: usize) -> usize {
    for words in moving.iter().filter(|words| !words.is_empty()) {
        // The first card may start with the end of the prefix.
        top -= map.at(words.start).live_before(words.start) as usize;
        for card in cards::covering(words.clone()) {
            let card = map.at(card * CARD_WORDS);
            if card.live() != 0 {
                card.destination.store(top as u32, Relaxed);
                top += card.live().count_ones() as usize;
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
    fn update_staying(&self, piece: Range<usize>) {
        for card in cards::covering(piece.clone()) {
            if self.map.at(card * CARD_WORDS).highest_rank.load(Relaxed) < self.moving_rank {
                continue;
            }
            let start = piece.start.max(card * CARD_WORDS);
            let mut position = piece.start.max(cards::first_object(card));
            while position < piece.end.min((card + 1) * CARD_WORDS) {
                let (object, words) = cards::entry_at(position);
                if let Some(object) = object.filter(|_| position >= start) {
                    self.update_object(object);
                }
                position += words;
            }
        }
    }

    fn update_sliding(&self, piece: Range<usize>) {
        for run in self.map.runs(piece, true) {
            let (mut position, destination) = (run.start, self.map.destination(Ref(run.start as u32)).0 as usize);
            while position < run.end {
                let object = Ref(position as u32);
                let words = object.words();
                self.update_object(object);
                cards::record_object(destination + (position - run.start), words);
                position += words;
            }
        }
    }

    fn slide(&self, piece: Range<usize>) {
        for run in self.map.runs(piece, true) {
            let destination = self.map.destination(Ref(run.start as u32)).0 as usize;
            if destination != run.start {
                memory::slide(run, destination);
            }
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
