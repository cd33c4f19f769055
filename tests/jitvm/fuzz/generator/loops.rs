//! Loops. What bounds one is plain text, which the shrinker cannot change, and the body never assigns to it.

use super::{Access, Generator};
use crate::fuzz::tree::{Sort, Tree, tree};
use crate::fuzz::types::Type::{self, *};

/// A loop is worth making if a body of this many steps fits.
const BODY_STEPS: usize = 12;

const PLAIN_UPDATES: &[&str] =
    &["= $T", "$o= $T", "+= $T * $T", "= (`T) ($T $o $T)", "= (`T) Math.max($T, $T)", "= (`T) ($T * 31 + $T)"];

/// The templates around a body, and what the body may use.
struct Loop {
    own: Type,
    before: String,
    head: String,
    tail: String,
    trips: usize,
    variables: Vec<(String, Type, Access)>,
}

impl Loop {
    fn new(own: Type, head: String, trips: usize) -> Loop {
        Loop { own, before: String::new(), head, tail: "}\n".into(), trips, variables: Vec::new() }
    }

    fn with(mut self, text: &str, of: Type, access: Access) -> Loop {
        self.variables.push((text.into(), of, access));
        self
    }
}

/// The values that a counter starts from and runs to, as templates.
struct Range {
    start: String,
    limit: String,
    trips: usize,
    /// Whether the counter may overflow, or take too long, so that the loop needs another exit.
    needs_fuse: bool,
    /// The counter, less this, lies in `0..=32`.
    origin: Option<String>,
}

impl Generator {
    pub(super) fn any_loop(&mut self) -> Option<Tree> {
        let shape = match self.random.u8(..10) {
            0..5 => self.counted_loop(),
            5..8 => self.array_loop()?,
            _ => self.other_loop()?,
        };
        let body = if self.one_in(3) { Self::plain_body } else { Self::block };
        self.can_afford(shape.trips * BODY_STEPS).then(|| self.build_loop(shape, body))
    }

    /// Plain arithmetic on the loop's latest variable and its like, small enough to be copied.
    fn plain_body(&mut self) -> Tree {
        let latest = self.body.variables.last().map(|variable| variable.of);
        let own = latest.filter(|of| of.is_numeric()).unwrap_or(Int);
        Tree::lines((0..self.random.usize(1..=2)).map(|_| {
            let (target, template) = (self.variable(own, true), self.pick(PLAIN_UPDATES));
            self.fill(Sort::Lines, own, &format!("{target} {template};\n"), 0)
        }))
    }

    /// Runs long enough to be compiled while it runs, and takes `round` through all its values.
    pub(super) fn long_loop(&mut self, trips_per_round: usize, body: impl FnOnce(&mut Self) -> Tree) -> Tree {
        let (own, counter, trips) = (self.pick(&[Int, Int, Long]), self.name("i"), trips_per_round * super::ROUNDS);
        let head = format!(
            "for (`T {counter} = 0; {counter} < {trips}; {counter}++) {{\nround = (int) {counter} / {trips_per_round};\n"
        );
        self.build_loop(Loop::new(own, head, trips).with(&counter, own, Access::Counter), body)
    }

    fn build_loop(&mut self, shape: Loop, body: impl FnOnce(&mut Self) -> Tree) -> Tree {
        let label = self.name("loop");
        let head = self.fill(Sort::Fixed, shape.own, &format!("{}{label}: {}", shape.before, shape.head), 1);
        let (outer, frequency) = (self.body.variables.len(), self.body.frequency);
        shape.variables.iter().for_each(|(text, of, access)| self.body.declare(text, *of, *access));
        self.body.labels.push(label);
        self.body.frequency *= shape.trips.max(1);
        let (lines, digests) = (body(self), self.close_scope(outer));
        let lines = if self.one_in(3) { Tree::lines([lines, digests]) } else { lines };
        self.body.frequency = frequency;
        self.body.labels.pop();
        tree![Sort::Lines; head, lines, shape.tail]
    }

