//! Global code motion: a block and a place in it for each floating node (Click, 1995).
//!
//! A node may go anywhere in the dominator tree from the block of its latest input down to the common dominator of its
//! uses. It goes where that is least often run, and among equals as late as possible. Loads of memory that can change
//! are fixed, so there are no anti-dependences to mind.

use super::ir::{BlockId, Cfg, Graph, NodeId, NodeTable, Op};

#[derive(Clone, Debug)]
pub struct Schedule {
    pub cfg: Cfg,
    /// By [`BlockId::index`].
    pub blocks: Vec<ScheduledBlock>,
}

#[derive(Clone, Debug, Default)]
pub struct ScheduledBlock {
    pub phis: Vec<NodeId>,
    /// In order of execution, from the node that begins the block to the one that ends it. The parameters that are
    /// used directly follow the start. Phis, constants, conditions and states are not listed.
    pub nodes: Vec<NodeId>,
}

impl Schedule {
    pub fn phis(&self, block: BlockId) -> &[NodeId] {
        &self.blocks[block.index()].phis
    }

    pub fn nodes(&self, block: BlockId) -> &[NodeId] {
        &self.blocks[block.index()].nodes
    }
}

impl Schedule {
    pub fn new(graph: &Graph) -> Schedule {
        let cfg = Cfg::new(graph);
        let placement = Placement::new(graph, &cfg);
        let blocks = order(graph, &cfg, &placement);
        Schedule { cfg, blocks }
    }

    /// Removes pis and anchors, which have done their work once every node has its place.
    pub fn drop_anchors(&mut self, graph: &mut Graph) {
        for block in &mut self.blocks {
            for &node in &block.nodes {
                match graph.op(node) {
                    Op::Pi(_) => graph.replace(node, graph.input(node, 0)),
                    Op::Anchor => graph.remove_fixed(node, NodeId::NONE),
                    _ => {}
                }
            }
            block.nodes.retain(|&node| graph.is_alive(node));
        }
    }
}

/// Whether a node is evaluated by each of its users, and so is in no block's list.
fn is_part_of_users(op: Op) -> bool {
    op.is_condition() || op.is_state()
}

/// Whether an input floats, and needs a place.
fn needs_place(graph: &Graph, node: NodeId) -> bool {
    node != NodeId::NONE && graph.floats(node) && graph.as_constant(node).is_none()
}

/// Visits in postorder the floating nodes that `root` needs. Inputs that `enter` declines are left out, with theirs.
fn visit_inputs(
    graph: &Graph,
    root: NodeId,
    stack: &mut Vec<(NodeId, usize)>,
    mut enter: impl FnMut(NodeId) -> bool,
    mut leave: impl FnMut(NodeId),
) {
    stack.push((root, 0));
    while let Some((node, next)) = stack.last_mut() {
        let inputs = graph.inputs(*node);
        match inputs[*next..].iter().position(|&input| needs_place(graph, input) && enter(input)) {
            Some(skipped) => {
                *next += skipped + 1;
                let input = inputs[*next - 1];
                stack.push((input, 0));
            }
            None => {
                let node = *node;
                stack.pop();
                if node != root {
                    leave(node);
                }
            }
        }
    }
}

struct Placement {
    /// The floating nodes in use, each after its inputs.
    floating: Vec<NodeId>,
    /// For a fixed node or a phi, the first block in which its value is there.
    blocks: NodeTable<BlockId>,
    /// A node whose inputs do not all dominate its uses.
    misplaced: Option<NodeId>,
}

