//! The shape of a loop, as a kernel sees it: the blocks that it covers, their array accesses, and the ways out.
//!
//! Every way out is treated alike, be it the loop's test, a `break`, a guard or a branch to a rare block. The kernel
//! ends before the first round that would take it, and leaves that round to the scalar loop.

use super::Outcome;
use super::rounds::Limit;
use crate::classfile::Kind;
use crate::compiler::abi::ARRAY_BASE_OFFSET;
use crate::compiler::ir::{Access, Alias, BlockId, Cfg, Graph, NodeId, Op, Test};
use crate::compiler::phases::loops::induction::distance;
use crate::compiler::phases::loops::{LoopView, is_call};

/// A load or a store of an array element.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub node: NodeId,
    pub block: BlockId,
    pub access: Access,
    pub array: NodeId,
    pub index: NodeId,
    /// How the index changes on each round: 1, -1, or 0 for a load that is made once before the kernel.
    pub step: i64,
    pub is_store: bool,
}

#[derive(Default)]
pub(super) struct Body {
    /// In order, from the header to the one block that leads back to it.
    pub blocks: Vec<BlockId>,
    /// Whether some blocks of the loop are left out.
    pub is_partial: bool,
    pub elements: Vec<Element>,
    /// The stores that each round makes to one and the same field. Only the last of a kernel's rounds needs to.
    pub field_stores: Vec<NodeId>,
    /// The tests whose first failure can be computed before the loop.
    pub limits: Vec<Limit>,
    /// The other tests that a round must pass, if it reaches their block.
    pub stops: Vec<(BlockId, Test)>,
    pub polls: bool,
    pub descends: bool,
}

impl Body {
    /// Covers the blocks that run on at least this share of the rounds.
    pub fn of(graph: &mut Graph, view: &mut LoopView, least_share: f32) -> Outcome<Body> {
        let (cfg, header) = (view.cfg, view.natural.header);
        let mut blocks = vec![header];
        for block in view.natural.blocks().skip(1) {
            let is_reached = cfg[block].predecessors.iter().any(|way| blocks.contains(way));
            blocks.extend((is_reached && cfg[block].frequency >= least_share * cfg[header].frequency).then_some(block));
        }
        let is_partial = blocks.len() < view.natural.blocks().count();
        let mut body = Body { blocks, is_partial, ..Body::default() };
        // A call comes first among the reasons, as it keeps loads in the loop too.
        if view.body.iter().any(|&(node, block)| is_call(graph.op(node)) && body.covers(block)) {
            return Err("it has a call");
        }
        for index in 0..view.body.len() {
            let (node, block) = view.body[index];
            if body.covers(block) {
                body.add(graph, view, node, block)?;
            }
        }
        if cfg[header].predecessors.iter().filter(|&&way| body.covers(way)).count() != 1 {
            return Err("it has several ways back to its start");
        }
        body.descends = body.elements.iter().any(|element| element.step < 0);
        if body.descends && body.elements.iter().any(|element| element.step > 0) {
            return Err("it goes up one array and down another");
        }
        body.keep_within_arrays(graph, view)?;
        Ok(body)
    }

    pub fn covers(&self, block: BlockId) -> bool {
        self.blocks.contains(&block)
    }

    pub fn is_on_every_round(&self, view: &LoopView, block: BlockId) -> bool {
        self.blocks.last().is_some_and(|&latch| view.cfg.dominates(block, latch))
    }

    /// Whether a round may pass none of these blocks.
    pub fn can_avoid(&self, cfg: &Cfg, avoided: &[BlockId]) -> bool {
        let mut reached = Vec::new();
        for &block in self.blocks.iter().filter(|block| !avoided.contains(block)) {
            if block == self.blocks[0] || cfg[block].predecessors.iter().any(|way| reached.contains(way)) {
                reached.push(block);
            }
        }
        reached.last() == self.blocks.last()
    }

    /// The elements that differ from round to round.
    pub fn streams(&self) -> impl Iterator<Item = &Element> + Clone {
        self.elements.iter().filter(|element| element.step != 0)
    }

    /// Whether it stores into an array beside where it loads from it.
    pub fn shifts_an_array(&self, graph: &Graph) -> bool {
        self.streams().filter(|element| element.is_store).any(|store| {
            self.streams().any(|other| other.is_in_array_of(store, graph) && !other.is_same_as(store, graph))
        })
    }

