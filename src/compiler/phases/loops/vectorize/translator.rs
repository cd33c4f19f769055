//! Translates a loop's body into a [`Kernel`]: all that its rounds compute, then the stop, then the effects.

use rustc_hash::FxHashMap;

use super::Outcome;
use super::body::{Body, Element};
use super::reductions::{Form, Reduction};
use super::steps::{Input, Mask, Steps, lanes_of};
use crate::classfile::Kind;
use crate::compiler::ir::kernel::{Elements, Kernel, Level, Step, Vector};
use crate::compiler::ir::{BlockId, Graph, NodeId, Op};
use crate::compiler::phases::loops::LoopView;

const MOST_STEPS: usize = 160;
/// Each address and each result takes a general register.
const MOST_GENERAL_REGISTERS: usize = 9;
const FEWEST_LANES: u32 = 4;
/// A loop is aligned first if it makes this many passes.
const ALIGNED_PASSES: f32 = 32.0;
const RARE_STORE_SHARE: f32 = 0.2;

pub(super) struct Translation {
    pub kernel: Kernel,
    pub inputs: Vec<Input>,
    /// In the order of the kernel's results.
    pub reductions: Vec<Reduction>,
    /// The loads that were given a value that the same round has stored.
    pub forwarded: Vec<NodeId>,
}

pub(super) struct Translator<'a, 'c, 'h> {
    pub graph: &'a mut Graph<'h>,
    pub view: &'a mut LoopView<'c>,
    pub body: &'a Body,
    pub steps: Steps,
    pub values: FxHashMap<(NodeId, Kind), Vector>,
    pub reached: FxHashMap<BlockId, Mask>,
    loaded: FxHashMap<NodeId, Vector>,
    forwarded: Vec<NodeId>,
    stop: Mask,
}

pub(super) fn translate(graph: &mut Graph, view: &mut LoopView, body: &Body, level: Level) -> Outcome<Translation> {
    let (steps, values, reached, loaded) = (Steps::new(level), <_>::default(), <_>::default(), <_>::default());
    Translator { graph, view, body, steps, values, reached, loaded, forwarded: Vec::new(), stop: Mask::NONE }.run()
}

