//! Keeps in a phi what one round stores and the next loads: a field that accumulates, or the neighbour in a table's
//! row. The stores stay, so memory is right wherever the loop leaves or deoptimizes.

use crate::classfile::Kind;
use crate::compiler::ir::{Access, Alias, BlockId, Builder, Comparison, Graph, NodeId, Op, Path, Stamp};
use crate::compiler::phases::loops::LoopView;
use crate::compiler::phases::loops::induction::distance;

/// Each takes a register for the whole loop.
const MOST_PHIS: usize = 8;
/// Of the rounds that must make a load for it to be worth that.
const LEAST_SHARE: f32 = 0.2;

/// The place that a load reads.
struct Cell {
    access: Access,
    base: NodeId,
    /// Absent for a field.
    index: NodeId,
    step: i64,
}

/// Something about the cell of this round, and about that of the next. They are one if the index does not move.
type Both<T> = [T; 2];

/// A load or a store of either.
struct Touch {
    node: NodeId,
    block: BlockId,
    cells: Both<bool>,
}

/// Answers whether it has changed the loop.
pub(super) fn carry_in_registers(graph: &mut Graph, view: &mut LoopView) -> bool {
    let killed: Vec<Alias> = view.body.iter().filter_map(|&(node, _)| graph.op(node).kills()).collect();
    if killed.is_empty() || killed.contains(&Alias::Any) {
        return false;
    }
    let (often, mut has_carried) = (LEAST_SHARE * view.cfg[view.natural.header].frequency, false);
    for (node, block) in view.body.clone() {
        if let Op::Load(access) = graph.op(node)
            && killed.contains(&access.alias)
            && view.cfg[block].frequency >= often
            && graph.phis(view.begin).count() < MOST_PHIS
            && let Some(cell) = Cell::of(graph, view, node, access)
            && let Some(touches) = cell.touches(graph, view)
            && cell.is_passed_on(graph, view, &touches)
        {
            cell.carry(graph, view, &touches);
            has_carried = true;
        }
    }
    view.body.retain(|&(node, _)| graph.is_alive(node));
    has_carried
}

impl Cell {
    fn of(graph: &mut Graph, view: &mut LoopView, load: NodeId, access: Access) -> Option<Cell> {
        let [base, index, anchor] = [0, 1, 2].map(|input| graph.input(load, input));
        (access.kind != Kind::Reference && !view.varies(graph, base)).then_some(())?;
        let step = match access.alias {
            Alias::Field(_) if index == NodeId::NONE && !view.varies(graph, anchor) => 0,
            Alias::Array(_) if access == Access::element(access.kind) && graph.object_stamp(base).is_non_null => {
                let step = view.step(graph, index.some().filter(|&index| graph.kind(index) == Kind::Int)?)?;
                graph.as_integer(step)?
            }
            _ => return None,
        };
        Some(Cell { access, base, index, step })
    }

    /// `None` if some store may or may not write one of the cells.
    fn touches(&self, graph: &Graph, view: &LoopView) -> Option<Vec<Touch>> {
        let mut touches = Vec::new();
        for &(node, block) in &view.body {
            let (Op::Load(access) | Op::Store(access)) = graph.op(node) else { continue };
            if access.alias != self.access.alias && graph.op(node).kills() != Some(self.access.alias) {
                continue;
            }
            let (base, index) = (graph.unrefined(graph.input(node, 0)), graph.input(node, 1));
            let ahead = match (self.index.some(), index.some()) {
                _ if access != self.access => None,
                (Some(own), Some(other)) if graph.kind(other) == Kind::Int => distance(graph, other, own),
                (own, other) => (own == other).then_some(0),
            };
            match ahead.map(|ahead| [ahead == 0, ahead == self.step]) {
                Some([false, false]) => {}
                Some(cells) if base == graph.unrefined(self.base) => touches.push(Touch { node, block, cells }),
                _ if graph.op(node) == Op::Load(access)
                    || graph.are_distinct_objects(base, graph.unrefined(self.base)) => {}
                _ => return None,
            }
        }
        Some(touches)
    }