    fn counted_loop(&mut self) -> Loop {
        let own = self.pick(&[Int, Int, Int, Int, Int, Long, Long, Short, Byte]);
        let counter = self.name("i");
        let limit = format!("{counter}Limit");
        let stride = self.pick(&[1, 1, 1, 1, 2, 3, 4, 7]) * self.pick(&[1, 1, -1]);
        let mut range = self.range(own, stride, &counter);
        let tests: &[&str] = if stride > 0 { &["<", "<", "<="] } else { &[">", ">="] };
        let mut test = self.pick(tests);
        if self.one_in(10) {
            (test, range.needs_fuse, range.origin) = ("!=", true, None);
        }
        let step = if range.needs_fuse && self.one_in(4) { "$k".into() } else { stride.to_string() };

        let mut before = format!("`T {counter}From = (`T) ({});\n`T {limit} = (`T) ({});\n", range.start, range.limit);
        let mut fuse = String::new();
        if range.needs_fuse {
            before += &format!("int {counter}Trips = 0;\n");
            fuse = format!("if (++{counter}Trips > {}) break;\n", range.trips);
        }
        let (start, mut tail) = (format!("`T {counter} = {counter}From"), "}\n".into());
        let head = match self.random.u8(..6) {
            0 => {
                before += &format!("{start};\n");
                tail = format!("}} while (({counter} += {stride}) {test} {limit});\nsum += {counter};\n");
                format!("do {{\n{fuse}")
            }
            1 => {
                before += &format!("{start};\n");
                tail = format!("}}\nsum += {counter};\n");
                format!("for (; {counter} {test} {limit}; {counter} += {step}) {{\n{fuse}")
            }
            _ => format!("for ({start}; {counter} {test} {limit}; {counter} += {step}) {{\n{fuse}"),
        };
        let mut shape = Loop { before, tail, ..Loop::new(own, head, range.trips) }.with(&counter, own, Access::Counter);
        if let Some(origin) = range.origin.filter(|_| step != "$k") {
            let position = if origin.is_empty() { counter } else { format!("({counter} - {origin})") };
            for _ in 0..self.random.usize(..3) {
                self.add_element(&mut shape, &format!("(int) {position}"));
            }
        }
        shape
    }

    fn range(&mut self, own: Type, stride: i64, counter: &str) -> Range {
        let (is_up, most) = (stride > 0, i64::MAX >> (64 - own.bits()));
        let (sign, end) = if is_up { ('-', most) } else { ('+', -most - 1) };
        let span = self.pick(&[1, 3, 3, 7, 7, 15, 31]);
        let trips = span / stride.unsigned_abs() as usize + 1;
        let small = |low: String, high: String| {
            let (start, limit) = if is_up { (low, high) } else { (high, low) };
            Range { start, limit, trips, needs_fuse: false, origin: Some(String::new()) }
        };
        let fused = |start, limit| Range { start, limit, trips: trips + 3, needs_fuse: true, origin: None };
        match self.random.u8(..11) {
            // In a late round the limit is as far behind the start as it can be.
            10 => {
                let usual = small("0".into(), span.to_string());
                Range { limit: format!("$r ? {} : {}", own.integer(!end + stride.signum()), usual.limit), ..usual }
            }
            0..3 => small(self.pick(&["0", "0", "1"]).into(), (span + self.random.usize(..2)).to_string()),
            3..6 => small(self.pick(&["0", "0", "1", "$I & 3"]).into(), format!("$I & {span}")),
            // It ends as near to overflow as it can without a fuse.
            6 => {
                let limit = format!("{} {sign} {}", own.integer(end), stride.abs());
                let start = format!("{limit} {sign} {}", self.pick(&[span.to_string(), format!("($I & {span})")]));
                let origin = Some(if is_up { format!("{counter}From") } else { format!("{counter}Limit") });
                Range { start, limit, trips, needs_fuse: false, origin }
            }
            7 => fused(
                format!("{0} {sign} ($I & {span})", own.integer(end)),
                format!("{} {sign} ($I & 3)", own.integer(end)),
            ),
            8 => fused("$T".into(), format!("{counter}From + {} * ($I & {span})", stride.signum())),
            _ => fused("$T".into(), "$T".into()),
        }
    }

    /// Lets the body use an element near `position` of a long array, which may be a short one in a late round.
    fn add_element(&mut self, shape: &mut Loop, position: &str) {
        let Array(&element) = self.type_that(|of| matches!(of, Array(_))) else { return };
        let (array, offset) = (self.name("array"), self.pick(&[0, 0, 1, 2, 7]));
        let [first, second] = [(); 2].map(|()| self.long_array(element));
        let short = element.array().unwrap().simplest();
        let value = self.pick(&[format!("$Z ? {first} : {second}"), format!("$r ? {short} : {first}"), first]);
        shape.before += &format!("{element}[] {array} = {value};\n");
        let index = match self.random.u8(..8) {
            0 => format!("{} - {position}", 32 + offset),
            1 if self.long_array_length > 80 || self.body.may_throw => format!("2 * {position} + {offset}"),
            2 if self.body.may_throw => format!("{position} + {}", Int.constant(&mut self.random)),
            _ => format!("{position} + {offset}"),
        };
        shape.variables.push((format!("{array}[{index}]"), element, Access::Assignable));
    }

