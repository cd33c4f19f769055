//! A method's bytecode as basic blocks in reverse postorder, with its loops and the liveness of its locals.

mod irreducible;
mod liveness;

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::classfile::arithmetic::BinaryOp;
use crate::classfile::bytecode::{self, Bci, Instruction};
use crate::compiler::host::MethodInfo;

#[derive(Clone, Copy, Debug)]
pub struct Decoded {
    pub bci: Bci,
    pub next: Bci,
    pub instruction: Instruction<'static>,
    /// Whether the local that the instruction names is never read again.
    pub ends_local: bool,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    bci: Bci,
    block: usize,
    is_exceptional: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Indices in [`BlockMap::instructions`]. The same handlers cover all of them.
    pub instructions: Range<usize>,
    pub live_locals: FixedBitSet,
    /// For a loop header, the locals that the loop assigns.
    pub loop_locals: Option<FixedBitSet>,
    /// In ascending order of `bci`.
    edges: SmallVec<Edge, 2>,
    /// The headers of the loops around the block, innermost first.
    loops: SmallVec<usize, 2>,
}

#[derive(Clone, Debug)]
pub struct BlockMap {
    pub instructions: Vec<Decoded>,
    pub blocks: Vec<Block>,
}

/// Why the parser cannot take a method.
pub type Obstacle = &'static str;

// These keep the time and the memory for any method small, and lie far beyond what compilers write.
const MOST_SLOTS: usize = 1 << 14;
/// Each instruction may copy the frame, and look at each handler.
const MOST_WORK: usize = 1 << 23;
const MOST_NESTED_LOOPS: usize = 64;
const MOST_BLOCKS: usize = 1 << 16;
/// Of an analysis or a transformation that repeats until it is done.
const MOST_PASSES: usize = 200;
const TOO_TANGLED: Obstacle = "its loops are too deep or too tangled";

impl Block {
    /// The block that a jump from this one to `bci` enters.
    pub fn successor(&self, bci: Bci) -> usize {
        self.edges[self.edges.partition_point(|edge| edge.bci < bci)].block
    }
}

impl BlockMap {
    pub fn new(method: &MethodInfo) -> Result<BlockMap, Obstacle> {
        let mut map = BlockMap { instructions: decode(method.code)?, blocks: Vec::new() };
        let slots = usize::from(method.max_locals) + usize::from(method.max_stack);
        if slots > MOST_SLOTS || map.instructions.len() * (slots + method.handlers.len()) > MOST_WORK {
            return Err("it has too many locals or handlers for its length");
        }
        map.split(method);
        map.find_liveness(method)?;
        map.structure(method)?;
        Ok(map)
    }

    /// The blocks for code that is entered at a loop header.
    ///
    /// That is a second way into each loop around it. So the rest of the current iteration of each, from the inside
    /// out, is a copy of its blocks, whose back edges enter the loop in the ordinary way.
    pub fn entered_at(&self, method: &MethodInfo, bci: Bci) -> Result<BlockMap, Obstacle> {
        let entry = self.blocks.iter().position(|block| self.instructions[block.instructions.start].bci == bci);
        let entry = entry.ok_or("the OSR entry does not begin a block")?;
        let around: Vec<usize> = self.blocks[entry].loops.iter().rev().copied().filter(|&at| at != entry).collect();
        // A copy is a block and the number of those loops whose first iteration is still running.
        let mut copies = vec![(entry, around.len())];
        let mut numbers = FxHashMap::from_iter([(copies[0], 0)]);
        let mut blocks = Vec::new();
        while let Some(&(original, running)) = copies.get(blocks.len()) {
            if copies.len() > MOST_BLOCKS {
                return Err(TOO_TANGLED);
            }
            let mut block = self.blocks[original].clone();
            for edge in &mut block.edges {
                let stays_in =
                    |header: &&usize| **header != edge.block && self.blocks[edge.block].loops.contains(header);
                let copy = (edge.block, around[..running].iter().take_while(stays_in).count());
                edge.block = *numbers.entry(copy).or_insert_with(|| {
                    copies.push(copy);
                    copies.len() - 1
                });
            }
            blocks.push(Block { loop_locals: None, loops: SmallVec::new(), ..block });
        }
        let mut map = BlockMap { instructions: self.instructions.clone(), blocks };
        map.structure(method)?;
        Ok(map)
    }

