//! Vectorization of innermost loops.
//!
//! A [`Kernel`](crate::compiler::ir::kernel::Kernel) makes as many rounds as it safely can, and the scalar loop goes on
//! from there. So the kernel needs no frame state: any round that would leave, throw or deoptimize is a scalar one.
//! It stands before the loop, or at the start of each scalar round if the loop has rare paths that it cannot take.
//!
//! Runs after [`hoist`](super::hoist), which makes the arrays invariant.

mod body;
mod masks;
mod reductions;
mod rounds;
mod steps;
#[cfg(test)]
mod tests;
mod translator;
mod values;

use body::Body;
use rounds::{Overlap, UNLIMITED};
use steps::Input;
use translator::Translation;

use super::{LoopView, is_hot_and_innermost, restructure_each};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, Mul};
use crate::compiler::ir::kernel::{Level, Step};
use crate::compiler::ir::{Access, Alias, BlockId, Builder, Comparison, Finding, Graph, Inputs, NodeId, Op, Stamp};

/// The error says why the loop stays scalar.
type Outcome<T> = Result<T, &'static str>;

/// With fewer rounds for each entry, setting up costs more than it saves.
const FEWEST_ROUNDS: f32 = 8.0;
/// A loop that moves elements along until a test stops it, as insertion does, mostly loads what its last run has stored.
/// A vector load must wait for those stores to reach the cache.
const FEWEST_TO_SHIFT: f32 = 64.0;
/// A kernel within the scalar loop runs if it can make this many.
const FEWEST_IN_LOOP: u32 = 3;
const TOO_SHORT: &str = "it makes too few rounds each time";
/// The kernel may be left and entered again on this share of the rounds.
const RARE_SHARE: f32 = 1.0 / 48.0;
/// How many rounds a kernel that no array bounds may make between polls.
const ROUNDS_PER_POLL: i64 = 1 << 16;
const LIKELY: f32 = 0.95;

struct Plan {
    body: Body,
    translation: Translation,
    overlaps: Vec<Overlap>,
}

pub fn run(graph: &mut Graph, level: Level) {
    restructure_each(graph, is_hot_and_innermost, |graph, view| {
        let is_done = |&(node, _): &(NodeId, _)| matches!(graph.op(node), Op::Vector { .. });
        if view.body.iter().any(is_done) {
            return false;
        }
        let (position, frequency) = (graph.position(view.begin), view.cfg[view.natural.header].frequency);
        match choose_plan(graph, view, level) {
            Ok(plan) => {
                graph.note(position, Finding::Vectorized { lanes: plan.translation.kernel.lanes });
                plan.carry_out(graph, view);
                return true;
            }
            Err(reason) if graph.findings.is_some() && has_primitive_arrays(graph, view) => {
                graph.note(position, Finding::NotVectorized { reason, frequency });
            }
            Err(_) => {}
        }
        false
    })
}

fn has_primitive_arrays(graph: &Graph, view: &LoopView) -> bool {
    view.body.iter().any(|&(node, _)| match graph.op(node) {
        Op::Load(access) | Op::Store(access) => matches!(access.alias, Alias::Array(kind) if kind != Kind::Reference),
        _ => false,
    })
}

fn choose_plan(graph: &mut Graph, view: &mut LoopView, level: Level) -> Outcome<Plan> {
    if view.natural.iterations - 1.0 < FEWEST_ROUNDS {
        return Err(TOO_SHORT);
    }
    Plan::new(graph, view, level, 0.0).or_else(|reason| {
        let (cfg, rare) = (view.cfg, RARE_SHARE * view.cfg[view.natural.header].frequency);
        let is_rare = |block: BlockId| cfg[block].frequency < rare;
        let ways_in = view.natural.blocks().filter(|&block| is_rare(block) && !is_rare(cfg[block].predecessors[0]));
        let interruptions: f32 = ways_in.map(|block| cfg[block].frequency).sum();
        if interruptions > 0.0 && interruptions + view.entry_frequency() / 2.0 < rare {
            Plan::new(graph, view, level, RARE_SHARE)
        } else {
            Err(reason)
        }
    })
}

/// Makes the stores of the kernel's last round, if it has made any, given the value of each phi after it.
fn store_fields(
    builder: &mut Builder,
    view: &mut LoopView,
    stores: &[NodeId],
    made: NodeId,
    after: impl Fn(NodeId) -> Option<NodeId>,
) {
    if stores.is_empty() {
        return;
    }
    let has_made_none = builder.compare_with(Comparison::Equal, made, 0);
    let [skipped, entered] =
        builder.branch(has_made_none, 1.0 - LIKELY).map(|way| way.expect("the count is not known"));
    builder.control = entered;
    for &store in stores {
        let mut inputs = Inputs::from(builder.inputs(store));
        inputs[3] = body::stored_variable(builder, view, store).and_then(&after).expect("the body has checked it");
        builder.effect(builder.op(store), &inputs);
    }
    builder.merge([builder.control, skipped]);
}

impl Plan {
    fn new(graph: &mut Graph, view: &mut LoopView, level: Level, least_share: f32) -> Outcome<Plan> {
        let body = Body::of(graph, view, least_share)?;
        let is_short = view.natural.iterations < FEWEST_TO_SHIFT;
        if is_short && !body.stops.is_empty() && body.shifts_an_array(graph) {
            return Err(TOO_SHORT);
        }
        let translation = translator::translate(graph, view, &body, level)?;
        let overlaps = Overlap::all(graph, &body, &translation.forwarded, translation.kernel.lanes)?;
        Ok(Plan { body, translation, overlaps })
    }

    fn must_poll(&self) -> bool {
        self.body.polls && self.body.streams().next().is_none()
    }

