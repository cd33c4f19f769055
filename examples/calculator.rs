//! A prompt that evaluates expressions with variables, by interpreter or by JIT. `:help` lists its commands.
//!
//! ```sh
//! cargo run --example calculator
//! ```

use std::io::{self, BufRead, IsTerminal, Write};
use std::iter::Peekable;
use std::process::ExitCode;

use jitvm::standalone::{Builder, Compiled, Value};

const HELP: &str = "\
x = 2 * (3 + 4)   sets a variable; there are + - * / and sqrt(…)
x / 7             prints a value
:jit              compiles each expression, as at the start
:interpret        walks its tree instead
:ir EXPRESSION    shows the optimized graph as text, :dot for Graphviz, and :asm the machine code";

/// Parsing and evaluating recurse, so the length of a line is limited.
const MOST_TOKENS: usize = 2000;

enum Expression {
    Number(f64),
    /// By its place in [`Calculator::names`].
    Variable(usize),
    Negation(Box<Expression>),
    SquareRoot(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
}

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// By rising precedence.
const OPERATORS: [[(&str, Operator); 2]; 2] =
    [[("+", Operator::Add), ("-", Operator::Subtract)], [("*", Operator::Multiply), ("/", Operator::Divide)]];

/// Takes the address of the variables.
type Formula = extern "C" fn(*mut f64) -> f64;

impl Expression {
    fn interpret(&self, variables: &[f64]) -> f64 {
        match self {
            Expression::Number(value) => *value,
            Expression::Variable(index) => variables[*index],
            Expression::Negation(operand) => -operand.interpret(variables),
            Expression::SquareRoot(operand) => operand.interpret(variables).sqrt(),
            Expression::Binary(operator, operands) => {
                let [x, y] = operands.each_ref().map(|operand| operand.interpret(variables));
                match operator {
                    Operator::Add => x + y,
                    Operator::Subtract => x - y,
                    Operator::Multiply => x * y,
                    Operator::Divide => x / y,
                }
            }
        }
    }

    /// The same walk, but each step adds a node instead of computing a number.
    fn translate(&self, build: &mut Builder<Formula>, variables: Value<*mut f64>) -> Value<f64> {
        match self {
            Expression::Number(value) => build.value(*value),
            Expression::Variable(index) => {
                let place = build.offset(variables, *index as i64);
                // SAFETY: the parser names only variables that exist, and the formula is called with all of them.
                unsafe { build.load(place) }
            }
            Expression::Negation(operand) => {
                let operand = operand.translate(build, variables);
                build.neg(operand)
            }
            Expression::SquareRoot(operand) => {
                let operand = operand.translate(build, variables);
                build.sqrt(operand)
            }
            Expression::Binary(operator, operands) => {
                let [x, y] = operands.each_ref().map(|operand| operand.translate(build, variables));
                match operator {
                    Operator::Add => build.add(x, y),
                    Operator::Subtract => build.sub(x, y),
                    Operator::Multiply => build.mul(x, y),
                    Operator::Divide => build.div(x, y),
                }
            }
        }
    }

    fn compile(&self) -> Result<Compiled<Formula>> {
        let (mut build, (variables,)) = Builder::<Formula>::new();
        let result = self.translate(&mut build, variables);
        Ok(build.compile(result)?)
    }
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// Words and numbers, and each other character by itself.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let is_number = text.starts_with(|letter: char| letter.is_ascii_digit() || letter == '.');
        let goes_on = |(at, letter): &(usize, char)| match letter {
            '+' | '-' => is_number && text[..*at].ends_with(['e', 'E']),
            _ => letter.is_alphanumeric() || "._".contains(*letter),
        };
        let word = text.char_indices().find(|next| !goes_on(next)).map_or(text.len(), |(at, _)| at);
        let token;
        (token, text) = text.split_at(word.max(text.chars().next()?.len_utf8()));
        Some(token)
    })
}

struct Parser<'a, Tokens: Iterator<Item = &'a str>> {
    tokens: Peekable<Tokens>,
    names: &'a [String],
}

