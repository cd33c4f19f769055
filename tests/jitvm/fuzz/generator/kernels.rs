//! Loops of plain arithmetic over long arrays: what vectors and unrolling are for, and what other loops seldom are.

use super::{Access, Body, Generator};
use crate::fuzz::tree::{Sort, Tree, tree};
use crate::fuzz::types::Type::{self, *};

/// The only operations in a kernel.
pub const OPERATIONS: &[&str] = &[
    "((`T) ($T $o $T))",
    "((`T) ($T $o $T))",
    "((`T) ($T + $T))",
    "((`T) ($T $o $k))",
    "((`T) ($T * $X))",
    "((`T) $X)",
    "((`T) ($Y $> $s))",
    "((`T) ($Y $> @I))",
    "((`T) (-$T))",
    "((`T) Math.abs($T))",
    "((`T) Math.min($T, $T))",
    "((`T) Math.max($T, $T))",
    "((`T) Math.sqrt($T))",
    "((`T) Math.rint($X))",
    "((`T) Math.fma((double) $T, $X, $T))",
    "((`T) ($Y & 0xFF))",
    "((`T) ((int) $Y / ((int) $Y | 1)))",
    "((`T) ((int) $Y / 10 + (int) $Y % 8))",
    "((`T) Integer.rotateLeft((int) $Y, $s))",
    "((`T) Long.bitCount($Y))",
    "(@T $c $T ? $T : $T)",
    "($X $c $X ? $T : $T)",
    "(($Y & 4) == 0 ? $T : $T)",
    "(@T >= 0 && @T < $k ? $T : $T)",
];

const STORES: &[&str] = &[
    "{} = $T;\n",
    "{} += $T;\n",
    "{} $o= $T;\n",
    "if (@T $c $T) {} = $T;\n",
    "if ($X $c $X) {} = $T; else {} += $T;\n",
    "if ($X $c $X) {} = $T; else if (@T $c $T) {} = $T;\n",
];
const REDUCTIONS: &[&str] = &[
    "{} += $T;\n",
    "{} += $X;\n",
    "{} $o= $T;\n",
    "{} = (`T) Math.max({}, $T);\n",
    "{} = (`T) Math.min($T, {});\n",
    "{} = (`T) ({} * 31 + $X);\n",
    "{} = (`T) (({} - $T) * $k);\n",
    "if ($X $c $X) {}++;\n",
    "if (@X $c $X) {} += $T; else {} -= $T;\n",
    "if (@T > {}) {} = @T;\n",
];
/// Ways out of the loop or the round, and a path that no kernel can take. The condition goes in the braces.
const INTERRUPTIONS: &[&str] =
    &["if ({}) break;\n", "if ({}) break;\n", "if ({}) continue;\n", "if ({}) sum = sum * 3 + 1;\n"];
const NUMERIC: [Type; 9] = [Byte, Short, Char, Int, Int, Long, Long, Float, Double];

impl Generator {
    /// A sum for each round of an outer loop, in a local or in place, which may store into an array that the sums read.
    fn nest(&mut self) -> Option<Tree> {
        let of = self.pick(&[Float, Double, Double, Int, Long]);
        let [i, k, total, input, output] = ["i", "i", "v", "array", "array"].map(|prefix| self.name(prefix));
        let [first, second] = [(); 2].map(|()| self.long_array(of));
        let stored = self.pick(&[format!("new {of}[40]"), format!("$r ? {first} : {first}.clone()"), second]);
        let outer = self.pick(&["{} = 0; {} < 22 - round % 4; {}++", "{} = 20; {} > ($I & 3); {}--"]).replace("{}", &i);
        let head = format!(
            "`A {input} = {first}, {output} = {stored};\nfor (int {outer}) {{\n`T {total} = $k;\nint {k}End = $r ? $I & 1 : 24;\n"
        );
        let head = self.fill(Sort::Fixed, of, &format!("{head}for (int {k} = 0; {k} < {k}End; {k}++) {{\n"), 0);
        let mut inside = Body { is_kernel: true, ..Body::default() };
        inside.declare(&k, Int, Access::Counter);
        for index in [i.clone(), k.clone(), format!("{i} + {k}"), format!("3 * {k} + {i}")] {
            inside.declare(&format!("{input}[{index}]"), of, Access::Counter);
        }
        let place = self.pick(&[total.clone(), format!("{output}[{i}]")]);
        let (term, _) = self.within(inside, |this| this.fill(Sort::Lines, of, &format!("{place} += $T;\n"), 1));
        let kept = if place == total { format!("{output}[{i} + 1] = {total};\n") } else { String::new() };
        let store = format!("}}\n{kept}sum = sum * 31 + {};\n}}\n", of.digest(&place));
        Some(tree![Sort::Lines; head, term, store])
    }