    fn array_loop(&mut self) -> Option<Loop> {
        let Array(&element) = self.type_that(|of| matches!(of, Array(_))) else { return None };
        let (a, b, i, long) = (self.name("array"), self.name("array"), self.name("i"), self.long_array(element));
        let before = format!("`A {a} = {};\n`A {b} = {};\n", self.pick(&["$A", &long]), self.pick(&["$A", &long, &a]));
        let both = format!("Math.min({a}.length, {b}.length)");
        let (head, places) = match self.random.u8(..8) {
            0 => {
                let shape = Loop::new(element, format!("for (`T {i} : {a}) {{\n"), self.long_array_length);
                return Some(Loop { before, ..shape }.with(&i, element, Access::Final));
            }
            1 => (format!("0; {i} < {a}.length; {i}++"), [format!("{a}[{i}]"), format!("{a}[{a}.length - 1 - {i}]")]),
            2 => (format!("{a}.length - 1; {i} > 0; {i}--"), [format!("{a}[{i}]"), format!("{a}[{i} - 1]")]),
            3 => (format!("0; {i} < {a}.length - 1; {i} += 2"), [format!("{a}[{i}]"), format!("{a}[{i} + 1]")]),
            4 => (format!("1; {i} < {both}; {i}++"), [format!("{a}[{i} - 1]"), format!("{b}[{i}]")]),
            5 => (format!("$r ? -1 : 0; {i} < {both}; {i}++"), [format!("{a}[{i}]"), format!("{b}[{i}]")]),
            6 if self.body.may_throw => {
                (format!("0; {i} <= {a}.length; {i}++"), [format!("{a}[{i}]"), format!("{b}[{i}]")])
            }
            _ => (
                format!("0, {i}End = {both} + ($r ? 1 : 0); {i} < {i}End; {i}++"),
                [format!("{a}[{i}]"), format!("{b}[{i}]")],
            ),
        };
        let shape = Loop::new(element, format!("for (int {i} = {head}) {{\n"), self.long_array_length);
        let shape = Loop { before, ..shape }.with(&i, Int, Access::Counter);
        Some(places.iter().fold(shape, |shape, place| shape.with(place, element, Access::Assignable)))
    }

    fn other_loop(&mut self) -> Option<Loop> {
        let (i, j) = (self.name("i"), self.name("j"));
        let (own, head) = match self.random.u8(..8) {
            0 => (Long, format!("for (long {i} = $T; {i} != 0; {i} >>>= 8) {{\n")),
            1 => (Int, format!("for (int {i} = $I & 7; {i}-- > 0; ) {{\n")),
            2 => (Int, format!("for (int {i} = 0, {j} = $I & 15; {i} < {j}; {i}++, {j}--) {{\n")),
            3 => (Int, format!("for (int {i} = Integer.MAX_VALUE - ($I & 15); {i} > 0; {i} += 2) {{\n")),
            4 => (Int, format!("for (int {i} = $I, {j} = 0; {j} < 6; {j}++, {i} += $k) {{\n")),
            5 => (
                Int,
                format!("for (int {i} = 1, {j} = $I & 3; {j} < 8; {j}++, {i} = 0) {{\nif ({i} != 0) sum += $k;\n"),
            ),
            6 => (Int, format!("for (int {i} = $I & 3; {i} >= 0 && {i} < 8 && $Z; {i} += $r ? -9 : 1) {{\n")),
            _ if self.types.contains(&Node) => {
                let head = format!("for (Node {i} = $N; {i} != null && {j}++ < 8; {i} = {i}.next) {{\n");
                let shape = Loop { before: format!("int {j} = 0;\n"), ..Loop::new(Node, head, 8) };
                return Some(shape.with(&i, Node, Access::Counter));
            }
            _ => return None,
        };
        Some(Loop::new(own, head, 8).with(&i, own, Access::Counter))
    }
}
