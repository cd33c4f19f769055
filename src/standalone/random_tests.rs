//! Random functions, each built and also evaluated. Hand-built graphs have shapes that bytecode never gives.

use fastrand::Rng;

use super::{Builder, Condition, Value, Variable};

const VARIABLES: usize = 5;
/// In words. Bytes are read from the same memory.
const CELLS: usize = 4;
const CONSTANTS: [i64; 9] = [0, 1, -1, 2, 3, 8, 255, i64::MIN, i32::MAX as i64];

type Main = extern "C" fn(*mut u8, *mut i64, i64) -> i64;
type Build = Builder<Main>;
type Operator = (fn(&mut Build, Value<i64>, Value<i64>) -> Value<i64>, fn(i64, i64) -> i64);

extern "C" fn mix(x: i64, y: i64) -> i64 {
    x.rotate_left(7) ^ y
}

const OPERATORS: [Operator; 11] = [
    (Build::add, i64::wrapping_add),
    (Build::sub, i64::wrapping_sub),
    (Build::mul, i64::wrapping_mul),
    (Build::div, |x, y| if y == 0 { 0 } else { x.wrapping_div(y) }),
    (Build::rem, |x, y| if y == 0 { x } else { x.wrapping_rem(y) }),
    (Build::and, |x, y| x & y),
    (Build::xor, |x, y| x ^ y),
    (Build::max, i64::max),
    (|build, x, y| build.call(mix as extern "C" fn(_, _) -> _, (x, y)), |x, y| mix(x, y)),
    (
        |build, x, y| {
            let count = build.cast::<i32, i64>(y);
            build.shr(x, count)
        },
        |x, y| x.wrapping_shr(y as u32),
    ),
    (
        |build, x, y| {
            let (x, y) = (build.cast::<f64, i64>(x), build.cast::<f64, i64>(y));
            let quotient = build.div(x, y);
            build.cast::<i64, f64>(quotient)
        },
        |x, y| (x as f64 / y as f64) as i64,
    ),
];

enum Expression {
    Constant(i64),
    Variable(usize),
    Binary(Operator, Box<[Expression; 2]>),
    Load(Box<Place>),
}

/// An element of the memory, with the index masked to fit.
struct Place {
    is_word: bool,
    index: Expression,
}

/// Whether the first is less than the second.
type Test = [Expression; 2];

enum Statement {
    Set(usize, Expression),
    Store(Place, Expression),
    If(Test, Vec<Statement>, Vec<Statement>),
    /// The low four bits give the rounds, and the variable gets the counter.
    Repeat(Expression, usize, Vec<Statement>),
    LeaveIf(Test),
}

fn expression(random: &mut Rng, depth: u32) -> Expression {
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => Expression::Constant(CONSTANTS[random.usize(..CONSTANTS.len())]),
        1 | 2 => Expression::Variable(random.usize(..VARIABLES)),
        3 => Expression::Load(Box::new(Place { is_word: random.bool(), index: expression(random, depth - 1) })),
        _ => {
            let operands = [(); 2].map(|()| expression(random, depth - 1));
            Expression::Binary(OPERATORS[random.usize(..OPERATORS.len())], Box::new(operands))
        }
    }
}

fn statements(random: &mut Rng, depth: u32) -> Vec<Statement> {
    let count = random.usize(..5) + depth as usize;
    let test = |random: &mut Rng| [(); 2].map(|()| expression(random, 1));
    let statement = |_| match random.u8(..if depth == 0 { 20 } else { 32 }) {
        0 => Statement::LeaveIf(test(random)),
        1..13 => Statement::Set(random.usize(..VARIABLES), expression(random, 2)),
        13..20 => {
            Statement::Store(Place { is_word: random.bool(), index: expression(random, 1) }, expression(random, 2))
        }
        20..26 => Statement::If(test(random), statements(random, depth - 1), statements(random, depth - 1)),
        _ => Statement::Repeat(expression(random, 1), random.usize(..VARIABLES), statements(random, depth - 1)),
    };
    (0..count).map(statement).collect()
}

impl Place {
    fn size(&self) -> usize {
        if self.is_word { 8 } else { 1 }
    }

    fn mask(&self) -> i64 {
        (8 * CELLS / self.size() - 1) as i64
    }
}

struct Machine {
    variables: [i64; VARIABLES],
    memory: [u8; 8 * CELLS],
}

impl Machine {
    fn bytes(&mut self, place: &Place) -> &mut [u8] {
        let start = (self.evaluate(&place.index) & place.mask()) as usize * place.size();
        &mut self.memory[start..][..place.size()]
    }

    fn evaluate(&mut self, expression: &Expression) -> i64 {
        match expression {
            Expression::Constant(value) => *value,
            Expression::Variable(index) => self.variables[*index],
            Expression::Binary(operator, operands) => {
                operator.1(self.evaluate(&operands[0]), self.evaluate(&operands[1]))
            }
            Expression::Load(place) => self.bytes(place).iter().rfold(0, |high, &low| high << 8 | i64::from(low)),
        }
    }