    pub(super) fn kernel(&mut self) -> Option<Tree> {
        let steps = 6 * self.long_array_length;
        self.can_afford(steps).then(|| self.spend(steps))?;
        if self.one_in(6) {
            return self.nest();
        }
        let main = self.pick(&NUMERIC);
        let other = if self.one_in(3) { self.pick(&NUMERIC) } else { main };
        let (i, mut setup, mut results) = (self.name("i"), Vec::new(), Vec::new());
        let mut inside = Body { is_kernel: true, ..Body::default() };
        let mut local = |this: &mut Self, prefix, of: Type, value: &str| {
            let name = this.name(prefix);
            setup.push(this.fill(Sort::Lines, of, &format!("`T {name} = {value};\n"), 1));
            name
        };

        for of in [main, other, Int] {
            let text = local(self, "v", of, "$T");
            inside.declare(&text, of, Access::Final);
        }
        let (counter, stride) = (self.pick(&[Int, Long]), local(self, "v", Int, "$I"));
        let follower = local(self, "v", counter, "$k");
        results.extend([counter.digest(&follower), i.clone()]);
        for (name, of) in [(&i, Int), (&follower, counter)] {
            if self.one_in(4) {
                inside.declare(name, of, Access::Counter);
            }
        }
        let mut elements = Vec::new();
        for of in [other, main, main] {
            let [first, second] = [(); 2].map(|()| self.long_array(of));
            let value =
                self.pick(&[format!("round % 2 == 0 ? {first} : {second}"), format!("$r ? {first} : {second}"), first]);
            let array = local(self, "array", of.array()?, &value);
            let offset = match self.random.u8(..8) {
                0 => format!(" + {}", local(self, "v", Int, "round % 6")),
                _ => self.pick(&["", "", "", " + 1", " + 5"]).into(),
            };
            if self.one_in(8) {
                inside.declare(&format!("{array}[20]"), of, Access::Counter);
            }
            inside.declare(&format!("{array}[{i}{offset}]"), of, Access::Counter);
            elements.push((format!("{array}[{i}{offset}]"), array, of));
        }
        let mut targets = Vec::new();
        for _ in 0..self.pick(&[1, 1, 2]) {
            if self.one_in(2) {
                let (mut element, array, of) = self.pick(&elements);
                if self.one_in(4) {
                    let index = self.pick(&[format!("{i} + 1"), format!("{i} + 2"), "20".into()]);
                    element = format!("{array}[{index}]");
                }
                results.push(format!("java.util.Arrays.hashCode({array})"));
                targets.push((of, self.pick(STORES).replace("{}", &element)));
            } else {
                let of = self.pick(&[main, Int, Long]);
                let total = if self.one_in(4) { self.static_field(of, true) } else { local(self, "v", of, "$k") };
                results.push(of.digest(&total));
                targets.push((of, self.pick(REDUCTIONS).replace("{}", &total)));
            }
        }

        let last = self.long_array_length - 5;
        if self.one_in(3) {
            let (element, array, of) = self.pick(&elements);
            let late = format!("{array}[{last} - round % 16]");
            let condition = self.pick(&[
                format!("{element} == {late}"),
                format!("{i} == round + 20 && $X $c $X"),
                "$X == $X".into(),
                format!("{i} + 3 $c ($r ? $I : 200)"),
                format!("{i} * ($r ? 1 << 25 : 3) < -1"),
            ]);
            let interruption = self.pick(INTERRUPTIONS).replace("{}", &condition);
            targets.insert(self.random.usize(..=targets.len()), (of, interruption));
        }

        let from = self.pick(&["0", "0", "1", "$I & 3"]);
        let to = self.pick(&[
            last.to_string(),
            format!("{last} - ($I & 7)"),
            format!("{last} - round * 7 % 33"),
            format!("$r ? $I & 3 : {last}"),
            format!("$r ? Integer.MIN_VALUE + 1 : {last}"),
        ]);
        let (first, end, test, step) = match self.one_in(4) {
            true => (format!("Math.max({to}, 0) - 1"), from.into(), self.pick(&[">=", ">"]), "--"),
            false => (from.into(), to, self.pick(&["<", "<", "<", "+ 1 <="]), "++"),
        };
        let meets = if step == "++" && self.one_in(8) { format!(", {i}End--") } else { String::new() };
        let follows = self.pick(&["".into(), format!(", {follower} += {stride}"), format!(", {follower} -= 3")]);
        let head =
            format!("int {i} = {first}, {i}End = {end};\nfor (; {i} {test} {i}End; {i}{step}{follows}{meets}) {{\n");
        let head = self.fill(Sort::Fixed, Int, &head, 0);
        let (body, _) = self.within(inside, |this| {
            Tree::lines(targets.iter().map(|(of, template)| {
                let depth = this.pick(&[0, 1, 1, 1, 2]);
                this.fill(Sort::Lines, *of, template, depth)
            }))
        });
        let results = results.iter().map(|result| tree![Sort::Lines; format!("sum = sum * 31 + {result};\n")]);
        Some(tree![Sort::Lines; Tree::lines(setup), head, body, "}\n", Tree::lines(results)])
    }
}