impl Placement {
    fn new(graph: &Graph, cfg: &Cfg) -> Placement {
        let mut blocks = NodeTable::new(graph, BlockId::ENTRY);
        let mut is_seen = NodeTable::new(graph, false);
        let (mut floating, mut pinned, mut stack) = (Vec::new(), Vec::new(), Vec::new());
        for block in cfg.block_ids() {
            for node in cfg.fixed_nodes(graph, block).chain(graph.phis(cfg[block].begin)) {
                let is_call_with_catch = graph.op(node).has_state() && graph.successors(node).len() == 2;
                blocks[node] = if is_call_with_catch { cfg[block].successors[0] } else { block };
                pinned.push((node, block));
                let enter = |input| !std::mem::replace(&mut is_seen[input], true);
                visit_inputs(graph, node, &mut stack, enter, |input| floating.push(input));
            }
        }
        // The blocks of a node's inputs all dominate it, so the one with the highest number is the latest.
        for &node in &floating {
            blocks[node] = graph.inputs(node).iter().map(|&input| blocks[input]).max().unwrap_or(BlockId::ENTRY);
        }

        let mut latest = NodeTable::new(graph, None::<BlockId>);
        let use_in = |latest: &mut NodeTable<Option<BlockId>>, input: NodeId, block| {
            if input != NodeId::NONE {
                latest[input] = Some(latest[input].map_or(block, |other| cfg.common_dominator(other, block)));
            }
        };
        for &(node, block) in pinned.iter().filter(|&&(node, _)| !graph.op(node).is_merge()) {
            let inputs = graph.inputs(node);
            if graph.op(node) == Op::Phi {
                inputs[1..]
                    .iter()
                    .zip(&cfg[block].predecessors)
                    .for_each(|(&value, &from)| use_in(&mut latest, value, from));
            } else {
                inputs.iter().for_each(|&input| use_in(&mut latest, input, block));
            }
        }
        for &node in floating.iter().rev() {
            let (early, late) = (blocks[node], latest[node].expect("only nodes in use were found"));
            blocks[node] = match graph.op(node) {
                Op::Parameter(_) => BlockId::ENTRY,
                op if is_part_of_users(op) => late,
                _ => coldest(cfg, early, late),
            };
            graph.inputs(node).iter().for_each(|&input| use_in(&mut latest, input, blocks[node]));
        }
        let is_misplaced = |node: NodeId| latest[node].is_some_and(|late| !cfg.dominates(blocks[node], late));
        let misplaced = pinned.iter().map(|&(node, _)| node).find(|&node| is_misplaced(node));
        Placement { floating, blocks, misplaced }
    }
}

/// The block that runs least often among `late` and its dominators up to `early`.
fn coldest(cfg: &Cfg, early: BlockId, late: BlockId) -> BlockId {
    // Keeps rounding errors from moving a node up for nothing.
    const CLEARLY_LESS: f32 = 0.95;
    let (mut best, mut block) = (late, late);
    // Above a block that is in no loop, nothing runs less often.
    while block > early && cfg[block].loop_depth > 0 {
        block = cfg[block].dominator;
        if cfg[block].frequency < cfg[best].frequency * CLEARLY_LESS && cfg[block].loop_depth < cfg[best].loop_depth {
            best = block;
        }
    }
    best
}

/// Puts each floating node just before the first node of its block that needs it, or else before the block's end.
fn order(graph: &Graph, cfg: &Cfg, placement: &Placement) -> Vec<ScheduledBlock> {
    let mut members = placement.floating.clone();
    members.sort_by_key(|&node| placement.blocks[node]);
    let mut members = members.as_slice();
    let mut is_listed = NodeTable::new(graph, false);
    let mut stack = Vec::new();
    let schedule_block = |block: BlockId| {
        let own = members.split_off(..members.partition_point(|&node| placement.blocks[node] == block));
        let (own, begin) = (own.unwrap_or_default(), cfg[block].begin);
        let mut nodes = vec![begin];
        if block == BlockId::ENTRY {
            nodes.extend(own.iter().filter(|&&node| matches!(graph.op(node), Op::Parameter(_))));
            nodes.sort_unstable();
            nodes.iter().for_each(|&node| is_listed[node] = true);
        }
        for fixed in cfg.fixed_nodes(graph, block).skip(1) {
            let mut enter = |node| placement.blocks[node] == block && !std::mem::replace(&mut is_listed[node], true);
            if fixed == cfg[block].end {
                nodes.extend(own.iter().filter(|&&node| enter(node)));
            } else {
                visit_inputs(graph, fixed, &mut stack, enter, |node| nodes.push(node));
            }
            nodes.push(fixed);
        }
        nodes.retain(|&node| !is_part_of_users(graph.op(node)));
        ScheduledBlock { phis: graph.phis(begin).collect(), nodes }
    };
    cfg.block_ids().map(schedule_block).collect()
}

/// For the verifier: that every value can be computed before each of its uses.
pub(super) fn check_dominance(graph: &Graph, cfg: &Cfg) -> Result<(), String> {
    let placement = Placement::new(graph, cfg);
    if let Some(node) = placement.misplaced {
        return Err(format!("{node} ({:?}) does not dominate its uses", graph.op(node)));
    }
    let mut is_defined = NodeTable::new(graph, false);
    for node in order(graph, cfg, &placement).into_iter().flat_map(|block| block.nodes) {
        is_defined[node] = true;
        let mut pending = if node == NodeId::START { Vec::new() } else { graph.inputs(node).to_vec() };
        while let Some(input) = pending.pop() {
            match input.some().filter(|_| !is_defined[input] && !graph.op(node).is_merge()).map(|input| graph.op(input))
            {
                None | Some(Op::Constant(_) | Op::Phi) => {}
                Some(op) if is_part_of_users(op) => {
                    is_defined[input] = true;
                    pending.extend_from_slice(graph.inputs(input));
                }
                Some(op) => {
                    return Err(format!("{node} ({:?}) comes before its input {input} ({op:?})", graph.op(node)));
                }
            }
        }
    }
    Ok(())
}
