use super::*;
use crate::compiler::backend::assembler::{RAX, RDX};
use crate::compiler::backend::lir::{Block, Hint, Instruction, Operand, Register, RegisterSet, Role, Safepoint, Value};
use crate::compiler::host::Constant;

const TYPES: [Type; 6] = [Type::Int, Type::Long, Type::Float, Type::Double, Type::Reference, Type::WideReference];

/// Builds structured control flow, whose dominators and loops are known as it is made.
struct Builder {
    function: Function,
}

impl Builder {
    fn new() -> Builder {
        Builder {
            function: Function { blocks: vec![Block { frequency: 1.0, ..Block::default() }], ..Function::default() },
        }
    }

    fn current(&self) -> usize {
        self.function.blocks.len() - 1
    }

    fn operand(&mut self, value: Value, role: Role, needs_register: bool, hint: Hint) {
        self.function.operands.push(Operand { value, role, needs_register, hint });
    }

    fn end_instruction(&mut self, clobbers: RegisterSet, safepoint: Safepoint) {
        let start = self.function.instructions.last().map_or(0, |last| last.operands.end);
        self.function.instructions.push(Instruction {
            operands: start..self.function.operands.len(),
            clobbers,
            safepoint,
        });
    }

    /// An instruction like `add`.
    fn compute(&mut self, inputs: &[Value]) -> Value {
        inputs.iter().for_each(|&input| self.operand(input, Role::Use, true, Hint::Tied));
        let result = self.function.new_value(Type::Int, None);
        self.operand(result, Role::Def, true, Hint::None);
        self.end_instruction(RegisterSet::EMPTY, Safepoint::None);
        result
    }

    fn call(&mut self) {
        self.end_instruction(RegisterSet::ALL, Safepoint::Resumes);
    }

    fn end_block(&mut self, arguments: Vec<Value>) -> usize {
        self.end_instruction(RegisterSet::EMPTY, Safepoint::None);
        let block = self.function.blocks.last_mut().unwrap();
        block.instructions.end = self.function.instructions.len();
        block.arguments = arguments;
        self.current()
    }

    fn link(&mut self, from: usize, to: usize) {
        self.function.blocks[from].successors.push(to);
        self.function.blocks[to].predecessors.push(from);
    }

    fn start_block(&mut self, predecessors: &[usize], dominator: usize, frequency: f32, phis: &[Type]) -> Vec<Value> {
        let phis: Vec<_> = phis.iter().map(|&ty| self.function.new_value(ty, None)).collect();
        let (start, loop_header) = (self.function.instructions.len(), self.function.blocks[dominator].loop_header);
        let block = Block {
            instructions: start..start,
            phis: phis.clone(),
            frequency,
            dominator,
            loop_header,
            ..Block::default()
        };
        self.function.blocks.push(block);
        predecessors.iter().for_each(|&predecessor| self.link(predecessor, self.current()));
        phis
    }

    /// Each arm answers with its inputs to the merge's phis.
    fn branch(
        &mut self,
        shares: &[f32],
        phis: &[Type],
        mut arm: impl FnMut(&mut Self, usize) -> Vec<Value>,
    ) -> Vec<Value> {
        let fork = self.end_block(Vec::new());
        let frequency = self.function.blocks[fork].frequency;
        let mut ends = Vec::new();
        for (index, share) in shares.iter().enumerate() {
            self.start_block(&[fork], fork, frequency * share, &[]);
            let arguments = arm(self, index);
            ends.push(self.end_block(arguments));
        }
        self.start_block(&ends, fork, frequency, phis)
    }

    /// A loop that is left after its body, which answers with the next values of the phis.
    fn repeat(&mut self, initial: Vec<Value>, body: impl FnOnce(&mut Self, Vec<Value>) -> Vec<Value>) {
        let types: Vec<_> = initial.iter().map(|&value| self.function[value].ty).collect();
        let preheader = self.end_block(initial);
        let Block { frequency, loop_header: outer, .. } = self.function.blocks[preheader];
        let phis = self.start_block(&[preheader], preheader, frequency * 100.0, &types);
        let header = self.current();
        self.function.blocks[header].loop_header = Some(header);
        let next = body(self, phis);
        let test = self.end_block(Vec::new());
        self.start_block(&[test], test, frequency * 99.0, &[]);
        let latch = self.end_block(next);
        self.link(latch, header);
        self.start_block(&[test], test, frequency, &[]);
        self.function.blocks[latch + 1].loop_header = outer;
    }

