//! Which tracked objects are still needed at each merge. One that is not must not be materialized just because it
//! escaped on some way there.

use rustc_hash::FxHashSet;

use super::objects::ObjectId;
use crate::compiler::ir::{BlockId, Cfg, Graph, Inputs, NodeId, NodeTable, Op};

pub struct Liveness {
    /// The blocks at whose start a node that stands for the object is yet to be used.
    live_in: FxHashSet<(ObjectId, BlockId)>,
    /// The place of each fixed node and phi in the order of the visit.
    order: NodeTable<u32>,
    /// The phis that each block had before the analysis.
    phis: Vec<Inputs>,
    first_new: usize,
    /// For each node and each block, the number of the last search that reached it.
    reached_nodes: NodeTable<u32>,
    reached_blocks: Vec<u32>,
    searches: u32,
}

impl Liveness {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Liveness {
        let phis: Vec<Inputs> = cfg.blocks.iter().map(|block| graph.phis(block.begin).collect()).collect();
        let mut order = NodeTable::new(graph, 0);
        let visited =
            cfg.block_ids().flat_map(|block| phis[block.index()].iter().copied().chain(cfg.fixed_nodes(graph, block)));
        visited.zip(1..).for_each(|(node, place)| order[node] = place);
        Liveness {
            live_in: FxHashSet::default(),
            order,
            phis,
            first_new: graph.id_limit(),
            reached_nodes: NodeTable::new(graph, 0),
            reached_blocks: vec![0; cfg.blocks.len()],
            searches: 0,
        }
    }

    pub fn phis(&self, block: BlockId) -> Inputs {
        self.phis[block.index()].clone()
    }

    /// Whether the node was there before the analysis.
    pub fn is_original(&self, node: NodeId) -> bool {
        node.index() < self.first_new
    }

    pub fn is_live_in(&self, object: ObjectId, block: BlockId) -> bool {
        self.live_in.contains(&(object, block))
    }

    /// Whether `node` is visited after `other`, or `None` if it floats.
    pub fn comes_after(&self, graph: &Graph, node: NodeId, other: NodeId) -> Option<bool> {
        let has_place = self.order[node] != 0 || matches!(graph.op(node), Op::Constant(_) | Op::Parameter(_));
        has_place.then(|| self.order[node] > self.order[other])
    }

    /// Notes that a fixed node or a phi stands for the object.
    pub fn add_alias(&mut self, graph: &Graph, cfg: &Cfg, object: ObjectId, alias: NodeId) {
        self.searches += 1;
        let place = |node| cfg.block_of(if graph.op(node) == Op::Phi { graph.input(node, 0) } else { node });
        let (home, mut blocks) = (place(alias), Vec::new());
        let mut nodes = vec![alias];
        while let Some(node) = nodes.pop() {
            for &user in graph.uses(node).iter().filter(|user| user.index() < self.first_new) {
                match (graph.op(user), place(user)) {
                    (Op::Phi, Some(merge)) => {
                        let ways = graph.inputs(user)[1..].iter().zip(&cfg[merge].predecessors);
                        blocks.extend(ways.filter(|&(&value, _)| value == node).map(|(_, &block)| block));
                    }
                    (_, Some(block)) => blocks.push(block),
                    // A comparison needs the object where its other operand is defined.
                    (Op::Compare(_), _) => {
                        let operands = graph.inputs(user).iter().map(|&operand| graph.unrefined(operand));
                        blocks.extend(
                            operands.filter(|&operand| self.order[operand] > self.order[alias]).filter_map(place),
                        );
                    }
                    (op, _) if op.is_state() || matches!(op, Op::Pi(_)) => {
                        let is_new = std::mem::replace(&mut self.reached_nodes[user], self.searches) != self.searches;
                        nodes.extend(is_new.then_some(user));
                    }
                    _ => {}
                }
            }
        }
        while let Some(block) = blocks.pop() {
            if Some(block) != home
                && std::mem::replace(&mut self.reached_blocks[block.index()], self.searches) != self.searches
            {
                if cfg[block].predecessors.len() > 1 {
                    self.live_in.insert((object, block));
                }
                blocks.extend_from_slice(&cfg[block].predecessors);
            }
        }
    }
}