    fn add(&mut self, graph: &mut Graph, view: &mut LoopView, node: NodeId, block: BlockId) -> Outcome<()> {
        match graph.op(node) {
            Op::LoopBegin | Op::Merge | Op::Begin(_) | Op::Anchor => {}
            Op::Poll => self.polls = true,
            Op::End if graph.next(node) == view.begin || self.covers(view.cfg[block].successors[0]) => {}
            Op::Guard { expected, .. } => self.add_test(graph, view, block, Test::that(graph.input(node, 0), expected)),
            Op::If => match [0, 1].map(|way| self.covers(view.cfg[block].successors[way])) {
                [true, true] => {}
                [false, false] => return Err("most of its rounds take one rare path or another"),
                [stays_if, _] => self.add_test(graph, view, block, Test::that(graph.input(node, 0), stays_if)),
            },
            Op::Store(_) if self.is_on_every_round(view, block) && stored_variable(graph, view, node).is_some() => {
                self.field_stores.push(node)
            }
            Op::Load(access) | Op::Store(access) => self.elements.push(element(graph, view, node, block, access)?),
            Op::Switch(_) => return Err("it has a switch"),
            _ if graph.makes_object(node) => return Err("it allocates"),
            _ => return Err("it has an effect other than storing array elements"),
        }
        Ok(())
    }

    fn add_test(&mut self, graph: &mut Graph, view: &mut LoopView, block: BlockId, test: Test) {
        match Limit::of(graph, view, test) {
            Some(limit) => self.limits.push(limit),
            None => self.stops.push((block, test)),
        }
    }

    /// A kernel touches elements that the scalar loop may not: under a condition, and beyond the round that stops.
    fn keep_within_arrays(&mut self, graph: &mut Graph, view: &LoopView) -> Outcome<()> {
        for element in &self.elements {
            if !self.stops.is_empty() || !self.is_on_every_round(view, element.block) {
                if !graph.object_stamp(element.array).is_non_null {
                    return Err("an array may be null");
                }
                self.limits.push(Limit::within_array(graph, element));
            }
        }
        Ok(())
    }
}

/// The phi whose next value a store puts in an invariant field.
pub(super) fn stored_variable(graph: &Graph, view: &mut LoopView, store: NodeId) -> Option<NodeId> {
    let (Op::Store(access), &[base, index, anchor, value]) = (graph.op(store), graph.inputs(store)) else {
        return None;
    };
    let is_field = matches!(access.alias, Alias::Field(_)) && !access.is_ordered && graph.is_integer(value);
    (is_field && [base, index, anchor].into_iter().all(|input| !view.varies(graph, input))).then_some(())?;
    graph.phis(view.begin).find(|&phi| graph.inputs(phi)[2..].iter().all(|&next| next == value))
}

fn element(graph: &mut Graph, view: &mut LoopView, node: NodeId, block: BlockId, access: Access) -> Outcome<Element> {
    let (array, index, is_store) = (graph.input(node, 0), graph.input(node, 1), graph.op(node) != Op::Load(access));
    let is_element = matches!(access.alias, Alias::Array(_))
        && (u32::from(access.scale), access.offset) == (access.kind.size_shift(), ARRAY_BASE_OFFSET)
        && index != NodeId::NONE
        && graph.kind(index) == Kind::Int;
    if !is_element || access.is_ordered {
        return Err("it reads or writes a field or raw memory on each round");
    }
    if view.varies(graph, array) {
        return Err("an array may be another one on each round");
    }
    if is_store && access.kind == Kind::Reference && !graph.object_stamp(graph.input(node, 3)).is_null {
        return Err("it stores references");
    }
    match view.step(graph, index).and_then(|step| graph.as_integer(step)) {
        Some(step @ -1..=1) if step != 0 || !is_store => {
            Ok(Element { node, block, access, array, index, step, is_store })
        }
        _ => Err("an index does not move by one on each round"),
    }
}

impl Element {
    /// How much greater the index is than the other's, if that is a constant.
    pub fn distance_from(&self, other: &Element, graph: &Graph) -> Option<i64> {
        distance(graph, self.index, other.index)
    }

    /// Whether both are known to see the same array, with elements of the same size.
    pub fn is_in_array_of(&self, other: &Element, graph: &Graph) -> bool {
        graph.unrefined(self.array) == graph.unrefined(other.array) && self.access.scale == other.access.scale
    }

    pub fn is_same_as(&self, other: &Element, graph: &Graph) -> bool {
        self.is_in_array_of(other, graph) && self.distance_from(other, graph) == Some(0)
    }
}
