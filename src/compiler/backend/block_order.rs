//! The order of blocks in memory, after Pettis and Hansen, "Profile Guided Code Positioning" (1990).
//!
//! Edges, the most frequent first, join blocks into chains that fall through. Among equals an unconditional jump goes
//! first, which turns a loop so that its test is at the bottom.

use petgraph::unionfind::UnionFind;

use super::lir::Function;

/// A chain that runs this much less often than its loop, or than the method, goes after all others.
const COLD: f32 = 0.02;
const JUMP_BONUS: f32 = 1.05;

pub struct BlockOrder {
    /// The blocks to emit.
    pub blocks: Vec<usize>,
    /// By block: where a jump to it goes, which is past any empty blocks.
    pub targets: Vec<usize>,
}

/// `is_empty` says of a block that it only jumps. `exits` lists the successors to which it could fall through.
pub fn arrange<'f>(
    function: &Function,
    is_empty: impl Fn(usize) -> bool,
    exits: impl Fn(usize) -> &'f [usize],
) -> BlockOrder {
    let count = function.blocks.len();
    let mut targets: Vec<usize> = (0..count).collect();
    // Loop headers stay, so that an endless empty loop has something to jump to.
    for block in (1..count).rev().filter(|&block| is_empty(block) && !function.is_loop_header(block)) {
        targets[block] = targets[function.blocks[block].successors[0]];
    }
    let kept = (0..count).filter(|&block| targets[block] == block);

    let mut edges = Vec::new();
    for from in kept.clone() {
        let weight = |to: usize| match exits(from) {
            [_] => function.blocks[from].frequency * JUMP_BONUS,
            _ => function.blocks[to].frequency,
        };
        edges.extend(exits(from).iter().map(|&to| (weight(to), from, targets[to])));
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (mut next, mut is_head) = (vec![None; count], vec![true; count]);
    let mut chains = UnionFind::new(count);
    for (_, from, to) in edges {
        if next[from].is_none() && is_head[to] && chains.union(from, to) {
            (next[from], is_head[to]) = (Some(to), false);
        }
    }

    let chain = |head: usize| std::iter::successors(Some(head), |&block| next[block]);
    let is_cold = |block: usize| {
        let block = &function.blocks[block];
        block.frequency < COLD * block.loop_header.map_or(1.0, |header| function.blocks[header].frequency)
    };
    let mut heads: Vec<usize> = kept.filter(|&block| is_head[block]).collect();
    heads.sort_by_cached_key(|&head| (chain(head).all(is_cold), chain(head).min()));
    BlockOrder { blocks: heads.into_iter().flat_map(chain).collect(), targets }
}