    fn holds(&mut self, [x, y]: &Test) -> bool {
        self.evaluate(x) < self.evaluate(y)
    }

    /// `None` once the function has left.
    fn run(&mut self, statements: &[Statement]) -> Option<()> {
        for statement in statements {
            match statement {
                Statement::Set(index, value) => self.variables[*index] = self.evaluate(value),
                Statement::Store(place, value) => {
                    let value = self.evaluate(value).to_le_bytes();
                    self.bytes(place).copy_from_slice(&value[..place.size()]);
                }
                Statement::If(test, then, _) if self.holds(test) => self.run(then)?,
                Statement::If(_, _, otherwise) => self.run(otherwise)?,
                Statement::Repeat(rounds, index, body) => {
                    for round in 0..self.evaluate(rounds) & 15 {
                        self.variables[*index] = round;
                        self.run(body)?;
                    }
                }
                Statement::LeaveIf(test) if self.holds(test) => return None,
                Statement::LeaveIf(_) => {}
            }
        }
        Some(())
    }
}

struct Translator {
    variables: [Variable<i64>; VARIABLES],
    bytes: Value<*mut u8>,
    words: Value<*mut i64>,
}

impl Translator {
    fn index(&self, build: &mut Build, place: &Place) -> Value<i64> {
        let index = self.value(build, &place.index);
        build.and(index, place.mask())
    }

    fn value(&self, build: &mut Build, expression: &Expression) -> Value<i64> {
        match expression {
            Expression::Constant(value) => build.value(*value),
            Expression::Variable(index) => build.value(self.variables[*index]),
            Expression::Binary(operator, operands) => {
                let [x, y] = operands.each_ref().map(|operand| self.value(build, operand));
                operator.0(build, x, y)
            }
            Expression::Load(place) => {
                let index = self.index(build, place);
                let (byte, word) = (build.offset(self.bytes, index), build.offset(self.words, index));
                // SAFETY: the index is masked for the size that is read.
                unsafe {
                    if place.is_word {
                        return build.load(word);
                    }
                    let byte = build.load(byte);
                    build.cast::<i64, i32>(byte)
                }
            }
        }
    }

    fn condition(&self, build: &mut Build, test: &Test) -> Condition {
        let [x, y] = test.each_ref().map(|operand| self.value(build, operand));
        build.less(x, y)
    }

    fn result(&self, build: &mut Build) -> Value<i64> {
        let zero = build.value(0);
        self.variables.iter().fold(zero, |sum, &variable| build.add(sum, variable))
    }

    fn translate(&self, build: &mut Build, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Set(index, value) => {
                    let value = self.value(build, value);
                    build.set(self.variables[*index], value);
                }
                Statement::Store(place, value) => {
                    let (value, index) = (self.value(build, value), self.index(build, place));
                    let (byte, word) = (build.offset(self.bytes, index), build.offset(self.words, index));
                    let low = build.cast::<i32, i64>(value);
                    // SAFETY: the index is masked for the size that is written.
                    unsafe { if place.is_word { build.store(word, value) } else { build.store(byte, low) } }
                }
                Statement::If(test, then, otherwise) => {
                    let condition = self.condition(build, test);
                    build.if_else(
                        condition,
                        |build| self.translate(build, then),
                        |build| self.translate(build, otherwise),
                    );
                }
                Statement::Repeat(rounds, index, body) => {
                    let (rounds, round) = (self.value(build, rounds), build.variable(0));
                    let rounds = build.and(rounds, 15);
                    let body = |build: &mut Build| {
                        build.set(self.variables[*index], round);
                        self.translate(build, body);
                        build.update(round, Build::add, 1);
                    };
                    build.while_loop(|build| build.less(round, rounds), body);
                }
                Statement::LeaveIf(test) => {
                    let (condition, result) = (self.condition(build, test), self.result(build));
                    build.if_rarely(condition, |build| build.leave(result));
                }
            }
        }
    }
}

#[test]
fn random_functions_compute_what_they_say() {
    for seed in 0..200 {
        let program = statements(&mut Rng::with_seed(seed), 2 + seed as u32 % 2);
        let (mut build, (bytes, words, argument)) = Build::new();
        let starts = [argument, argument, build.value(0), build.value(5), build.neg(argument)];
        let translator = Translator { variables: starts.map(|start| build.variable(start)), bytes, words };
        translator.translate(&mut build, &program);
        let result = translator.result(&mut build);
        let function = build.compile(result).unwrap_or_else(|error| panic!("seed {seed}: {error}")).load().unwrap();

        for argument in [0, 7, -3, i64::MIN] {
            let mut memory = std::array::from_fn(|index| (37 * index) as u8);
            let mut machine = Machine { variables: [argument, argument, 0, 5, argument.wrapping_neg()], memory };
            machine.run(&program);
            let start = memory.as_mut_ptr();
            let actual = function.call(start, start.cast(), argument);
            let expected = machine.variables.into_iter().fold(0, i64::wrapping_add);
            assert_eq!((actual, memory), (expected, machine.memory), "seed {seed}, argument {argument}");
        }
    }
}
