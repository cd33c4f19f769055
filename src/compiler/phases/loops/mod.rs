//! The loop phases, and what they share: a view of one loop, induction variables, and copying of its body.

mod copy;
mod counted;
pub mod diagnosis;
pub mod hoist;
mod induction;
pub mod jam;
pub mod peel;
mod polls;
pub mod range_checks;
pub mod recurrences;
pub mod strength;
pub mod unroll;
pub mod unswitch;
pub mod vectorize;

use rustc_hash::{FxHashMap, FxHashSet};

use super::canonicalize;
use crate::compiler::code::{DeoptReason, Trap};
use crate::compiler::ir::{BlockId, Cfg, Graph, Inputs, Loop, LoopId, NodeId, Op};

/// A loop is left alone if it has so many levels of loops within it, since a view includes them all.
const MOST_LEVELS: u32 = 8;

/// One loop of a graph whose blocks are still as `cfg` has them.
struct LoopView<'c> {
    cfg: &'c Cfg,
    natural: &'c Loop,
    id: LoopId,
    begin: NodeId,
    /// The fixed nodes in order, each with its block.
    body: Vec<(NodeId, BlockId)>,
    /// Whether a node may have another value on each round. It starts with the fixed nodes and phis of the loop.
    variance: FxHashMap<NodeId, bool>,
}

/// The loops, each after those within it, or `None` if there are none.
fn find_loops(graph: &Graph) -> Option<(Cfg, impl Iterator<Item = LoopId> + use<>)> {
    let cfg = graph.nodes().any(|node| graph.op(node) == Op::LoopBegin).then(|| Cfg::new(graph))?;
    let mut heights = vec![0; cfg.loops.len()];
    for (index, inner) in cfg.loops.iter().enumerate().rev() {
        inner.parent.inspect(|outer| heights[outer.0 as usize] = heights[outer.0 as usize].max(heights[index] + 1));
    }
    let ids = (0..cfg.loops.len() as u32).rev().filter(move |&id| heights[id as usize] < MOST_LEVELS);
    Some((cfg, ids.map(LoopId)))
}

/// Whether the loop is run often enough for larger code to pay.
fn is_hot(cfg: &Cfg, id: LoopId) -> bool {
    cfg[cfg[id].header].frequency >= 1.0
}

fn is_innermost(cfg: &Cfg, id: LoopId) -> bool {
    cfg[id].blocks().all(|block| cfg[block].in_loop == Some(id))
}

fn is_hot_and_innermost(cfg: &Cfg, id: LoopId) -> bool {
    is_hot(cfg, id) && is_innermost(cfg, id)
}

/// Lets `transform` restructure the wanted loops, each at most once. It answers whether it has, which outdates the
/// blocks.
fn restructure_each(
    graph: &mut Graph,
    is_wanted: fn(&Cfg, LoopId) -> bool,
    mut transform: impl FnMut(&mut Graph, &mut LoopView) -> bool,
) {
    // Each change costs a new analysis of the whole graph, so there is a limit to keep the time linear.
    const MOST_CHANGES: usize = 16;
    const MOST_NODES_ANALYZED: usize = 400_000;
    let (first_new, mut seen) = (graph.id_limit(), FxHashSet::default());
    let mut change_one = || {
        let (cfg, ids) = find_loops(graph)?;
        let mut is_new = |begin: NodeId| begin.index() < first_new && seen.insert(begin);
        let mut ids = ids.filter(|&id| is_wanted(&cfg, id) && is_new(cfg[cfg[id].header].begin));
        ids.any(|id| {
            let mut view = LoopView::new(graph, &cfg, id);
            graph.origin = graph.position(view.begin);
            transform(graph, &mut view)
        })
        .then(|| canonicalize::run(graph))
    };
    (0..MOST_CHANGES.min(MOST_NODES_ANALYZED / first_new)).try_for_each(|_| change_one());
}

