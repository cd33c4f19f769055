//! Brainfuck, by a plain interpreter and by the JIT.
//!
//! ```sh
//! cargo run --release --example brainfuck -- [--interpret | --assembly] FILE
//! ```
//!
//! The tape has 65,536 bytes, which wrap. Touching a cell beyond its ends is an error. At the end of the input, `,`
//! leaves the cell as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Read, Write};
use std::ops::RangeInclusive;
use std::process::ExitCode;

use jitvm::standalone::{Builder, Compiled, Condition, Value, Variable};

const TAPE: i64 = 1 << 16;
/// Translation recurses into loops.
const DEEPEST_LOOP: usize = 1000;
const OFF_THE_TAPE: &str = "the pointer is off the tape";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The commands, without the comments.
struct Program {
    commands: Vec<u8>,
    /// For each bracket, the place of the other.
    partners: Vec<usize>,
}

impl Program {
    fn parse(source: &[u8]) -> Result<Program> {
        let (mut commands, mut partners, mut open) = (Vec::new(), Vec::new(), Vec::new());
        for (line, text) in (1..).zip(source.split(|&byte| byte == b'\n')) {
            for (column, &command) in (1..).zip(text).filter(|(_, byte)| b"+-<>[].,".contains(byte)) {
                let here = commands.len();
                commands.push(command);
                partners.push(here);
                match command {
                    b'[' if open.len() == DEEPEST_LOOP => {
                        Err(format!("{line}:{column}: loops nest over {DEEPEST_LOOP} deep"))?
                    }
                    b'[' => open.push((here, line, column)),
                    b']' => partners.swap(here, open.pop().ok_or(format!("{line}:{column}: this ] has no ["))?.0),
                    _ => {}
                }
            }
        }
        match open.pop() {
            Some((_, line, column)) => Err(format!("{line}:{column}: this [ has no ]").into()),
            None => Ok(Program { commands, partners }),
        }
    }
}

struct Console<'a> {
    input: &'a mut dyn Read,
    output: &'a mut dyn Write,
    error: Option<io::Error>,
}

impl Console<'_> {
    /// Carries out a `.` or a `,`, and answers with the cell's new value, or with -1 after an error.
    fn exchange(&mut self, command: u8, cell: u8) -> i32 {
        let mut cell = [cell];
        let outcome = match command {
            b'.' => self.output.write_all(&cell),
            _ => self.output.flush().and_then(|()| self.input.read(&mut cell).map(drop)),
        };
        self.error = outcome.err();
        if self.error.is_some() { -1 } else { cell[0].into() }
    }

    fn verdict(&mut self, has_ended: bool) -> Result<()> {
        self.error.take().map_or_else(|| self.output.flush(), Err)?;
        if has_ended { Ok(()) } else { Err(OFF_THE_TAPE.into()) }
    }
}

fn interpret(program: &Program, console: &mut Console) -> Result<()> {
    let (mut tape, mut pointer, mut at) = (vec![0u8; TAPE as usize], 0usize, 0);
    while let Some(&command) = program.commands.get(at) {
        match (command, tape.get_mut(pointer)) {
            (b'>', _) => pointer = pointer.wrapping_add(1),
            (b'<', _) => pointer = pointer.wrapping_sub(1),
            (_, None) => break,
            (b'+', Some(cell)) => *cell = cell.wrapping_add(1),
            (b'-', Some(cell)) => *cell = cell.wrapping_sub(1),
            (b'[', Some(0)) | (b']', Some(1..)) => at = program.partners[at],
            (b'[' | b']', _) => {}
            (_, Some(cell)) => match u8::try_from(console.exchange(command, *cell)) {
                Ok(value) => *cell = value,
                Err(_) => break,
            },
        }
        at += 1;
    }
    console.verdict(at == program.commands.len())
}

/// What a run of commands does. Cells go by their distance from where the pointer is before it.
enum Step {
    /// A run of `+-<>`: what it adds to each cell that it touches, and how far it moves.
    Change(BTreeMap<i64, i32>, i64),
    /// A loop that counts the current cell to zero: what it adds to other cells for each unit in that cell.
    Distribute(BTreeMap<i64, i32>),
    Exchange(u8),
    Loop(Vec<Step>),
}

impl Step {
    fn is_straight(&self) -> bool {
        matches!(self, Step::Change(..) | Step::Distribute(_))
    }
}