    fn finish(mut self) -> (Function, Allocation) {
        self.end_block(Vec::new());
        let allocation = allocate(&self.function);
        (self.function, allocation)
    }
}

struct Generator {
    random: fastrand::Rng,
    /// The values that dominate the current point. There is always one of each type.
    scope: Vec<Value>,
    call_share: f32,
}

impl Generator {
    fn pick(&mut self, builder: &Builder, ty: Type) -> Value {
        let fitting: Vec<_> = self.scope.iter().copied().filter(|&value| builder.function[value].ty == ty).collect();
        self.random.choice(fitting).unwrap()
    }

    fn types(&mut self, most: usize) -> Vec<Type> {
        (0..self.random.usize(..=most)).map(|_| self.random.choice(TYPES).unwrap()).collect()
    }

    fn hint(&mut self, ty: Type) -> Hint {
        let register = self.random.choice(ty.registers().iter().collect::<Vec<Register>>()).unwrap();
        self.random.choice([Hint::None, Hint::None, Hint::Tied, Hint::Register(register)]).unwrap()
    }

    fn instruction(&mut self, builder: &mut Builder) {
        let is_call = self.random.f32() < self.call_share;
        let clobbers = match self.random.u8(..16) {
            _ if is_call => RegisterSet::ALL,
            0 => RegisterSet::CALLER_SAVED,
            1 => RegisterSet::of(&[RAX, RDX]),
            _ => RegisterSet::EMPTY,
        };
        let safepoints = [Safepoint::None, Safepoint::None, Safepoint::Resumes, Safepoint::Exits];
        let safepoint = if is_call { Safepoint::Resumes } else { self.random.choice(safepoints).unwrap() };
        let has_room = clobbers.len() <= 2;
        for ty in self.types(if has_room { 4 } else { 20 }) {
            let role = if has_room && self.random.bool() { Role::Keep } else { Role::Use };
            let value = self.pick(builder, ty);
            builder.operand(value, role, has_room && self.random.u8(..4) > 0, self.hint(ty));
        }
        if safepoint != Safepoint::None {
            let state =
                self.scope.iter().filter(|&&value| !builder.function.is_constant(value) && self.random.u8(..8) == 0);
            state
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|&value| builder.operand(value, Role::State, false, Hint::None));
        }
        for ty in self.types(2) {
            let role = if has_room && self.random.u8(..4) == 0 { Role::EarlyDef } else { Role::Def };
            let value = builder.function.new_value(ty, None);
            builder.operand(value, role, role == Role::EarlyDef || self.random.bool(), self.hint(ty));
            self.scope.push(value);
        }
        builder.end_instruction(clobbers, safepoint);
    }

    fn statements(&mut self, builder: &mut Builder, depth: u32) {
        for _ in 0..self.random.usize(..4 + 3 * depth as usize) {
            let types = self.types(8);
            let arguments =
                |this: &mut Self, builder: &Builder| types.iter().map(|&ty| this.pick(builder, ty)).collect();
            match self.random.u8(..8) {
                0 if depth > 0 => {
                    let shares = self.random.choice([&[0.5, 0.5][..], &[0.01, 0.99], &[0.7, 0.0, 0.3]]).unwrap();
                    let phis = builder.branch(shares, &types, |builder, _| {
                        let outer = self.scope.len();
                        self.statements(builder, depth - 1);
                        let inputs = arguments(self, builder);
                        self.scope.truncate(outer);
                        inputs
                    });
                    self.scope.extend(phis);
                }
                1 if depth > 0 => builder.repeat(arguments(self, builder), |builder, phis| {
                    self.scope.extend(phis);
                    self.statements(builder, depth - 1);
                    arguments(self, builder)
                }),
                _ => self.instruction(builder),
            }
        }
    }
}