    /// The bytes of code that can be reached. `is_open` is asked of a block's last instruction, and whether the edge
    /// goes on to the next.
    pub fn reachable_size(&self, with_handlers: bool, is_open: impl Fn(Bci, bool) -> bool) -> usize {
        let (mut reached, mut size) = (FixedBitSet::with_capacity(self.blocks.len()), 0);
        reached.insert(0);
        for (index, block) in self.blocks.iter().enumerate() {
            if let (true, [first, .., last] | [first @ last]) = (reached[index], self.code_of(block)) {
                size += usize::from(last.next - first.bci);
                let is_taken = |edge: &&Edge| match edge.is_exceptional {
                    true => with_handlers,
                    false => is_open(last.bci, edge.bci == last.next),
                };
                reached.extend(block.edges.iter().filter(is_taken).map(|edge| edge.block));
            }
        }
        size
    }

    fn code_of(&self, block: &Block) -> &[Decoded] {
        &self.instructions[block.instructions.clone()]
    }

    fn split(&mut self, method: &MethodInfo) {
        let mut starts: SmallVec<Bci, 16> = SmallVec::from([0]);
        starts.extend(method.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.handler]));
        for decoded in &self.instructions {
            decoded.instruction.for_each_target(|target| starts.push(target));
            if !decoded.instruction.falls_through() || matches!(decoded.instruction, Instruction::If { .. }) {
                starts.push(decoded.next);
            }
        }
        starts.retain(|&start| usize::from(start) < method.code.len());
        starts.sort_unstable();
        starts.dedup();

        let mut first = 0;
        for index in 0..starts.len() {
            let rest = &self.instructions[first..];
            let code =
                &rest[..starts.get(index + 1).map_or(rest.len(), |&end| rest.partition_point(|at| at.bci < end))];
            let mut edges = SmallVec::<Edge, 2>::new();
            let mut add = |bci, is_exceptional| {
                edges.push(Edge { bci, block: starts.partition_point(|&start| start < bci), is_exceptional });
            };
            let last = code[code.len() - 1];
            last.instruction.for_each_target(|target| add(target, false));
            // Dead code may run off the end.
            if last.instruction.falls_through() && index + 1 < starts.len() {
                add(last.next, false);
            }
            if !method.handlers.is_empty() && code.iter().any(|at| can_throw(at.instruction)) {
                for handler in method.handlers.iter().filter(|handler| handler.covers(last.bci)) {
                    add(handler.handler, true);
                    if handler.catch_type == 0 {
                        break;
                    }
                }
            }
            edges.sort_unstable_by_key(|edge| (edge.bci, !edge.is_exceptional));
            edges.dedup_by_key(|edge| edge.bci);
            self.blocks.push(Block { instructions: first..first + code.len(), edges, ..Block::default() });
            first += code.len();
        }
    }

    /// Orders the blocks and finds the loops, each of which then has one entry.
    fn structure(&mut self, method: &MethodInfo) -> Result<(), Obstacle> {
        let mut budget = irreducible::budget(self.instructions.len());
        for _ in 0..MOST_PASSES {
            let irreducible = if self.order() { self.find_loops(method.max_locals.into())? } else { None };
            let Some(header) = irreducible else { return Ok(()) };
            self.remove_side_entries(header, &mut budget)?;
        }
        Err(TOO_TANGLED)
    }

    /// Puts the blocks that the first one reaches in reverse postorder. Answers whether there is a loop.
    fn order(&mut self) -> bool {
        if self.blocks[0].edges.is_empty() {
            self.blocks.truncate(1);
            return false;
        }
        let mut numbers = vec![None; self.blocks.len()];
        let mut postorder = Vec::with_capacity(self.blocks.len());
        let mut stack = vec![(0, self.blocks[0].edges.iter())];
        numbers[0] = Some(0);
        while let Some((block, edges)) = stack.last_mut() {
            match edges.rfind(|edge| numbers[edge.block].is_none()) {
                Some(edge) => {
                    numbers[edge.block] = Some(0);
                    stack.push((edge.block, self.blocks[edge.block].edges.iter()));
                }
                None => {
                    numbers[*block] = Some(postorder.len());
                    postorder.push(*block);
                    stack.pop();
                }
            }
        }
        self.blocks = postorder.iter().rev().map(|&block| std::mem::take(&mut self.blocks[block])).collect();
        let mut has_loop = false;
        for (index, block) in self.blocks.iter_mut().enumerate() {
            for edge in &mut block.edges {
                edge.block = postorder.len() - 1 - numbers[edge.block].expect("a successor was reached");
                has_loop |= edge.block <= index;
            }
        }
        has_loop
    }

    fn predecessors(&self) -> Vec<SmallVec<usize, 2>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block.edges.iter().for_each(|edge| predecessors[edge.block].push(index));
        }
        predecessors
    }

    /// Stops at an innermost loop that has another entry, and answers with its header.
    fn find_loops(&mut self, locals: usize) -> Result<Option<usize>, Obstacle> {
        let predecessors = self.predecessors();
        for header in (0..self.blocks.len()).rev() {
            let mut pending: Vec<usize> = predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            if pending.is_empty() {
                continue;
            }
            let mut assigned = FixedBitSet::with_capacity(locals);
            pending.push(header);
            while let Some(member) = pending.pop() {
                if member < header {
                    return Ok(Some(header));
                }
                if self.blocks[member].loops.last() != Some(&header) {
                    if self.blocks[member].loops.len() == MOST_NESTED_LOOPS {
                        return Err(TOO_TANGLED);
                    }
                    self.blocks[member].loops.push(header);
                    assigned.extend(self.code_of(&self.blocks[member]).iter().filter_map(|at| match at.instruction {
                        Instruction::Store(_, local) | Instruction::Increment(local, _) => Some(usize::from(local)),
                        _ => None,
                    }));
                    pending.extend(predecessors[member].iter().filter(|_| member != header));
                }
            }
            self.blocks[header].loop_locals = Some(assigned);
        }
        Ok(None)
    }
}

