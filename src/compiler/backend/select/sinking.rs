//! Cheap values that several branches use are computed again in each.
//!
//! Value numbering gives all the cases of an interpreter's switch one `pc + 1`, which the schedule must then put before
//! the switch. There it runs for every case, and takes a register or, across a call, a stack slot.

use smallvec::SmallVec;

use super::memory::Mode;
use super::{Selector, Whereabouts};
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::backend::assembler::Alu;
use crate::compiler::backend::lir::{Role, Value};
use crate::compiler::backend::op::{Op, Source};
use crate::compiler::ir::{self, BlockId, Graph, NodeId, NodeTable};
use crate::compiler::schedule::Schedule;

/// How many users, those of states and conditions included, are looked at.
const MOST_USERS: usize = 100;
/// How much more often the copies may run than the original, for the register that they save.
const TOLERANCE: f32 = 1.3;

/// A sunk node's value in the block being selected.
pub(super) struct LocalCopy {
    node: NodeId,
    value: Value,
    /// How many instructions there were once its earliest user was selected, or `None` while one is being selected.
    needed_before: Option<usize>,
}

/// By node: whether each block that uses it is to compute it.
pub(super) fn choose(
    graph: &Graph,
    schedule: &Schedule,
    whereabouts: &NodeTable<Option<Whereabouts>>,
) -> NodeTable<bool> {
    let (cfg, mut is_sunk) = (&schedule.cfg, NodeTable::new(graph, false));
    for block in cfg.block_ids() {
        for &node in schedule.nodes(block).iter().filter(|&&node| is_cheap(graph, node)) {
            if !is_sunk[graph.input(node, 0)]
                && let Some(users) = blocks_below_that_use(graph, schedule, whereabouts, node, block)
            {
                is_sunk[node] =
                    users.iter().map(|&user| cfg[user].frequency).sum::<f32>() <= TOLERANCE * cfg[block].frequency;
            }
        }
    }
    is_sunk
}

/// Whether the node is one instruction on one register.
fn is_cheap(graph: &Graph, node: NodeId) -> bool {
    match graph.op(node) {
        ir::Op::Binary(BinaryOp::Add) => {
            graph.as_integer(graph.input(node, 1)).is_some_and(|y| i32::try_from(y).is_ok())
        }
        op => op == ir::Op::Uncompress,
    }
}

/// `None` if the node's own block uses it too, or if it has very many users.
fn blocks_below_that_use(
    graph: &Graph,
    schedule: &Schedule,
    whereabouts: &NodeTable<Option<Whereabouts>>,
    node: NodeId,
    own: BlockId,
) -> Option<SmallVec<BlockId, 8>> {
    let mut blocks = SmallVec::<BlockId, 8>::new();
    let mut pending = SmallVec::<NodeId, 16>::from(graph.uses(node));
    let mut budget = MOST_USERS.checked_sub(pending.len())?;
    while let Some(user) = pending.pop() {
        match graph.op(user) {
            ir::Op::Phi => {
                let merge = &schedule.cfg[whereabouts[graph.input(user, 0)]?.block];
                let edges = graph.inputs(user)[1..].iter().zip(&merge.predecessors);
                blocks.extend(edges.filter(|&(&input, _)| input == node).map(|(_, &predecessor)| predecessor));
            }
            op if op.is_state() || op.is_condition() => {
                budget = budget.checked_sub(graph.uses(user).len())?;
                pending.extend(graph.uses(user));
            }
            _ => blocks.extend(whereabouts[user].map(|at| at.block)),
        }
    }
    blocks.sort_unstable();
    blocks.dedup();
    (!blocks.contains(&own)).then_some(blocks)
}

impl Selector<'_> {
    pub(super) fn local_copy(&mut self, node: NodeId) -> Value {
        if let Some(copy) = self.local_copies.iter_mut().find(|copy| copy.node == node) {
            copy.needed_before = None;
            return copy.value;
        }
        let value = self.new_value_for(node);
        self.local_copies.push(LocalCopy { node, value, needed_before: None });
        value
    }

    /// To be called when a node has been selected.
    pub(super) fn note_users_of_copies(&mut self) {
        self.local_copies.iter_mut().for_each(|copy| _ = copy.needed_before.get_or_insert(self.ops.len()));
    }

    /// Computes each copy just before its earliest user, once the block has been selected.
    pub(super) fn define_copies(&mut self) {
        let mut copies = std::mem::take(&mut self.local_copies);
        copies.sort_by_key(|copy| std::cmp::Reverse(copy.needed_before));
        for LocalCopy { node, value, needed_before } in copies {
            self.node = node;
            if let Some(addend) = self.graph.inputs(node).get(1).and_then(|&addend| self.immediate(addend)) {
                let left = self.input(0);
                let (left, to) = (self.tied(left), self.def(value));
                self.add(Op::Alu { operation: Alu::Add, to, left, right: Source::Immediate(addend) });
            } else {
                let address = self.address_in(Mode::uncompressing(self.graph.input(node, 0)), Role::Use);
                let to = self.def(value);
                self.add(Op::Lea { to, address });
            }
            let place = needed_before.expect("its user has been selected");
            self.ops[place..].rotate_right(1);
            self.function.instructions[place..].rotate_right(1);
        }
    }
}
