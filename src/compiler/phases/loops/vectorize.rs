//! Vectorization of counted loops over arrays.
//!
//! A vector loop is put before the scalar one, which is left with the rounds that do not fill a register. The body may
//! load and store consecutive elements, compute, branch without effects, and sum or otherwise reduce integers. Runs
//! after [`range_checks`](super::range_checks), and takes only loops that it has left without guards and polls.

use super::counted::Counted;
use super::lanes::Translator;
use super::{LoopView, restructure_each};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, And, Mul};
use crate::compiler::ir::{Access, Alias, Builder, Comparison, Finding, Graph, Inputs, NodeId, Op, Stamp};

/// With fewer rounds for each lane, setting up costs more than it saves.
const FEWEST_ROUNDS_PER_LANE: f32 = 2.0;

pub fn run(graph: &mut Graph) {
    restructure_each(graph, |graph, view| vectorize(graph, view).is_some())
}

fn vectorize(graph: &mut Graph, view: &mut LoopView) -> Option<()> {
    (view.is_hot() && view.is_innermost() && view.exits().count() == 1 && graph.inputs(view.begin).len() == 2)
        .then_some(())?;
    let counted = view.counted(graph).filter(|counted| graph.kind(counted.phi) == Kind::Int)?;
    let accesses = accesses(graph, view, &counted)?;
    let must_differ = possible_overlaps(graph, &accesses)?;
    let (phis, strides): (Inputs, Vec<_>) =
        view.phis(graph).into_iter().map(|phi| (phi, view.stride(graph, phi))).unzip();
    let reduced: Inputs =
        phis.iter().zip(&strides).filter(|(_, stride)| stride.is_none()).map(|(&phi, _)| phi).collect();

    // A kernel has one result, so each further reduction makes a pass of its own. Stores could not be made twice.
    let has_stores = accesses.iter().any(|&access| matches!(graph.op(access), Op::Store(_)));
    (if has_stores { reduced.len() <= 1 } else { !reduced.is_empty() }).then_some(())?;
    let targets = (0..reduced.len().max(1)).map(|index| reduced.get(index).copied());
    let mut passes =
        targets.map(|phi| Translator::translate(graph, view, &accesses, phi)).collect::<Option<Vec<_>>>()?;
    let lanes = passes.iter().map(|pass| pass.kernel.lanes).min()?;
    (passes.iter().all(|pass| pass.kernel.lanes == lanes)
        && view.natural.iterations >= FEWEST_ROUNDS_PER_LANE * lanes as f32)
        .then_some(())?;

    let count = vector_rounds(graph, &counted, lanes, &must_differ);
    let mut values = view.entry_values(graph);
    let mut builder = Builder::before(graph, view.entry(graph));
    for pass in &mut passes {
        pass.inputs[0] = count;
        for &(input, access) in &pass.addresses {
            let (Op::Load(at) | Op::Store(at)) = builder.op(access) else { unreachable!("only these have addresses") };
            let (base, index) = (builder.input(access, 0), builder.input(access, 1));
            let first = view.first(&mut builder, index);
            // If the loop is not entered the index may be negative, which an int must not be here.
            let first = builder.convert(first, Kind::Long);
            pass.inputs[input] =
                builder.emit(Op::Address(Access { marks_card: false, ..at }), &[base, first], Stamp::of(Kind::Long));
        }
        builder.kernels.push(std::mem::take(&mut pass.kernel));
        let op = Op::Vector { kernel: builder.kernels.len() as u32 - 1, stores: has_stores };
        let stamp = pass.reduces.map_or(Stamp::Void, |(phi, _)| Stamp::of(builder.kind(phi)));
        let partial = builder.emit(op, &pass.inputs, stamp);
        if let Some((phi, combine)) = pass.reduces {
            let value = &mut values[phis.iter().position(|&other| other == phi).expect("it is one of them")];
            *value = builder.value(combine, &[*value, partial]);
        }
    }
    for (value, stride) in values.iter_mut().zip(strides).filter_map(|(value, stride)| Some((value, stride?))) {
        let count = builder.graph.convert(count, builder.kind(stride));
        let moved = builder.binary(Mul, count, stride);
        *value = builder.binary(Add, *value, moved);
    }
    view.enter_with(builder, &values);
    graph.note(graph.position(counted.split), Finding::Vectorized { lanes });
    view.expect_rounds(graph, &counted, lanes as f32 / 2.0);
    Some(())
}

/// The loads and stores in order, if the loop has no other effects, and each is of consecutive array elements and
/// happens on every round.
fn accesses(graph: &mut Graph, view: &mut LoopView, counted: &Counted) -> Option<Inputs> {
    let mut accesses = Inputs::new();
    for (node, block) in view.body.clone() {
        match graph.op(node) {
            Op::LoopBegin | Op::Merge | Op::Begin(_) | Op::End | Op::If | Op::Anchor => {}
            Op::Load(access) | Op::Store(access) => {
                let is_plain =
                    matches!(access.alias, Alias::Array(kind) if kind != Kind::Reference) && !access.is_ordered;
                let is_regular = view.always_runs(block) && view.cfg.dominates(counted.stay, block);
                (is_plain && is_regular && u32::from(access.scale) == access.kind.size_shift()).then_some(())?;
                let step = view.step(graph, graph.input(node, 1).some()?)?;
                (graph.as_integer(step) == Some(1) && !view.varies(graph, graph.input(node, 0))).then_some(())?;
                accesses.push(node);
            }
            _ => return None,
        }
    }
    (!accesses.is_empty()).then_some(accesses)
}

/// The pairs of arrays that must be different objects, lest one round touch what another stores. `None` if one does.
fn possible_overlaps(graph: &Graph, accesses: &[NodeId]) -> Option<Vec<[NodeId; 2]>> {
    let place = |node| match graph.op(node) {
        Op::Load(access) | Op::Store(access) => (access.alias, access.offset, graph.input(node, 1)),
        _ => unreachable!("only these have addresses"),
    };
    let mut pairs = Vec::new();
    for &store in accesses.iter().filter(|&&access| matches!(graph.op(access), Op::Store(_))) {
        for &other in accesses.iter().filter(|&&other| place(other).0 == place(store).0 && place(other) != place(store))
        {
            let arrays = [store, other].map(|access| graph.unrefined(graph.input(access, 0)));
            pairs.push((arrays[0] != arrays[1]).then_some(arrays)?);
        }
    }
    Some(pairs)
}

/// How many of the scalar loop's rounds the vector loop takes over: a multiple of `lanes`, perhaps none.
fn vector_rounds(graph: &mut Graph, counted: &Counted, lanes: u32, must_differ: &[[NodeId; 2]]) -> NodeId {
    // The division rounds a small negative distance to zero, and one round is too few for any vector.
    let distance = counted.distance(graph);
    let later = counted.later_rounds(graph, distance);
    let (rounds, none) = (graph.binary_with(Add, later, 1), graph.integer(Kind::Long, 0));
    let rounds = graph.value(Op::Max, &[rounds, none]);
    let whole = graph.binary_with(And, rounds, -i64::from(lanes));
    must_differ.iter().fold(whole, |count, &[a, b]| {
        let overlap = graph.compare(Comparison::Equal, a, b);
        graph.select(overlap, none, count)
    })
}
