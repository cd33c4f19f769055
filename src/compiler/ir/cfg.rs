//! The blocks of the control flow, with dominators, loops and frequencies. It is a snapshot: edits do not update it.

use std::ops::{Index, Range};

use smallvec::SmallVec;

use super::{Graph, NodeId, NodeTable, Op};

/// Blocks are numbered in a reverse postorder in which each loop is contiguous, its header first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

/// A loop has a lower number than the loops within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(pub u32);

#[derive(Clone, Debug)]
pub struct Block {
    pub begin: NodeId,
    pub end: NodeId,
    /// In the order of a merge's ends, and so of its phis' values.
    pub predecessors: SmallVec<BlockId, 4>,
    /// In the order of the last node's successors.
    pub successors: SmallVec<BlockId, 4>,
    /// The immediate dominator. The first block has itself.
    pub dominator: BlockId,
    /// The innermost loop.
    pub in_loop: Option<LoopId>,
    pub loop_depth: u32,
    /// How often the block runs for each entry of the code.
    pub frequency: f32,
    /// The numbers, in a preorder of the dominator tree, of this block and all that it dominates.
    dominated: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: BlockId,
    /// The block after the last one, in the numbering.
    pub limit: BlockId,
    pub parent: Option<LoopId>,
    /// How often the header runs for each entry of the loop.
    pub iterations: f32,
}

#[derive(Clone, Debug)]
pub struct Cfg {
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    block_of: NodeTable<BlockId>,
}

/// Taken for a loop that the profile never saw end.
const MOST_ITERATIONS: f32 = 10_000.0;
const NO_BLOCK: BlockId = BlockId(u32::MAX);

impl BlockId {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        (self.header..self.limit).contains(&block)
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (self.header.0..self.limit.0).map(BlockId)
    }
}

impl Index<BlockId> for Cfg {
    type Output = Block;

    fn index(&self, block: BlockId) -> &Block {
        &self.blocks[block.index()]
    }
}

impl Index<LoopId> for Cfg {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.0 as usize]
    }
}