    fn carry_out(self, graph: &mut Graph, view: &mut LoopView) {
        if self.body.is_partial || self.must_poll() || self.overlaps.iter().any(Overlap::is_passing) {
            return self.put_in_loop(graph, view);
        }
        let (kernel, counted) = (&self.translation.kernel, view.counted(graph));
        let has_stop = kernel.steps.iter().any(|(step, _)| matches!(step, Step::Stop(_)));
        let is_complete =
            !has_stop && self.overlaps.is_empty() && matches!(&self.body.limits[..], [limit] if limit.is_exact(graph));
        let phis = view.phis(graph);
        let mut builder = Builder::before(graph, view.entry(graph));
        let values = self.build(&mut builder, view, &phis, 1);
        view.enter_with(builder, &values);
        match counted {
            Some(counted) if is_complete => graph.fold_split(counted.split, view.cfg[counted.exit].begin),
            Some(counted) if view.exits().count() == 1 => view.expect_rounds(graph, &counted, 1.0),
            _ => {}
        }
    }

    /// New phis carry the variables from round to round. The kernel starts from those, and the old ones give way to
    /// what it makes of them.
    fn put_in_loop(self, graph: &mut Graph, view: &mut LoopView) {
        let phis = view.phis(graph);
        let mut carried = Inputs::new();
        for &phi in &phis {
            carried.push(graph.add(Op::Phi, &Inputs::from(graph.inputs(phi)), graph.stamp(phi)));
            graph.set_input(phi, 1, carried[carried.len() - 1]);
        }
        let next = graph.next(view.begin);
        let mut builder = Builder::before(graph, next);
        let values = self.build(&mut builder, view, &phis, FEWEST_IN_LOOP);
        builder.continue_with(next);
        phis.into_iter().zip(values).for_each(|(phi, value)| graph.replace(phi, value));
    }

    /// Builds the kernel, to be run if it can make at least `fewest` rounds. Answers with the phis' values after it.
    fn build(self, builder: &mut Builder, view: &mut LoopView, phis: &[NodeId], fewest: u32) -> Inputs {
        let before: Inputs = phis.iter().map(|&phi| builder.input(phi, 1)).collect();
        let rounds = self.rounds(builder, view);
        let pays = !builder.compare_with(Comparison::Less, rounds, fewest.into());
        let [entered, skipped] = builder.branch(pays, LIKELY);
        let Some(entered) = entered else { return before };
        builder.control = entered;
        let after = self.run_kernel(builder, view, phis, rounds);
        let Some(skipped) = skipped else { return after };
        let merge = builder.merge([builder.control, skipped]);
        after.into_iter().zip(before).map(|(after, before)| builder.phi(merge, [after, before])).collect()
    }

    fn rounds(&self, graph: &mut Graph, view: &mut LoopView) -> NodeId {
        let mut limits: Inputs = self.body.limits.iter().map(|limit| limit.rounds(graph, view)).collect();
        if self.must_poll() || limits.is_empty() {
            limits.push(graph.integer(Kind::Long, if self.must_poll() { ROUNDS_PER_POLL } else { UNLIMITED }));
        }
        limits.sort_unstable();
        limits.dedup();
        let rounds = limits[1..].iter().fold(limits[0], |least, &limit| graph.value(Op::Min, &[least, limit]));
        let lanes = self.translation.kernel.lanes;
        self.overlaps.iter().fold(rounds, |rounds, overlap| overlap.restrict(graph, view, rounds, lanes))
    }

    fn run_kernel(self, builder: &mut Builder, view: &mut LoopView, phis: &[NodeId], rounds: NodeId) -> Inputs {
        let mut inputs = Inputs::from([rounds]);
        inputs.extend(self.translation.inputs.iter().map(|&input| self.input(builder, view, input)));
        builder.kernels.push(self.translation.kernel);
        let stores = self.body.elements.iter().any(|element| element.is_store);
        let op = Op::Vector { kernel: builder.kernels.len() as u32 - 1, stores };
        let made = builder.emit(op, &inputs, Stamp::of(Kind::Long));
        let reductions = &self.translation.reductions;
        let advance = |&phi: &NodeId| {
            let (first, graph) = (builder.input(phi, 1), &mut *builder.graph);
            if let Some(index) = reductions.iter().position(|reduction| reduction.phi == phi) {
                let kind = reductions[index].result_kind(graph);
                let result = graph.value(Op::VectorResult { index: index as u8, kind }, &[made]);
                return reductions[index].finish(graph, result);
            }
            view.stride(graph, phi).map_or(first, |stride| {
                let made = graph.convert(made, graph.kind(phi));
                let moved = graph.binary(Mul, made, stride);
                graph.binary(Add, first, moved)
            })
        };
        let after: Inputs = phis.iter().map(advance).collect();
        store_fields(builder, view, &self.body.field_stores, made, |phi| {
            phis.iter().position(|&other| other == phi).map(|place| after[place])
        });
        after
    }

    fn input(&self, builder: &mut Builder, view: &mut LoopView, input: Input) -> NodeId {
        match input {
            Input::Value(node) => view.first(builder, node),
            Input::Constant(constant) => builder.constant(constant),
            Input::Address(place) => {
                let element = &self.body.elements[place];
                let index = view.first(builder, element.index);
                let op = Op::Address(Access { marks_card: false, ..element.access });
                builder.emit(op, &[element.array, index], Stamp::of(Kind::Long))
            }
            Input::Loaded(place) => {
                let element = &self.body.elements[place];
                let (index, stamp) = (view.first(builder, element.index), builder.stamp(element.node));
                let anchor = builder.effect(Op::Anchor, &[]);
                builder.load(element.access, [element.array, index, anchor], stamp)
            }
        }
    }
}