fn steps(program: &Program, range: std::ops::Range<usize>) -> Vec<Step> {
    let (mut all, mut at) = (Vec::new(), range.start);
    while at < range.end {
        match (program.commands[at], all.last_mut()) {
            (command @ (b'.' | b','), _) => all.push(Step::Exchange(command)),
            (b'[', _) => {
                all.push(loop_of(steps(program, at + 1..program.partners[at])));
                at = program.partners[at];
            }
            (b'>', Some(Step::Change(_, distance))) => *distance += 1,
            (b'<', Some(Step::Change(_, distance))) => *distance -= 1,
            (sign, Some(Step::Change(addends, distance))) => {
                let addend = addends.entry(*distance).or_default();
                *addend = (*addend + if sign == b'+' { 1 } else { -1 }) % 256;
            }
            _ => {
                all.push(Step::Change(BTreeMap::new(), 0));
                continue;
            }
        }
        at += 1;
    }
    all
}

fn loop_of(body: Vec<Step>) -> Step {
    match &body[..] {
        [Step::Change(addends, 0)] if let Some(&count @ (1 | -1)) = addends.get(&0) => {
            let others = addends.iter().filter(|&(&cell, _)| cell != 0);
            Step::Distribute(others.map(|(&cell, addend)| (cell, -count * addend)).collect())
        }
        _ => Step::Loop(body),
    }
}

/// How far these steps move the pointer, if that is always the same.
fn distance(steps: &[Step]) -> Option<i64> {
    let moved = |step: &Step| match step {
        Step::Change(_, distance) => Some(*distance),
        Step::Loop(body) => distance(body).filter(|&distance| distance == 0),
        _ => Some(0),
    };
    steps.iter().map(moved).sum()
}

/// The cells that these steps are sure to touch, up to the first loop's.
fn touched_cells(steps: &[Step]) -> BTreeSet<i64> {
    let (mut cells, mut pointer) = (BTreeSet::new(), 0);
    for step in steps {
        match step {
            Step::Change(addends, distance) => {
                cells.extend(addends.keys().map(|cell| pointer + cell));
                pointer += distance;
            }
            _ => _ = cells.insert(pointer),
        }
    }
    cells
}

/// The first and the last, if that is another.
fn outermost<'a>(mut cells: impl DoubleEndedIterator<Item = &'a i64>) -> impl Iterator<Item = i64> {
    [cells.next(), cells.next_back()].map(Option::<&i64>::copied).into_iter().flatten()
}

/// Takes the tape and the console, and answers with 1 if it has run to its end.
type Main = extern "C" fn(*mut u8, *mut ()) -> i32;

extern "C" fn exchange(console: *mut (), command: i32, cell: i32) -> i32 {
    // SAFETY: `run` passes its console, which nothing else uses meanwhile.
    unsafe { &mut *console.cast::<Console>() }.exchange(command as u8, cell as u8)
}

/// The pointer is `index + offset`, where the offset is known now, so that most moves take no instruction.
#[derive(Clone)]
struct Translator {
    tape: Value<*mut u8>,
    console: Value<*mut ()>,
    index: Variable<i64>,
    offset: i64,
    /// The offsets that are known to be on the tape. There is always one.
    checked: RangeInclusive<i64>,
}

impl Translator {
    fn translate(&mut self, build: &mut Builder<Main>, steps: &[Step]) {
        for run in steps.chunk_by(|first, second| first.is_straight() && second.is_straight()) {
            // Nothing in a run can be seen before it ends, so its two outermost cells are checked first.
            outermost(touched_cells(run).iter()).for_each(|cell| self.check(build, cell));
            run.iter().for_each(|step| self.step(build, step));
        }
    }

    fn step(&mut self, build: &mut Builder<Main>, step: &Step) {
        match step {
            Step::Change(addends, distance) => {
                for (&cell, &addend) in addends {
                    let addend = build.value(addend);
                    self.add(build, cell, addend);
                }
                self.offset += distance;
            }
            Step::Distribute(factors) => self.distribute(build, factors),
            Step::Exchange(command) => {
                let old = self.load(build, 0);
                let new = build.call(exchange as extern "C" fn(_, _, _) -> _, (self.console, i32::from(*command), old));
                let has_failed = build.less(new, 0);
                build.if_rarely(has_failed, |build| build.leave(0));
                self.store(build, 0, new);
            }
            Step::Loop(body) if distance(body) != Some(0) && body.iter().all(Step::is_straight) && body.len() > 1 => {
                self.repeat_peeled(build, body)
            }
            Step::Loop(body) => self.repeat(build, body),
        }
    }