    /// Whether rounds store into the next one's cell, and each knows by its end what that holds.
    fn is_passed_on(&self, graph: &Graph, view: &LoopView, touches: &[Touch]) -> bool {
        let (cfg, header) = (view.cfg, view.natural.header);
        let of_next = || touches.iter().filter(|touch| touch.cells[1]);
        let mut knowing = Vec::new();
        for block in view.natural.blocks() {
            let inherits = if block == header {
                self.step == 0
            } else {
                cfg[block].predecessors.iter().all(|way| knowing.contains(way))
            };
            knowing.extend((inherits || of_next().any(|touch| touch.block == block)).then_some(block));
        }
        of_next().any(|touch| matches!(graph.op(touch.node), Op::Store(_)))
            && cfg[header].predecessors[1..].iter().all(|way| knowing.contains(way))
    }

    fn carry(&self, graph: &mut Graph, view: &mut LoopView, touches: &[Touch]) {
        let (cfg, header, kind) = (view.cfg, view.natural.header, self.access.kind);
        let first = self.load_before_loop(graph, view);
        let phi = graph.add(Op::Phi, &[view.begin, first], Stamp::of(kind));
        view.variance.insert(phi, true);
        let (mut at_ends, place) = (Vec::<Both<NodeId>>::new(), |block: &BlockId| block.index() - header.index());
        for block in view.natural.blocks() {
            let (begin, ways) = (cfg[block].begin, &cfg[block].predecessors);
            let mut merge = |cell: usize| {
                Builder { graph, control: begin }.phi(begin, ways.iter().map(|way| at_ends[place(way)][cell]))
            };
            let mut contents = match ways.len() {
                _ if block == header => [phi, if self.step == 0 { phi } else { NodeId::NONE }],
                1 => at_ends[place(&ways[0])],
                _ if self.step == 0 => [merge(0); 2],
                _ => [merge(0), merge(1)],
            };
            view.variance.extend(graph.phis(begin).map(|phi| (phi, true)));
            for &Touch { node, cells, .. } in touches.iter().filter(|touch| touch.block == block) {
                let value = match (graph.op(node), contents[usize::from(cells[1])].some()) {
                    (Op::Store(_), _) => graph.narrow(graph.input(node, 3), kind),
                    (_, None) => node,
                    (_, Some(known)) => {
                        graph.remove_fixed(node, known);
                        known
                    }
                };
                contents = [0, 1].map(|cell| if cells[cell] { value } else { contents[cell] });
            }
            at_ends.push(contents);
        }
        cfg[header].predecessors[1..].iter().for_each(|way| graph.push_input(phi, at_ends[place(way)][1]));
    }

    /// An element outside its array gets any value, since no round can then come to load it.
    fn load_before_loop(&self, graph: &mut Graph, view: &mut LoopView) -> NodeId {
        const LIKELY: f32 = 0.99;
        let (entry, index, kind) = (view.entry(graph), view.first(graph, self.index), self.access.kind);
        let exists = match index.some() {
            Some(index) => {
                let length = graph.value(Op::ArrayLength, &[self.base]);
                graph.compare(Comparison::Below, index, length)
            }
            None => graph.truth(true),
        };
        let state = view.entry_state(graph);
        let zero = graph.integer(Kind::Int, 0);
        let any = graph.convert(zero, kind.on_stack());
        let mut builder = Builder::before(graph, entry);
        let [inside, outside] = builder.branch(exists, LIKELY);
        let mut paths = Vec::from_iter(outside.map(|control| Path { control, value: any }));
        if let Some(control) = inside {
            builder.control = control;
            let anchor = builder.effect(Op::Anchor, &[]);
            let value = builder.load(self.access, [self.base, index, anchor], Stamp::of(kind));
            paths.push(builder.path(value));
        }
        let value = builder.join(&paths).expect("a branch has some way");
        // Guards can still be moved out of the loop.
        if let Some(state) = state {
            builder.effect(Op::LoopEntry, &[state]);
        }
        builder.continue_with(entry);
        value
    }
}