fn decode(code: &'static [u8]) -> Result<Vec<Decoded>, Obstacle> {
    let mut instructions = Vec::with_capacity(code.len() * 2 / 3 + 1);
    let mut bci = 0;
    while usize::from(bci) < code.len() {
        let (instruction, next) = bytecode::decode(code, bci).ok_or("the bytecode is malformed")?;
        if matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)) {
            return Err("subroutines (jsr and ret) are not supported");
        }
        instructions.push(Decoded { bci, next, instruction, ends_local: false });
        bci = next;
    }
    if instructions.is_empty() { Err("there is no bytecode") } else { Ok(instructions) }
}

/// `monitorexit` cannot, where locks are balanced. That matters because javac's handler for it covers itself.
fn can_throw(instruction: Instruction) -> bool {
    use Instruction::*;
    matches!(instruction, Binary(BinaryOp::Div | BinaryOp::Rem, _) | ArrayLoad(_) | ArrayStore(_) | ArrayLength)
        || matches!(instruction, GetStatic(_) | PutStatic(_) | GetField(_) | PutField(_) | Invoke(..) | Throw)
        || matches!(instruction, New(_) | NewPrimitiveArray(_) | NewReferenceArray(_) | NewMultiArray { .. })
        || matches!(instruction, LoadConstant { .. } | CheckCast(_) | InstanceOf(_) | MonitorEnter)
}
