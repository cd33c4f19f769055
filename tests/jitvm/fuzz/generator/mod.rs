//! Makes a Java program from a seed.
//!
//! Whatever values its expressions have, the program ends, and its result depends on nothing that Java leaves
//! open. So the same holds for whatever the shrinker makes of it. Each program draws on a random part of the types
//! and templates, so that those meet often (Groce et al., "Swarm Testing").

mod expressions;
mod kernels;
mod loops;
mod members;
mod statements;
mod template;

use fastrand::Rng;

use self::statements::Statement;
use super::tree::Tree;
use super::types::{LETTERS, Type};

/// The static field `round` counts up to this. Paths that wait for a late round are cold when they are compiled.
const ROUNDS: usize = 60;
const FIRST_LATE_ROUND: usize = 36;
/// The steps that a virtual or interface call is taken to cost. Its target gets fewer, so it cannot make another.
const DYNAMIC_CALL_STEPS: usize = 60;

/// A class with the methods `long run()` and `main`.
pub fn program(name: &str, seed: u64) -> Tree {
    Generator::new(seed).class(name)
}

/// Anything that holds a value and has a name: a local, a field, or an element that a loop is at.
#[derive(Clone)]
struct Variable {
    text: String,
    of: Type,
    access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Assignable,
    /// Only its loop changes it.
    Counter,
    /// A lambda may capture it.
    Final,
}

#[derive(Clone)]
struct Method {
    name: String,
    parameters: Vec<Type>,
    result: Type,
    /// Whether it takes a depth before its other parameters.
    is_recursive: bool,
    is_called: bool,
    steps: usize,
}

/// What is known at one point in the body of a method or lambda.
#[derive(Default)]
struct Body {
    variables: Vec<Variable>,
    /// Those of the enclosing loops.
    labels: Vec<String>,
    result: Option<Type>,
    /// How many more statements it gets.
    statements: usize,
    /// How often this point may be reached in one call.
    frequency: usize,
    /// An upper estimate of the work of one call, and the most at which loops and calls are still added.
    steps: usize,
    most_steps: usize,
    /// Whether an exception here would leave most of the program to run.
    may_throw: bool,
    /// Whether expressions keep to arithmetic on `variables`.
    is_kernel: bool,
}

impl Body {
    fn declare(&mut self, text: &str, of: Type, access: Access) {
        self.variables.push(Variable { text: text.into(), of, access });
    }
}

struct Generator {
    random: Rng,
    /// Decides which templates this program does without.
    swarm: u64,
    /// The kind of statement that it has far more of than others do.
    favourite: Statement,
    types: Vec<Type>,
    /// How many classes extend `Shape` from the start.
    shapes: usize,
    long_array_length: usize,
    names: usize,
    statics: Vec<Variable>,
    /// The statics that always hold an array of `long_array_length`.
    long_arrays: Vec<Variable>,
    methods: Vec<Method>,
    members: Vec<Tree>,
    body: Body,
}

impl Generator {
    fn new(seed: u64) -> Generator {
        let mut random = Rng::with_seed(seed);
        let favourite = *random.choice(&Statement::FAVOURITES).unwrap();
        let is_wanted = |of: &Type| match of {
            Type::Node if favourite == Statement::Objects => true,
            Type::Int | Type::Boolean => true,
            Type::Long | Type::Node => random.bool(),
            _ => random.u8(..4) == 0,
        };
        let mut types: Vec<Type> = LETTERS.iter().map(|&(_, of)| of).filter(is_wanted).collect();
        let elements = types.iter().chain([&Type::Int, &Type::Array(&Type::Int)]);
        let arrays: Vec<Type> = elements.filter(|_| random.u8(..3) == 0).filter_map(|of| of.array()).collect();
        types.extend(arrays);
        Generator {
            swarm: random.u64(..),
            favourite,
            types,
            shapes: random.usize(1..=5),
            long_array_length: if favourite == Statement::Kernel {
                100
            } else {
                random.choice([40, 41, 47, 100]).unwrap()
            },
            names: 0,
            statics: Vec::new(),
            long_arrays: Vec::new(),
            methods: Vec::new(),
            members: Vec::new(),
            body: Body::default(),
            random,
        }
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// One of the program's types that passes the test, else `int`.
    fn type_that(&mut self, test: impl Fn(Type) -> bool) -> Type {
        let mut types: Vec<Type> = match self.body.is_kernel {
            true => self.body.variables.iter().map(|variable| variable.of).collect(),
            false => self.types.iter().copied().chain([Type::Int]).collect(),
        };
        types.retain(|&of| test(of));
        self.random.choice(types).unwrap_or(Type::Int)
    }

    fn any_type(&mut self) -> Type {
        self.type_that(|_| true)
    }

    fn can_afford(&self, steps: usize) -> bool {
        self.body.steps + self.body.frequency * steps <= self.body.most_steps
    }

    fn spend(&mut self, steps: usize) {
        self.body.steps += self.body.frequency * steps;
    }

    /// Recent locals are the likeliest, and a static is made if need be.
    fn variable(&mut self, of: Type, is_assigned: bool) -> String {
        let fits = |variable: &&Variable| variable.of == of && (!is_assigned || variable.access == Access::Assignable);
        let [locals, statics] = [&self.body.variables, &self.statics]
            .map(|variables| variables.iter().filter(fits).map(|variable| variable.text.clone()).collect::<Vec<_>>());
        if !locals.is_empty() && (self.body.is_kernel || !self.one_in(8)) {
            locals[self.random.usize(..locals.len()).max(self.random.usize(..locals.len()))].clone()
        } else if statics.is_empty() || statics.len() == 1 && self.one_in(4) {
            self.static_field(of, is_assigned)
        } else {
            self.pick(&statics)
        }
    }

    /// Generates in another body, and answers with its steps too.
    fn within<T>(&mut self, body: Body, generate: impl FnOnce(&mut Self) -> T) -> (T, usize) {
        let outer = std::mem::replace(&mut self.body, Body { frequency: 1, ..body });
        let generated = generate(self);
        (generated, std::mem::replace(&mut self.body, outer).steps)
    }

    fn where_throwing_is_fine<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.body.may_throw, true);
        let generated = generate(self);
        self.body.may_throw = outer;
        generated
    }
}