impl<'c> LoopView<'c> {
    fn new(graph: &Graph, cfg: &'c Cfg, id: LoopId) -> LoopView<'c> {
        let natural = &cfg[id];
        let nodes_of = |block| cfg.fixed_nodes(graph, block).map(move |node| (node, block));
        let body: Vec<_> = natural.blocks().flat_map(nodes_of).collect();
        let members = body.iter().flat_map(|&(node, _)| graph.phis(node).chain([node]));
        let variance = members.map(|node| (node, true)).collect();
        LoopView { cfg, natural, id, begin: cfg[natural.header].begin, body, variance }
    }

    /// The `End` through which the loop is entered.
    fn entry(&self, graph: &Graph) -> NodeId {
        graph.input(self.begin, 0)
    }

    fn phis(&self, graph: &Graph) -> Inputs {
        graph.phis(self.begin).collect()
    }

    fn varies(&mut self, graph: &Graph, node: NodeId) -> bool {
        if let Some(&varies) = self.variance.get(&node) {
            return varies;
        }
        if node == NodeId::NONE || !graph.floats(node) {
            return false;
        }
        let varies = graph.inputs(node).iter().any(|&input| self.varies(graph, input));
        self.variance.insert(node, varies);
        varies
    }

    fn entry_frequency(&self) -> f32 {
        self.cfg[self.cfg[self.natural.header].predecessors[0]].frequency
    }

    /// Whether each round that reaches a back edge passes this block.
    fn always_runs(&self, block: BlockId) -> bool {
        self.cfg[self.natural.header].predecessors[1..].iter().all(|&latch| self.cfg.dominates(block, latch))
    }

    /// The blocks outside that a split in the loop leads to.
    fn exits(&self) -> impl Iterator<Item = BlockId> {
        let successors = self.natural.blocks().flat_map(|block| &self.cfg[block].successors);
        successors.copied().filter(|&block| !self.natural.contains(block))
    }

    fn has_calls(&self, graph: &Graph) -> bool {
        self.body.iter().any(|&(node, _)| is_call(graph.op(node)))
    }

    /// The fixed nodes, and the floating ones that each round computes for them.
    fn work(&mut self, graph: &Graph) -> Vec<NodeId> {
        let mut work: Vec<NodeId> = self.body.iter().map(|&(node, _)| node).collect();
        let (mut done, mut seen) = (0, FxHashSet::default());
        while let Some(&node) = work.get(done) {
            let values = graph.phis(node).flat_map(|phi| &graph.inputs(phi)[1..]).chain(graph.operands(node));
            work.extend(
                values.filter(|&&value| self.varies(graph, value) && graph.floats(value) && seen.insert(value)),
            );
            done += 1;
        }
        work
    }

    /// About how many instructions a copy of the body takes.
    fn size(&mut self, graph: &Graph) -> usize {
        let size = |node| match graph.op(node) {
            Op::Invoke(_) | Op::Runtime(_) | Op::NewInstance { .. } | Op::NewArray(_) | Op::MonitorEnter => 8,
            Op::Vector { .. } => 64,
            Op::Begin(_) | Op::End | Op::Merge | Op::LoopBegin | Op::Anchor | Op::Pi(_) | Op::Compare(_) => 0,
            _ => 1,
        };
        self.work(graph).into_iter().map(size).sum()
    }

    /// The state from which the interpreter can start the loop over, if there is one at its entry.
    fn entry_state(&self, graph: &Graph) -> Option<NodeId> {
        graph.state(self.entry_with_state(graph)?)
    }

    fn entry_with_state(&self, graph: &Graph) -> Option<NodeId> {
        let mut before = std::iter::successors(Some(self.entry(graph)), |&node| {
            (!graph.op(node).begins_block()).then(|| graph.predecessor(node))
        });
        before.find(|&node| graph.op(node) == Op::LoopEntry)
    }
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::Invoke(_) | Op::Call { .. } | Op::Runtime(_) | Op::Leaf(_))
}

/// For what is assumed in order to move this access, or to move others across it.
fn trap_at(graph: &Graph, access: NodeId) -> Trap {
    let at = graph.position(access);
    Trap { reason: DeoptReason::HoistedGuard, method: graph.method_at(at), bci: at.bci }
}

/// The trap for making the check of a guard earlier, unless that has been tried and has failed.
pub(super) fn hoisted_trap(graph: &Graph, Trap { method, bci, .. }: Trap) -> Option<Trap> {
    let trap = Trap { reason: DeoptReason::HoistedGuard, method, bci };
    (!graph.host.has_failed(trap)).then_some(trap)
}