    /// Needs no branch on the count: if that is zero, so is what the other cells get, even those in the margin.
    fn distribute(&mut self, build: &mut Builder<Main>, factors: &BTreeMap<i64, i32>) {
        let count = self.load(build, 0);
        for cell in outermost(factors.keys()) {
            self.if_off_tape(build, cell, |build| {
                let is_zero = build.equal(count, 0);
                build.if_then(!is_zero, |build| build.leave(0));
            });
        }
        for (&cell, &factor) in factors {
            let addend = build.mul(count, factor);
            self.add(build, cell, addend);
        }
        let zero = build.value(0);
        self.store(build, 0, zero);
    }

    /// The margin holds zeros, so a loop that wanders off the tape ends there, and is caught afterwards.
    fn repeat(&mut self, build: &mut Builder<Main>, body: &[Step]) {
        let stride = distance(body);
        self.wander(stride);
        let mut inside = self.clone();
        build.while_loop(
            |build| self.is_set(build),
            |build| {
                inside.translate(build, body);
                build.update(self.index, Builder::add, inside.offset - self.offset);
            },
        );
        if stride != Some(0) {
            let position = build.add(self.index, self.offset);
            let is_on_tape = build.unsigned_less(position, TAPE);
            build.if_rarely(!is_on_tape, |build| build.leave(0));
        }
    }

    /// With its first round apart, a loop that goes one way knows of more cells behind it, and checks fewer.
    fn repeat_peeled(&mut self, build: &mut Builder<Main>, body: &[Step]) {
        let (is_set, mut inside) = (self.is_set(build), self.clone());
        build.if_then(is_set, |build| {
            inside.translate(build, body);
            inside.repeat(build, body);
            build.update(self.index, Builder::add, inside.offset - self.offset);
        });
        self.wander(distance(body));
    }

    /// Forgets the checks that any number of such strides undo. Those of the end that they leave behind still hold.
    fn wander(&mut self, stride: Option<i64>) {
        let (start, end) = self.checked.clone().into_inner();
        self.checked = match stride {
            Some(0) => start..=end,
            Some(1..) => start..=self.offset,
            Some(_) => self.offset..=end,
            None => self.offset..=self.offset,
        };
    }

    fn is_set(&self, build: &mut Builder<Main>) -> Condition {
        let cell = self.load(build, 0);
        !build.equal(cell, 0)
    }

    fn check(&mut self, build: &mut Builder<Main>, cell: i64) {
        self.if_off_tape(build, cell, |build| build.leave(0));
        let offset = self.offset + cell;
        self.checked = offset.min(*self.checked.start())..=offset.max(*self.checked.end());
    }

    fn if_off_tape(&self, build: &mut Builder<Main>, cell: i64, then: impl FnOnce(&mut Builder<Main>)) {
        let is_off = match self.offset + cell {
            offset if offset < *self.checked.start() => build.less(self.index, -offset),
            offset if offset > *self.checked.end() => !build.less(self.index, TAPE - offset),
            _ => return,
        };
        build.if_rarely(is_off, then);
    }

    fn address(&self, build: &mut Builder<Main>, cell: i64) -> Value<*mut u8> {
        let base = build.offset(self.tape, self.index);
        build.offset(base, self.offset + cell)
    }

    fn load(&self, build: &mut Builder<Main>, cell: i64) -> Value<i32> {
        let address = self.address(build, cell);
        // SAFETY: a cell is on the tape, or at most the program's length away from one that is, and so in the margin.
        unsafe { build.load(address) }
    }

    fn store(&self, build: &mut Builder<Main>, cell: i64, value: Value<i32>) {
        let address = self.address(build, cell);
        // SAFETY: as for a load.
        unsafe { build.store(address, value) }
    }

    fn add(&self, build: &mut Builder<Main>, cell: i64, addend: Value<i32>) {
        let old = self.load(build, cell);
        let new = build.add(old, addend);
        self.store(build, cell, new);
    }
}

