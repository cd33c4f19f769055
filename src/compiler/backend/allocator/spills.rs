//! Where values are stored to their slots.
//!
//! The scan stores a value wherever it is evicted. A value never changes, so one store that dominates all of those
//! does as well. It is taken where it runs less often, which is what keeps stores out of loops.

use super::liveness::Liveness;
use super::scan::{Edit, Gap, Scanned};
use crate::compiler::backend::lir::{Function, Value};

pub struct Spills {
    /// By value.
    pub needs_slot: Vec<bool>,
    /// By value: where its only store is, if it was hoisted.
    hoisted: Vec<Option<Gap>>,
    /// By block: its number in a preorder walk of the dominator tree, and that of the last block that it dominates.
    subtrees: Vec<(usize, usize)>,
}

impl Spills {
    /// Whether a hoisted store has put `value` in its slot on every path to `at`.
    pub fn is_hoisted_above(&self, value: Value, at: Gap) -> bool {
        self.hoisted[value.index()]
            .is_some_and(|store| self.dominates(store.block, at.block) && store.before <= at.before)
    }

    fn dominates(&self, above: usize, below: usize) -> bool {
        let (first, last) = self.subtrees[above];
        (first..=last).contains(&self.subtrees[below].0)
    }
}

/// A value's stores.
#[derive(Clone, Copy)]
struct Stores {
    frequency: f32,
    count: u32,
    dominator: usize,
}

/// Leaves the edits in the order in which they run.
pub fn place(function: &Function, liveness: &Liveness, scanned: &mut Scanned) -> Spills {
    store_on_edges(function, liveness, scanned);
    let needs_slot = scanned.definitions.iter().map(|definition| matches!(definition, Some((_, None)))).collect();
    let mut spills = Spills { needs_slot, hoisted: vec![None; function.values.len()], subtrees: subtrees(function) };

    let mut all_stores: Vec<Option<Stores>> = vec![None; function.values.len()];
    for edit in scanned.edits.iter().filter(|edit| edit.to.is_none()) {
        let block = edit.gap.block;
        let stores =
            all_stores[edit.value.index()].get_or_insert(Stores { frequency: 0.0, count: 0, dominator: block });
        stores.frequency += function.blocks[block].frequency;
        stores.count += 1;
        while !spills.dominates(stores.dominator, block) {
            stores.dominator = function.blocks[stores.dominator].dominator;
        }
    }

    let mut edits = Vec::new();
    for (index, stores) in all_stores.into_iter().enumerate() {
        let Some(stores) = stores else { continue };
        spills.needs_slot[index] = true;
        if let Some(store) = cheaper_store(function, scanned, Value(index as u32), stores) {
            spills.hoisted[index] = Some(store.gap);
            edits.push(store);
        }
    }
    edits.extend(scanned.edits.iter().filter(|edit| edit.to.is_some() || spills.hoisted[edit.value.index()].is_none()));
    edits.sort_by_key(|edit| edit.gap.before);
    scanned.edits = edits;
    spills
}

/// Stores each value that a block has only in a register, but that its successor expects at home.
fn store_on_edges(function: &Function, liveness: &Liveness, scanned: &mut Scanned) {
    for (block, exit) in scanned.exits.iter().enumerate() {
        let [successor] = function.blocks[block].successors[..] else { continue };
        let entry = &scanned.entries[successor];
        for (register, value) in exit.iter().filter(|&(register, _)| exit.dirty.contains(register)) {
            let is_expected = match entry.find(value) {
                Some(register) => !entry.dirty.contains(register),
                None => liveness.is_live_in(successor, value),
            };
            if is_expected {
                let gap = Gap { block, before: function.blocks[block].instructions.end - 1 };
                scanned.edits.push(Edit { gap, value, from: Some(register), to: None });
            }
        }
    }
}

/// The least frequent store between a value's definition and all of its `stores`, if that is better than they are.
fn cheaper_store(function: &Function, scanned: &Scanned, value: Value, stores: Stores) -> Option<Edit> {
    let (definition, defined_in) = scanned.definitions[value.index()]?;
    let frequency = |block: usize| function.blocks[block].frequency;
    let above = |&block: &usize| (block > definition.block).then(|| function.blocks[block].dominator);
    let block =
        std::iter::successors(Some(stores.dominator), above).min_by(|&a, &b| frequency(a).total_cmp(&frequency(b)))?;
    // Several stores are also more code than one.
    if frequency(block) >= stores.frequency * if stores.count > 1 { 1.1 } else { 1.0 } {
        return None;
    }
    let (gap, from) = if block == definition.block {
        (definition, defined_in)
    } else {
        (Gap { block, before: function.blocks[block].instructions.start }, scanned.entries[block].find(value))
    };
    from.map(|register| Edit { gap, value, from: Some(register), to: None })
}

fn subtrees(function: &Function) -> Vec<(usize, usize)> {
    let mut sizes = vec![1; function.blocks.len()];
    for (index, block) in function.blocks.iter().enumerate().skip(1).rev() {
        sizes[block.dominator] += sizes[index];
    }
    // Each block's range starts as just itself, and grows by one child after another.
    let mut ranges = vec![(0, 0); function.blocks.len()];
    for (index, block) in function.blocks.iter().enumerate().skip(1) {
        let first = ranges[block.dominator].1 + 1;
        ranges[block.dominator].1 += sizes[index];
        ranges[index] = (first, first);
    }
    ranges
}
