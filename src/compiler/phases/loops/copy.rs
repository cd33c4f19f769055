//! Copies a round of a loop, and joins the copies' exits with the original ones.

use rustc_hash::{FxHashMap, FxHashSet};

use super::LoopView;
use super::counted::Counted;
use crate::compiler::ir::{BlockId, Builder, Graph, Inputs, NodeId, Op, Stamp};

/// What to leave out of a copy.
#[derive(Clone, Copy, Default)]
pub(super) struct Omit<'a> {
    /// A test that is known to pass.
    pub test: Option<&'a Counted>,
    /// The loop's own. Those of the loops within it stay.
    pub polls: bool,
}

/// One copy of the body.
#[derive(Default)]
pub(super) struct Round {
    pub copies: FxHashMap<NodeId, NodeId>,
    /// The values of the header's phis on the next round.
    pub next: Inputs,
}

impl Round {
    pub fn copy_of(&self, node: NodeId) -> Option<NodeId> {
        self.copies.get(&node).copied()
    }
}

impl LoopView<'_> {
    /// Builds a round in which the header's phis have these values. The builder goes on where its back edges meet, and
    /// its exits are left open.
    pub(super) fn copy_round(&mut self, builder: &mut Builder, values: &[NodeId], omit: Omit) -> Round {
        let phis = self.phis(builder);
        let mut round =
            Round { copies: phis.iter().copied().zip(values.iter().copied()).collect(), next: Inputs::new() };
        round.copies.insert(self.begin, builder.effect(Op::Anchor, &[]));
        let mut back_edges = Vec::new();
        for index in 1..self.body.len() {
            let (node, block) = self.body[index];
            let omits_poll = omit.polls && self.cfg[block].in_loop == Some(self.id);
            builder.origin = builder.position(node);
            if builder.op(node).is_merge() {
                continue;
            }
            builder.control = round.copies[&builder.predecessor(node)];
            let is_test = |node| omit.test.is_some_and(|test| test.split == node);
            let copy = match builder.op(node) {
                op if is_test(node) || (op == Op::Poll && omits_poll) => builder.effect(Op::Anchor, &[]),
                Op::Begin(_) | Op::Catch if is_test(builder.predecessor(node)) => builder.control,
                Op::Begin(_) | Op::Catch => continue,
                Op::End if builder.next(node) == self.begin => {
                    back_edges.push((builder.control, self.copy_phi_values(builder, &mut round, &phis, node)));
                    continue;
                }
                Op::End => self.copy_end(builder, &mut round, node),
                _ => self.copy_fixed(builder, &mut round, node),
            };
            round.copies.insert(node, copy);
        }
        round.next = if let [(control, values)] = &back_edges[..] {
            builder.control = *control;
            values.clone()
        } else {
            let merge = builder.merge(back_edges.iter().map(|edge| edge.0));
            (0..phis.len()).map(|phi| builder.phi(merge, back_edges.iter().map(|edge| edge.1[phi]))).collect()
        };
        round
    }

    fn copy_fixed(&mut self, builder: &mut Builder, round: &mut Round, node: NodeId) -> NodeId {
        let inputs = self.copy_inputs(builder, round, node);
        let (op, stamp) = (builder.op(node), builder.stamp(node));
        builder.origin = builder.position(node);
        let copy = builder.emit(op, &inputs, stamp);
        if builder.ends_block(node) {
            for successor in Inputs::from(builder.successors(node)) {
                let (op, stamp) = (builder.op(successor), builder.stamp(successor));
                round.copies.insert(successor, builder.append(copy, op, &[], stamp));
            }
        }
        copy
    }

    /// Copies the way into a merge or an inner loop, which is made when the first one arrives.
    fn copy_end(&mut self, builder: &mut Builder, round: &mut Round, end: NodeId) -> NodeId {
        let (graph, control) = (&mut *builder.graph, builder.control);
        let merge = graph.next(end);
        let phis: Inputs = graph.phis(merge).collect();
        let values = self.copy_phi_values(graph, round, &phis, end);
        if round.copy_of(merge).is_none() {
            let copy = graph.add(graph.op(merge), &[], Stamp::Void);
            round.copies.insert(merge, copy);
            round.copies.extend(phis.iter().map(|&phi| (phi, graph.add(Op::Phi, &[copy], graph.stamp(phi)))));
        }
        phis.iter().zip(values).for_each(|(phi, value)| graph.push_input(round.copies[phi], value));
        graph.append_end(control, round.copies[&merge])
    }

    fn copy_phi_values(&mut self, graph: &mut Graph, round: &mut Round, phis: &[NodeId], end: NodeId) -> Inputs {
        let way = graph.end_index(end) + 1;
        phis.iter().map(|&phi| self.copy_value(graph, round, graph.input(phi, way))).collect()
    }

    pub(super) fn copy_inputs(&mut self, graph: &mut Graph, round: &mut Round, node: NodeId) -> Inputs {
        Inputs::from(graph.inputs(node)).into_iter().map(|input| self.copy_value(graph, round, input)).collect()
    }

    pub(super) fn copy_value(&mut self, graph: &mut Graph, round: &mut Round, node: NodeId) -> NodeId {
        if !self.varies(graph, node) {
            return node;
        }
        round.copy_of(node).unwrap_or_else(|| {
            let inputs = self.copy_inputs(graph, round, node);
            let copy = graph.rebuild(node, &inputs);
            round.copies.insert(node, copy);
            copy
        })
    }

    /// Builds a loop like this one, whose phis start with the same values. `body` builds what it repeats, from the
    /// values of the new phis, and answers with their next ones. The answer is the new phis.
    pub(super) fn build_loop(
        &mut self,
        builder: &mut Builder,
        body: impl FnOnce(&mut Self, &mut Builder, &[NodeId]) -> Inputs,
    ) -> Inputs {
        let (graph, control) = (&mut *builder.graph, builder.control);
        let begin = graph.add(Op::LoopBegin, &[], Stamp::Void);
        graph.append_end(control, begin);
        let phis: Inputs = self
            .phis(graph)
            .iter()
            .map(|&phi| graph.add(Op::Phi, &[begin, graph.input(phi, 1)], graph.stamp(phi)))
            .collect();
        builder.control = begin;
        let next = body(self, builder, &phis);
        builder.graph.append_end(builder.control, begin);
        phis.iter().zip(next).for_each(|(&phi, value)| builder.push_input(phi, value));
        phis
    }

    pub(super) fn entry_values(&self, graph: &Graph) -> Inputs {
        graph.phis(self.begin).map(|phi| graph.input(phi, 1)).collect()
    }

    /// Lets the builder's control enter the loop, with these values for its phis.
    pub(super) fn enter_with(&self, builder: Builder, values: &[NodeId]) {
        self.phis(&builder).into_iter().zip(values).for_each(|(phi, &value)| builder.graph.set_input(phi, 1, value));
        let entry = self.entry(&builder);
        builder.continue_with(entry);
    }

    /// Leads the rounds' exits to the loop's own, and gives the code after the loop the values of whichever was left.
    pub(super) fn join_exits(&mut self, graph: &mut Graph, rounds: &[Round]) {
        let cfg = self.cfg;
        let has_copy = |exit: &BlockId| rounds.iter().any(|round| round.copy_of(cfg[*exit].begin).is_some());
        if !self.exits().any(|exit| has_copy(&exit)) {
            return;
        }
        let uses = self.uses_outside(graph);
        let mut joiner = Joiner { rounds, merges: FxHashMap::default(), repaired: FxHashMap::default() };
        for exit in self.exits() {
            let (begin, is_catch) = (cfg[exit].begin, graph.op(cfg[exit].begin) == Op::Catch);
            let users = Inputs::from(graph.uses(begin));
            let copies: Inputs = rounds.iter().filter_map(|round| round.copy_of(begin)).collect();
            let merge = graph.merge_after(begin);
            copies.iter().for_each(|&copy| _ = graph.append_end(copy, merge));
            if is_catch {
                // The exception is a value, and its users have just been given the merge for it.
                let exception = graph.add(Op::Phi, &[&[merge, begin], &copies[..]].concat(), graph.stamp(begin));
                users.into_iter().for_each(|user| graph.replace_operand(user, merge, exception));
            }
            joiner.merges.insert(exit, merge);
        }
        for (user, index, block) in uses {
            let is_anchor = graph.op(user).anchor_index() == Some(index);
            let value = joiner.repair(graph, self, graph.input(user, index), block, is_anchor);
            graph.set_input(user, index, value);
        }
    }

    /// The inputs of fixed nodes and phis after the loop that depend on it, each with the block where it is needed.
    fn uses_outside(&mut self, graph: &Graph) -> Vec<(NodeId, usize, BlockId)> {
        let mut pending: Vec<NodeId> = self.body.iter().flat_map(|&(node, _)| graph.phis(node).chain([node])).collect();
        let (mut seen, mut uses): (FxHashSet<NodeId>, _) = (pending.iter().copied().collect(), Vec::new());
        let cfg = self.cfg;
        while let Some(node) = pending.pop() {
            for &user in graph.uses(node).iter().filter(|&&user| seen.insert(user)) {
                let is_phi = graph.op(user) == Op::Phi;
                let Some(block) = cfg.block_of(if is_phi { graph.input(user, 0) } else { user }) else {
                    pending.extend(graph.floats(user).then_some(user));
                    continue;
                };
                for index in (0..graph.inputs(user).len()).filter(|&index| self.varies(graph, graph.input(user, index)))
                {
                    uses.push((user, index, if is_phi { cfg[block].predecessors[index - 1] } else { block }));
                }
            }
        }
        uses
    }
}