impl Cfg {
    pub fn new(graph: &Graph) -> Cfg {
        let mut cfg = Cfg { blocks: Vec::new(), loops: Vec::new(), block_of: NodeTable::new(graph, NO_BLOCK) };
        cfg.find_blocks(graph);
        cfg.connect(graph);
        if cfg.blocks.iter().any(|block| graph.op(block.begin) == Op::LoopBegin) {
            cfg.find_loops(graph);
        }
        cfg.find_dominators();
        cfg.find_frequencies(graph);
        cfg
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// The block of a fixed node, if it was reachable when the snapshot was made.
    pub fn block_of(&self, node: NodeId) -> Option<BlockId> {
        Some(self.block_of[node]).filter(|&block| block != NO_BLOCK)
    }

    /// The fixed nodes of a block in order, from its `begin` to its `end`.
    pub fn fixed_nodes(&self, graph: &Graph, block: BlockId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(self[block].begin), |&node| (!graph.ends_block(node)).then(|| graph.next(node)))
    }

    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self[dominator].dominated.contains(&self[block].dominated.start)
    }

    pub fn common_dominator(&self, mut a: BlockId, b: BlockId) -> BlockId {
        while !self.dominates(a, b) {
            a = self[a].dominator;
        }
        a
    }

    /// The blocks in a preorder of the dominator tree, which is also a reverse postorder.
    pub fn dominator_order(&self) -> Vec<BlockId> {
        let mut order = vec![BlockId::ENTRY; self.blocks.len()];
        self.block_ids().for_each(|block| order[self[block].dominated.start as usize] = block);
        order
    }

    /// Lists each block once all its forward predecessors are listed.
    fn find_blocks(&mut self, graph: &Graph) {
        let mut arrivals = NodeTable::new(graph, 0u32);
        let mut ready = vec![NodeId::START];
        while let Some(begin) = ready.pop() {
            let id = BlockId(self.blocks.len() as u32);
            let mut end = begin;
            self.block_of[end] = id;
            while !graph.ends_block(end) {
                end = graph.next(end);
                self.block_of[end] = id;
            }
            for &successor in graph.successors(end).iter().rev() {
                arrivals[successor] += 1;
                let needed = if graph.op(successor) == Op::Merge { graph.inputs(successor).len() } else { 1 };
                if arrivals[successor] as usize == needed {
                    ready.push(successor);
                }
            }
            self.blocks.push(Block {
                begin,
                end,
                predecessors: SmallVec::new(),
                successors: SmallVec::new(),
                dominator: BlockId::ENTRY,
                in_loop: None,
                loop_depth: 0,
                frequency: 1.0,
                dominated: 0..1,
            });
        }
    }

    fn connect(&mut self, graph: &Graph) {
        for block in &mut self.blocks {
            let split = graph.predecessor(block.begin).some();
            let before = if graph.op(block.begin).is_merge() { graph.inputs(block.begin) } else { split.as_slice() };
            block.predecessors = before.iter().map(|&node| self.block_of[node]).collect();
            block.successors = graph.successors(block.end).iter().map(|&node| self.block_of[node]).collect();
        }
    }

    /// Finds the members of each loop, and numbers the blocks again so that they are together.
    fn find_loops(&mut self, graph: &Graph) {
        let is_header = |block: &Block| graph.op(block.begin) == Op::LoopBegin;
        // The header of the innermost loop around each block. For a header that is the next loop out.
        let mut owner = vec![NO_BLOCK; self.blocks.len()];
        let mut pending = Vec::new();
        for header in self.block_ids().rev().filter(|&block| is_header(&self[block])) {
            pending.extend_from_slice(&self[header].predecessors[1..]);
            while let Some(block) = pending.pop() {
                if block != header && owner[block.index()] == NO_BLOCK {
                    owner[block.index()] = header;
                    pending.extend_from_slice(&self[block].predecessors);
                } else if block != header && owner[block.index()] != header {
                    pending.push(owner[block.index()]);
                }
            }
        }
        let mut sizes = vec![1; self.blocks.len()];
        for block in self.block_ids().rev().filter(|block| owner[block.index()] != NO_BLOCK) {
            sizes[owner[block.index()].index()] += sizes[block.index()];
        }
        // Each block takes the next free numbers of its owner, and hands out all but the first to its own members.
        let (mut numbers, mut free, mut free_outside) = (Vec::new(), Vec::<u32>::new(), 0);
        for (index, owner) in owner.iter().enumerate() {
            let next = free.get_mut(owner.index()).unwrap_or(&mut free_outside);
            let number = std::mem::replace(next, *next + sizes[index]);
            numbers.push(BlockId(number));
            free.push(number + 1);
            let outer = self.blocks.get(owner.index()).map_or((None, 0), |owner| (owner.in_loop, owner.loop_depth));
            let block = &mut self.blocks[index];
            (block.in_loop, block.loop_depth) = outer;
            if is_header(block) {
                (block.in_loop, block.loop_depth) = (Some(LoopId(self.loops.len() as u32)), outer.1 + 1);
                let limit = BlockId(number + sizes[index]);
                self.loops.push(Loop { header: BlockId(number), limit, parent: outer.0, iterations: 1.0 });
            }
        }
        for node in graph.ids_since(0) {
            self.block_of[node] = numbers.get(self.block_of[node].index()).copied().unwrap_or(NO_BLOCK);
        }
        self.blocks.sort_by_cached_key(|block| self.block_of[block.begin]);
        self.connect(graph);
    }

    /// In a reducible graph, one pass in reverse postorder is enough (Cooper, Harvey and Kennedy).
    fn find_dominators(&mut self) {
        for block in self.block_ids().skip(1) {
            let forward = self[block].predecessors.iter().copied().filter(|&other| other < block);
            let dominator = forward.reduce(|mut a, mut b| {
                while a != b {
                    (a, b) = (self[a.max(b)].dominator, a.min(b));
                }
                a
            });
            self.blocks[block.index()].dominator = dominator.expect("only the first block has no predecessor");
        }
        let mut sizes = vec![1; self.blocks.len()];
        for block in self.block_ids().skip(1).rev() {
            sizes[self[block].dominator.index()] += sizes[block.index()];
        }
        let mut free = vec![1; self.blocks.len()];
        self.blocks[0].dominated = 0..sizes[0];
        for (index, block) in self.blocks.iter_mut().enumerate().skip(1) {
            let number = free[block.dominator.index()];
            free[block.dominator.index()] += sizes[index];
            free[index] = number + 1;
            block.dominated = number..number + sizes[index];
        }
    }

    /// From the inside out, finds how likely each loop is to repeat (Wu and Larus).
    fn find_frequencies(&mut self, graph: &Graph) {
        for index in (0..self.loops.len()).rev() {
            let Loop { header, limit, .. } = self.loops[index];
            self.propagate_frequencies(graph, header, limit);
            let repeats: f32 = self[header].predecessors[1..].iter().map(|&block| self[block].frequency).sum();
            self.loops[index].iterations = 1.0 / (1.0 - repeats).max(1.0 / MOST_ITERATIONS);
        }
        self.propagate_frequencies(graph, BlockId::ENTRY, BlockId(self.blocks.len() as u32));
    }

    fn propagate_frequencies(&mut self, graph: &Graph, first: BlockId, limit: BlockId) {
        self.blocks[first.index()].frequency = 1.0;
        for index in first.index() + 1..limit.index() {
            let block = &self.blocks[index];
            let entry = self[block.predecessors[0]].frequency;
            let frequency = match (graph.op(block.begin), block.in_loop) {
                (Op::LoopBegin, Some(id)) => entry * self[id].iterations,
                (Op::Merge, _) => block.predecessors.iter().map(|&other| self[other].frequency).sum(),
                _ => entry * graph.probability(block.begin),
            };
            self.blocks[index].frequency = frequency.clamp(1e-20, 1e20);
        }
    }
}
