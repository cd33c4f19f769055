//! Loops with several entries, as coroutines and obfuscators make them.
//!
//! The rest of the compiler needs each loop to be entered through its header. So the other entries get a copy of the
//! blocks on their way there, which runs the first, partial iteration (node splitting).

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::{BlockMap, Obstacle};

/// How many instructions may be copied in a method with this many. Without a limit, the growth can be exponential.
pub(super) fn budget(instructions: usize) -> usize {
    2000 + 3 * instructions
}

impl BlockMap {
    /// Leaves `header` as the only entry of its loop. The blocks are in reverse postorder before, but not after.
    pub(super) fn remove_side_entries(&mut self, header: usize, budget: &mut usize) -> Result<(), Obstacle> {
        let members = self.loop_members(header);
        let mut copies = FxHashMap::default();
        // Each copy is outside the loop too, so this comes to it in turn.
        let mut index = 0;
        while index < self.blocks.len() {
            for position in (0..self.blocks[index].edges.len()).filter(|_| !members.contains(index)) {
                let target = self.blocks[index].edges[position].block;
                if target == header || !members.contains(target) {
                    continue;
                }
                let copy = *copies.entry(target).or_insert(self.blocks.len());
                if copy == self.blocks.len() {
                    let size = self.blocks[target].instructions.len() + self.blocks[target].edges.len();
                    *budget = budget.checked_sub(size).ok_or("its loops have too many entries")?;
                    self.blocks.push(self.blocks[target].clone());
                }
                self.blocks[index].edges[position].block = copy;
            }
            self.blocks[index].loops.clear();
            self.blocks[index].loop_locals = None;
            index += 1;
        }
        Ok(())
    }

    /// The blocks on the cycles through `header` that have no block before it.
    fn loop_members(&self, header: usize) -> FixedBitSet {
        let reach = |neighbours: &dyn Fn(usize, &mut Vec<usize>)| {
            let (mut reached, mut pending) = (FixedBitSet::with_capacity(self.blocks.len()), vec![header]);
            while let Some(block) = pending.pop() {
                if block >= header && !reached.put(block) {
                    neighbours(block, &mut pending);
                }
            }
            reached
        };
        let predecessors = self.predecessors();
        let backward = reach(&|block, pending| pending.extend(&predecessors[block]));
        &backward & &reach(&|block, pending| pending.extend(self.blocks[block].edges.iter().map(|edge| edge.block)))
    }
}
