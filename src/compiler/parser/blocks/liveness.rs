//! Which locals may still be read: by the compiled code, or by the interpreter once that code has deoptimized.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use super::{Block, BlockMap, Decoded, MOST_PASSES, Obstacle, TOO_TANGLED};
use crate::classfile::bytecode::Instruction;
use crate::compiler::host::MethodInfo;

impl BlockMap {
    /// The blocks are still in the order of the bytecode, with those that no edge reaches.
    pub(super) fn find_liveness(&mut self, method: &MethodInfo) -> Result<(), Obstacle> {
        let handlers: Vec<_> = self.blocks.iter().map(|block| self.handlers(block, method)).collect();
        let mut live = FixedBitSet::with_capacity(method.max_locals.into());
        let mut in_handlers = FixedBitSet::new();
        for _ in 0..MOST_PASSES {
            let (mut changed, mut goes_back) = (false, false);
            for index in (0..self.blocks.len()).rev() {
                live.clear();
                in_handlers.clear();
                for successor in self.blocks[index].edges.iter().map(|edge| edge.block).chain(handlers[index].clone()) {
                    live.union_with(&self.blocks[successor].live_locals);
                    goes_back |= successor <= index;
                }
                handlers[index].iter().for_each(|&handler| in_handlers.union_with(&self.blocks[handler].live_locals));
                let block = &mut self.blocks[index];
                for decoded in self.instructions[block.instructions.clone()].iter_mut().rev() {
                    let (local, reads) = match decoded.instruction {
                        Instruction::Load(_, local) | Instruction::Increment(local, _) => (local.into(), true),
                        Instruction::Store(_, local) => (local.into(), false),
                        _ => continue,
                    };
                    decoded.ends_local = !live.contains(local);
                    live.set(local, reads || in_handlers.contains(local));
                }
                changed |= block.live_locals != live;
                block.live_locals.clone_from(&live);
            }
            if !(changed && goes_back) {
                return Ok(());
            }
        }
        Err(TOO_TANGLED)
    }

    /// The blocks that may catch what this one throws. The errors of unbalanced locks have no edges, since only the
    /// interpreter throws them.
    fn handlers(&self, block: &Block, method: &MethodInfo) -> SmallVec<usize, 2> {
        let checks_locks = |at: &Decoded| matches!(at.instruction, Instruction::MonitorExit | Instruction::Return(_));
        let start = |block: &Block| self.code_of(block)[0].bci;
        if method.handlers.is_empty() || !self.code_of(block).iter().any(checks_locks) {
            return block.edges.iter().filter(|edge| edge.is_exceptional).map(|edge| edge.block).collect();
        }
        let covering = method.handlers.iter().filter(|row| row.covers(start(block)));
        covering.map(|row| self.blocks.partition_point(|block| start(block) < row.handler)).collect()
    }
}