impl Translator<'_, '_, '_> {
    fn run(mut self) -> Outcome<Translation> {
        let mut reductions = Vec::new();
        for phi in self.view.phis(self.graph) {
            if self.view.stride(self.graph, phi).is_none() && !self.is_steady(phi) {
                reductions.push(self.reduction(phi)?);
            }
        }
        // Counts are results as the loop goes, and the others only after it.
        reductions.sort_by_key(|reduction| !matches!(reduction.form, Form::Count(_)));
        for &(block, test) in &self.body.stops {
            let (reaches, fails) = (self.reaches(block)?, self.holds(!test)?);
            let stops = self.steps.and(reaches, fails);
            self.stop_in(stops);
        }
        let stores: Vec<_> = self.body.elements.iter().filter(|element| element.is_store).collect();
        let runs: Vec<_> = stores.chunk_by(|a, b| a.is_same_as(b, self.graph)).collect();
        let stores = runs.into_iter().map(|run| self.store(run)).collect::<Outcome<Vec<_>>>()?;
        let stop = (self.stop != Mask::NONE).then(|| self.steps.materialize(self.stop, None));
        let stop = stop.map(|mask| (Step::Stop(mask), self.steps.kind(mask)));
        let update = |reduction: &Reduction| match reduction.form {
            Form::Count(mask) => (Step::Count(mask), self.steps.kind(mask)),
            Form::Accumulated { accumulator, next, is_scaled } => {
                (Step::Update { accumulator, value: next, is_total: is_scaled }, self.steps.kind(accumulator))
            }
        };
        let effects: Vec<_> = stop.into_iter().chain(stores).chain(reductions.iter().map(update)).collect();
        if effects.is_empty() {
            return Err("it computes nothing");
        }
        self.steps.list.extend(effects);
        self.finish(reductions)
    }

    fn finish(mut self, reductions: Vec<Reduction>) -> Outcome<Translation> {
        let (level, lanes, epilogue) = (self.steps.level, self.lane_count()?, self.steps.list.len());
        for reduction in &reductions {
            let Form::Accumulated { accumulator: mut total, .. } = reduction.form else { continue };
            let kind = self.steps.kind(total);
            for half in (0..lanes.ilog2()).rev() {
                let upper = self.steps.push(Step::UpperHalf(total, 1 << half << kind.size_shift()), kind);
                total = self.steps.binary(reduction.op, kind, total, upper);
            }
            self.steps.push(Step::Extract(total), kind);
        }
        let Steps { list: steps, inputs, .. } = self.steps;
        // An access that straddles two cache lines costs double, and a store more than a load.
        let is_long = self.view.natural.iterations >= ALIGNED_PASSES * lanes as f32;
        let accesses = (0..steps.len()).filter(|&step| is_long && steps[step].0.elements().is_some());
        let aligned = accesses.max_by_key(|&step| (steps[step].1.size_shift(), steps[step].0.is_effect()));
        let descends = self.body.descends;
        let mut kernel = Kernel { level, lanes, descends, aligned, steps, epilogue, registers: Vec::new() };
        let addresses = inputs.iter().filter(|input| matches!(input, Input::Address(_))).count();
        let has_room = addresses + reductions.len() <= MOST_GENERAL_REGISTERS;
        kernel.allocate_registers().filter(|()| has_room).ok_or("it needs too many registers")?;
        Ok(Translation { kernel, inputs, reductions, forwarded: self.forwarded })
    }

    /// As many as a register holds of the widest kind, or fewer if the loop is seldom that long.
    fn lane_count(&self) -> Outcome<u32> {
        let (level, rounds) = (self.steps.level, self.view.natural.iterations - 1.0);
        let widest = self.steps.list.iter().map(|(_, kind)| kind.size_shift()).max().unwrap_or(0);
        let fewest = FEWEST_LANES.max(16 >> widest);
        let most = (2.0 * rounds).max(fewest as f32);
        let halves = std::iter::successors(Some(level.bytes() >> widest), |lanes| Some(lanes / 2));
        halves.take_while(|&lanes| lanes >= fewest).find(|&lanes| lanes as f32 <= most).ok_or(super::TOO_SHORT)
    }

    pub(super) fn check_size(&self) -> Outcome<()> {
        if self.steps.list.len() <= MOST_STEPS { Ok(()) } else { Err("it is too large") }
    }

    /// Leaves the rounds in these lanes to the scalar loop.
    pub(super) fn stop_in(&mut self, mask: Mask) {
        self.stop = self.steps.or(self.stop, mask);
    }

    pub(super) fn is_header_phi(&self, node: NodeId) -> bool {
        self.graph.op(node) == Op::Phi && self.graph.input(node, 0) == self.view.begin
    }

    /// What a phi of the header is on the next round.
    pub(super) fn next_value(&self, phi: NodeId) -> NodeId {
        self.ways(phi)[0].1
    }

    /// Whether it is a variable that only the blocks outside the kernel change.
    pub(super) fn is_steady(&mut self, node: NodeId) -> bool {
        self.is_header_phi(node) && self.is_always(self.next_value(node), node, &mut Vec::new())
    }

    fn is_always(&mut self, node: NodeId, phi: NodeId, seen: &mut Vec<NodeId>) -> bool {
        if node == phi || seen.contains(&node) {
            return true;
        }
        seen.push(node);
        let is_choice =
            self.graph.op(node) == Op::Phi && self.view.varies(self.graph, node) && !self.is_header_phi(node);
        is_choice && self.ways(node).into_iter().all(|(_, value)| self.is_always(value, phi, seen))
    }

    /// Neighbouring elements share an address.
    fn elements(&mut self, element: &Element) -> Elements {
        let near = |(place, other): (usize, &Element)| {
            Some((
                place,
                element.distance_from(other, self.graph).filter(|_| element.is_in_array_of(other, self.graph))?,
            ))
        };
        let (place, distance) = self.body.elements.iter().enumerate().find_map(near).expect("it is near itself");
        let offset = (distance as i32 + i32::from(self.body.descends)) << element.access.scale;
        Elements { input: self.steps.input(Input::Address(place)), offset }
    }

    pub(super) fn load(&mut self, node: NodeId, kind: Kind) -> Outcome<Vector> {
        let elements = &self.body.elements;
        let place = elements.iter().position(|element| element.node == node).expect("the body covers its inputs");
        let (element, own) = (&elements[place], elements[place].access.kind);
        if element.step == 0 {
            return Ok(self.steps.broadcast(Input::Loaded(place), kind));
        }
        let vector = match self.loaded.get(&node) {
            Some(&vector) => vector,
            None => self.load_or_forward(place)?,
        };
        self.loaded.insert(node, vector);
        Ok(self.steps.resize(vector, kind, !matches!(own, Kind::Char | Kind::Boolean)))
    }

    /// The kernel's loads come before its stores, so what the round has stored by then is taken from the stores.
    fn load_or_forward(&mut self, place: usize) -> Outcome<Vector> {
        let (element, earlier) = (&self.body.elements[place], &self.body.elements[..place]);
        let kind = lanes_of(element.access.kind);
        let stores: Vec<_> =
            earlier.iter().filter(|other| other.is_store && other.is_same_as(element, self.graph)).collect();
        let certain = stores.iter().rposition(|store| self.view.cfg.dominates(store.block, element.block));
        let mut vector = match certain {
            Some(store) => self.value(self.graph.input(stores[store].node, 3), kind)?,
            None => {
                let elements = self.elements(element);
                self.steps.push(Step::Load(elements), kind)
            }
        };
        for store in &stores[certain.map_or(0, |store| store + 1)..] {
            let (stored, mask) = (self.value(self.graph.input(store.node, 3), kind)?, self.reaches(store.block)?);
            vector = self.steps.blend(mask, stored, vector);
        }
        self.forwarded.extend((!stores.is_empty()).then_some(element.node));
        Ok(vector)
    }

    /// Consecutive stores of one element become one, which needs no mask if each round makes some of them.
    fn store(&mut self, stores: &[&Element]) -> Outcome<(Step, Kind)> {
        let (cfg, kind) = (self.view.cfg, lanes_of(stores[0].access.kind));
        let (mut value, mut mask) = (self.value(self.graph.input(stores[0].node, 3), kind)?, Mask::NONE);
        for store in &stores[1..] {
            let (stored, reaches) = (self.value(self.graph.input(store.node, 3), kind)?, self.reaches(store.block)?);
            value = self.steps.blend(reaches, stored, value);
        }
        let blocks: Vec<_> = stores.iter().map(|store| store.block).collect();
        if !self.body.can_avoid(cfg, &blocks) {
            return Ok((Step::Store { to: self.elements(stores[0]), value, mask: None, is_rare: false }, kind));
        }
        for &block in &blocks {
            let reaches = self.reaches(block)?;
            mask = self.steps.or(mask, reaches);
        }
        let frequency: f32 = blocks.iter().map(|&block| cfg[block].frequency).sum();
        let is_rare = frequency < RARE_STORE_SHARE * cfg[self.view.natural.header].frequency;
        let mask = Some(self.steps.materialize(mask, Some(kind)));
        Ok((Step::Store { to: self.elements(stores[0]), value, mask, is_rare }, kind))
    }
}