/// Restores SSA form after the loop.
struct Joiner<'r> {
    rounds: &'r [Round],
    /// The merge of each exit with its copies.
    merges: FxHashMap<BlockId, NodeId>,
    repaired: FxHashMap<(NodeId, BlockId), NodeId>,
}

impl Joiner<'_> {
    fn repair(
        &mut self,
        graph: &mut Graph,
        view: &mut LoopView,
        node: NodeId,
        mut block: BlockId,
        is_anchor: bool,
    ) -> NodeId {
        if !view.varies(graph, node) {
            return node;
        }
        // Nothing new arrives below the first block that only the loop itself dominates: an exit, or where some meet.
        let cfg = view.cfg;
        while !view.natural.contains(cfg[block].dominator) {
            block = cfg[block].dominator;
        }
        let merge = self.merges.get(&block).copied().unwrap_or(cfg[block].begin);
        if is_anchor {
            return merge;
        }
        if let Some(&known) = self.repaired.get(&(node, block)) {
            return known;
        }
        let repaired = if graph.floats(node) {
            let (anchor, inputs) = (graph.op(node).anchor_index(), Inputs::from(graph.inputs(node)));
            let repair = |(index, input)| self.repair(graph, view, input, block, anchor == Some(index));
            let inputs: Inputs = inputs.into_iter().enumerate().map(repair).collect();
            graph.rebuild(node, &inputs)
        } else {
            let mut inputs = Inputs::from([merge]);
            if self.merges.contains_key(&block) {
                let leaving = self.rounds.iter().filter(|round| round.copy_of(cfg[block].begin).is_some());
                inputs.extend(std::iter::once(node).chain(leaving.map(|round| round.copies[&node])));
            } else {
                inputs.extend(cfg[block].predecessors.iter().map(|&way| self.repair(graph, view, node, way, false)));
            }
            graph.add(Op::Phi, &inputs, graph.stamp(node))
        };
        self.repaired.insert((node, block), repaired);
        repaired
    }
}