fn compile(program: &Program) -> Result<Compiled<Main>> {
    let (mut build, (tape, console)) = Builder::<Main>::new();
    let mut translator = Translator { tape, console, index: build.variable(0), offset: 0, checked: 0..=TAPE - 1 };
    translator.translate(&mut build, &steps(program, 0..program.commands.len()));
    Ok(build.compile(1)?)
}

fn run(program: &Program, console: &mut Console) -> Result<()> {
    let margin = program.commands.len();
    let mut tape = vec![0; TAPE as usize + 2 * margin];
    let has_ended = compile(program)?.load()?.call(tape.as_mut_ptr().wrapping_add(margin), (&raw mut *console).cast());
    console.verdict(has_ended == 1)
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (engine, path): (fn(&Program, &mut Console) -> Result<()>, _) = match &arguments[..] {
        [path] if !path.as_encoded_bytes().starts_with(b"-") => (run, path),
        [option, path] if option == "--interpret" => (interpret, path),
        [option, path] if option == "--assembly" => {
            (|program, console| Ok(console.output.write_all(compile(program)?.assembly().as_bytes())?), path)
        }
        _ => {
            eprintln!("usage: brainfuck [--interpret | --assembly] FILE");
            return ExitCode::from(2);
        }
    };
    let mut console = Console { input: &mut io::stdin(), output: &mut BufWriter::new(io::stdout()), error: None };
    let outcome =
        std::fs::read(path).map_err(Into::into).and_then(|source| engine(&Program::parse(&source)?, &mut console));
    outcome
        .inspect_err(|error| _ = writeln!(io::stderr(), "{}: {error}", path.display()))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The output and the error, which both engines must agree on.
    fn outcome(source: &str, input: &[u8]) -> (Vec<u8>, Option<String>) {
        let [interpreted, compiled] = [interpret, run].map(|engine| {
            let mut output = Vec::new();
            let mut console = Console { input: &mut { input }, output: &mut output, error: None };
            let error = Program::parse(source.as_bytes()).and_then(|program| engine(&program, &mut console)).err();
            (output, error.map(|error| error.to_string()))
        });
        assert_eq!(interpreted, compiled, "{source}");
        compiled
    }

    #[test]
    fn programs_read_and_write() {
        assert_eq!(outcome("++++++++[>+++++++++<-]>.+.", b""), (b"HI".into(), None));
        assert_eq!(outcome("reverse >,[>,]<[.<]", b"abc"), (b"cba".into(), None));
        let nested = format!("+{}-{}+.", "[".repeat(DEEPEST_LOOP / 10), "]".repeat(DEEPEST_LOOP / 10));
        assert_eq!(outcome(&nested, b""), (vec![1], None));
    }

    #[test]
    fn errors_say_what_is_wrong() {
        let error = |source| outcome(source, b"").1;
        assert_eq!(error("+\n [[]").unwrap(), "2:2: this [ has no ]");
        assert_eq!(error("[]]").unwrap(), "1:3: this ] has no [");
        assert!(
            ["<+", "+[>+]", "+[-<+>]", "+[>+[->+<]>]", "+>+>+[[-<<<+>>>]+<]"]
                .iter()
                .all(|source| error(source).unwrap() == OFF_THE_TAPE)
        );
        assert_eq!([error("<>+"), error("[-<+>]")], [None, None]);
    }

    /// Each loop either ends by clearing its cell, or walks left until it finds a zero or the tape's end.
    fn random_commands(random: &mut fastrand::Rng, depth: u32) -> String {
        let pieces =
            ["+", "+++", "-", ">", ">>", "<", ".", ",", "[-]", "[->++<]", "[+<->>+++<]", "[<]", "[-<<]", "[>]"];
        let pieces = [&pieces[..], &["[>[->>+<<]<<]", "[-<[-<<+>>]>>]"]].concat();
        let piece = |_| match random.u8(..8) {
            0 if depth > 0 => format!("[{}[-]]", random_commands(random, depth - 1)),
            _ => pieces[random.usize(..pieces.len())].into(),
        };
        (0..16).map(piece).collect()
    }

    #[test]
    fn the_engines_agree_on_random_programs() {
        let mut random = fastrand::Rng::with_seed(1);
        let ends = |_: &i32| outcome(&format!(">>>>{}.<.<.", random_commands(&mut random, 2)), b"input").1.is_none();
        assert!((30..270).contains(&(0..300).filter(ends).count()));
    }
}