fn random_function(seed: u64) -> (Function, Allocation) {
    let mut builder = Builder::new();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut scope = Vec::new();
    for ty in TYPES.into_iter().cycle().take(random.usize(6..50)) {
        scope.push(builder.function.new_value(ty, None));
        builder.operand(*scope.last().unwrap(), Role::Def, false, Hint::None);
    }
    builder.end_instruction(RegisterSet::EMPTY, Safepoint::None);
    scope.push(builder.function.new_value(Type::Long, Some(Constant::Long(1))));
    scope.push(builder.function.new_value(Type::Reference, Some(Constant::Null)));
    let call_share = random.choice([0.0, 0.03, 0.3]).unwrap();
    Generator { random, scope, call_share }.statements(&mut builder, 3);
    builder.finish()
}

/// The moves in blocks that run more than 50 times.
fn hot_moves((function, allocation): (Function, Allocation)) -> Vec<Move> {
    checker::check(&function, &allocation).unwrap();
    let hot = function.blocks.iter().filter(|block| block.frequency > 50.0);
    hot.flat_map(|block| block.instructions.clone()).flat_map(|at| allocation.moves.at(at).to_vec()).collect()
}

#[test]
fn random_functions_pass_the_checker() {
    for seed in 0..300 {
        let (function, allocation) = random_function(seed);
        assert_eq!(checker::check(&function, &allocation), Ok(()), "seed {seed}");
    }
}

#[test]
fn the_checker_finds_a_reference_missing_from_a_stack_map() {
    let mut builder = Builder::new();
    let object = builder.compute(&[]);
    builder.function.values[object.index()].ty = Type::Reference;
    builder.call();
    builder.compute(&[object]);
    let (function, mut allocation) = builder.finish();
    assert_eq!(allocation.references.at(1), [(Place::Stack(0), Type::Reference)]);
    allocation.references.items.clear();
    allocation.references.ends.fill(0);
    assert!(checker::check(&function, &allocation).is_err());
}

#[test]
fn the_checker_finds_a_wrong_register() {
    let mut builder = Builder::new();
    let inputs = [builder.compute(&[]), builder.compute(&[])];
    builder.compute(&inputs);
    let (function, mut allocation) = builder.finish();
    allocation.places.swap(2, 3);
    assert!(checker::check(&function, &allocation).is_err());
}

#[test]
fn a_rare_call_costs_the_rest_of_its_loop_nothing() {
    let mut builder = Builder::new();
    let (invariant, start) = (builder.compute(&[]), builder.compute(&[]));
    builder.call();
    builder.repeat(vec![start], |builder, phis| {
        let sum = builder.compute(&[phis[0], invariant]);
        builder.branch(&[0.02, 0.98], &[], |builder, arm| {
            if arm == 0 {
                builder.call();
            }
            Vec::new()
        });
        vec![sum]
    });
    assert_eq!(hot_moves(builder.finish()), []);
}

#[test]
fn values_that_a_loop_does_not_use_make_room_before_it() {
    let mut builder = Builder::new();
    let bystanders: Vec<_> = (0..12).map(|_| builder.compute(&[])).collect();
    let counters = (0..6).map(|_| builder.compute(&[])).collect();
    builder.repeat(counters, |builder, phis| {
        let steps: Vec<_> = phis.iter().map(|_| builder.compute(&[])).collect();
        phis.into_iter().zip(steps).map(|(phi, step)| builder.compute(&[phi, step])).collect()
    });
    bystanders.into_iter().for_each(|value| _ = builder.compute(&[value]));
    assert_eq!(hot_moves(builder.finish()), []);
}

#[test]
fn values_that_never_live_together_share_a_slot() {
    let mut builder = Builder::new();
    for _ in 0..5 {
        let value = builder.compute(&[]);
        builder.call();
        builder.compute(&[value]);
    }
    assert_eq!(builder.finish().1.stack_size, 8);
}