impl<'a, Tokens: Iterator<Item = &'a str>> Parser<'a, Tokens> {
    fn expression(&mut self, precedence: usize) -> Result<Expression> {
        let Some(operators) = OPERATORS.get(precedence) else { return self.operand() };
        let mut left = self.expression(precedence + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|(sign, _)| self.tokens.next_if_eq(sign).is_some()) {
            left = Expression::Binary(operator, Box::new([left, self.expression(precedence + 1)?]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        Ok(match self.tokens.next().ok_or("an operand is missing at the end")? {
            "-" => Expression::Negation(Box::new(self.operand()?)),
            "sqrt" => Expression::SquareRoot(Box::new(self.operand()?)),
            "(" => {
                let inner = self.expression(0)?;
                self.tokens.next_if_eq(&")").ok_or("a ) is missing")?;
                inner
            }
            name if is_name(name) => Expression::Variable(
                self.names.iter().position(|known| known == name).ok_or(format!("{name} has no value yet"))?,
            ),
            other => Expression::Number(other.parse().map_err(|_| format!("{other} is no number"))?),
        })
    }
}

#[derive(Default)]
struct Calculator {
    names: Vec<String>,
    values: Vec<f64>,
    interprets: bool,
}

impl Calculator {
    fn answer(&mut self, line: &str) -> Result<String> {
        Ok(match line.split_once(char::is_whitespace).unwrap_or((line, "")) {
            (":help", _) => HELP.into(),
            (mode @ (":jit" | ":interpret"), _) => {
                self.interprets = mode == ":interpret";
                if self.interprets { "interpreting" } else { "compiling" }.into()
            }
            (":ir", text) => self.parse(text)?.compile()?.ir(),
            (":dot", text) => self.parse(text)?.compile()?.dot(),
            (":asm", text) => self.parse(text)?.compile()?.assembly(),
            (command, _) if command.starts_with(':') => Err(format!("{command} is no command; try :help"))?,
            _ if let Some((name, text)) = line.split_once('=') => self.assign(name.trim(), text)?.to_string(),
            _ => self.evaluate(line)?.to_string(),
        })
    }

    fn assign(&mut self, name: &str, text: &str) -> Result<f64> {
        if !is_name(name) || name == "sqrt" {
            Err(format!("{name:?} is no name for a variable"))?;
        }
        let value = self.evaluate(text)?;
        match self.names.iter().position(|known| known == name) {
            Some(index) => self.values[index] = value,
            None => {
                self.names.push(name.into());
                self.values.push(value);
            }
        }
        Ok(value)
    }

    fn evaluate(&mut self, text: &str) -> Result<f64> {
        let expression = self.parse(text)?;
        Ok(match self.interprets {
            true => expression.interpret(&self.values),
            false => expression.compile()?.load()?.call(self.values.as_mut_ptr()),
        })
    }

    fn parse(&self, text: &str) -> Result<Expression> {
        if tokens(text).count() > MOST_TOKENS {
            Err(format!("an expression may have {MOST_TOKENS} tokens"))?;
        }
        let mut parser = Parser { tokens: tokens(text).peekable(), names: &self.names };
        let expression = parser.expression(0)?;
        parser.tokens.next().map_or(Ok(expression), |token| Err(format!("{token} is not expected here").into()))
    }
}

fn converse() -> io::Result<()> {
    let mut calculator = Calculator::default();
    let prompt = || io::stdin().is_terminal().then(|| write!(io::stderr(), "> ")).transpose();
    prompt()?;
    for line in io::stdin().lock().split(b'\n') {
        match String::from_utf8_lossy(&line?).trim() {
            "" => {}
            line => match calculator.answer(line) {
                Ok(answer) => writeln!(io::stdout(), "{}", answer.trim_end())?,
                Err(error) => writeln!(io::stderr(), "error: {error}")?,
            },
        }
        prompt()?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = converse().inspect_err(|error| _ = writeln!(io::stderr(), "error: {error}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn both_modes_give_the_same_answers() {
    for mode in [":jit", ":interpret"] {
        let mut calculator = Calculator::default();
        let mut answer = |line| calculator.answer(line).unwrap_or_else(|error| error.to_string());
        answer(mode);
        let lines = ["x = 2 * (3 + 4)", "y = x - 4 - 1", "-sqrt(y) / 2 + x", "1 / (x - x)", "z", "(1", "1 2", "2 *"];
        let errors =
            ["z has no value yet", "a ) is missing", "2 is not expected here", "an operand is missing at the end"];
        assert_eq!(lines.map(&mut answer)[..], [["14", "9", "12.5", "inf"], errors].concat());
        assert_eq!(answer("25e-1-1E+1"), "-7.5");
        assert_eq!(answer(":asm (x + y) * (x + y)").matches("addsd").count(), 1);
    }
}
