//! Statements other than loops. Each can complete normally, so javac finds none unreachable.

use super::{Access, Generator, Method, Variable};
use crate::fuzz::tree::{Sort, Tree, tree};
use crate::fuzz::types::Type::{self, *};

/// How deep the expressions of a statement nest.
pub const DEPTH: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Statement {
    Assignment,
    Update,
    HeapEffect,
    Objects,
    Local,
    Digest,
    Call,
    Jump,
    Throw,
    Litter,
    Branch,
    Region,
    Switch,
    Loop,
    Kernel,
}

use Statement::*;

/// The common kinds are listed more than once.
impl Statement {
    const SIMPLE: [Statement; 14] = [
        Assignment, Assignment, Update, Update, Update, HeapEffect, HeapEffect, Objects, Local, Digest, Call, Jump,
        Throw, Litter,
    ];
    const COMPOUND: [Statement; 12] =
        [Branch, Branch, Branch, Region, Region, Region, Switch, Loop, Loop, Loop, Loop, Loop];
    pub const FAVOURITES: [Statement; 12] =
        [Update, HeapEffect, Objects, Objects, Objects, Call, Branch, Region, Loop, Loop, Kernel, Kernel];
}

const ASSIGNMENTS: &[&str] = &[
    "#T = $T;\n",
    "#T = $T;\n",
    "#T = $T;\n",
    "if ($Z) #T = $T;\n",
    "if ($r) #T = @T;\n",
    "{ `T `v = #T; #T = @T; @A[$i] = `v; }\n",
];

const UPDATES: &[&str] = &[
    "#T $o= $T;\n",
    "#T += $T;\n",
    "#T += $X;\n",
    "#T++;\n",
    "#T /= $d;\n",
    "{ #T = $T; #T $o= $T; }\n",
    "{ int `v = $r ? $I % 4 : 1 + ($I & 1); @A[`v] += @A[`v - 1]; @A[`v + 1] $o= @T; }\n",
    "{ #T = @A[1]; @A[0] $o= @A[3]; if ($r) @A[2] = @A[5]; }\n",
    "$N.`f = $T;\n",
];

const HEAP_EFFECTS: &[&str] = &[
    "@N.next = $N;\n",
    "$N.next = @N;\n",
    "@N.next = null;\n",
    "@N.any = $O;\n",
    "@N.any = @A;\n",
    "@H.size += $I;\n",
    "if ($r) escaped = @T;\n",
    "if ($r) escaped = @N;\n",
    "if (($I & 7) == 0) escaped = @N;\n",
    "if ($r) #H = Late.make($I);\n",
    "sum += digestOf(escaped);\n",
    "sum += (Object) @A == $A ? 1 : 2;\n",
    "System.arraycopy(@A, $I & 1, $A, $I & 1, $I & 3);\n",
    "System.arraycopy(@A, 0, @A, 1, @A.length - 1);\n",
    "sum += java.util.Arrays.equals(@A, @A.clone()) ? 1 : 2;\n",
    "System.arraycopy(@A, 1, @A, 0, 3);\n",
    "!System.arraycopy($A, $I % 5, $A, $i, $I % 7);\n",
    "!System.arraycopy($O, 0, @A, 0, 1);\n",
    "java.util.Arrays.fill(@A, 1, 3, $T);\n",
];

/// They rearrange objects that may never escape, so that identity and aliasing matter.
const OBJECTS: &[&str] = &[
    "#N = new Node($I);\n",
    "#N = @N;\n",
    "if ($Z) #N = new Node($I);\n",
    "if ($Z) #N = @N;\n",
    "if ($Z) #N = $N; else @N.`f++;\n",
    "#N = new Node($I).link(@N);\n",
    "@N.next = $N;\n",
    "@N.next = new Node($I);\n",
    "if (@N.next != null) #N = @N.next;\n",
    "@N.any = $T;\n",
    "@N.`f += $T;\n",
    "@N.`f++;\n",
    "sum = sum * 31 + (@N == $N ? @N.`f < 0 ? 1 : 2 : 3);\n",
    "sum = sum * 31 + @N.digest();\n",
    "if ($r) escaped = @N;\n",
    "synchronized (@N) { if ($r) @N.`f++; }\n",
];

const BRANCHES: &[&str] = &[
    "if ($Z) {\n$b}\n",
    "if ($Z) {\n$b} else {\n$b}\n",
    "if ($Z) {\n$b} else {\n$b}\n",
    "if (@I $c $I) {\n$b} else if (@I $c $I) {\n$b}\n",
    "{ int `v = $I % 9; if (`v < 0 || $Z || `v >= @A.length) sum += $I; else sum += `v; }\n",
    "{ int `v = $I % 9; if (`v > -3 && @I != 2 && `v <= 4) {\n$b} }\n",
    "{ int `v = ($I & 3) - ($r ? 2 : 0); if (`v < 0 || `v > 2 + round / 64) sum += $I; }\n",
    "{ int `v = $r ? $I : $I & 3; if (`v < 0 || `v >= @A.length) sum++; else #T = @A[`v]; }\n",
    "if (@I < round) #T = @A[0]; else if (@I > round) #T = @A[1]; else sum++;\n",
    "{ int `v = round % 7 - 3; if (`v < 0) #T = @T; else if (`v != 0) #T = $T; else {\n$b} }\n",
    "if ((round & 2) == 0) #N = @N.next == null ? @N : @N.next; else sum += @N.key;\n",
    "if (($I + round & 1) == 0) #T = @T;\n",
    "if (round % 3 == 0) { `T `v = @A[$i]; @A[$i] = @T; #T = `v; }\n",
    "{ int `v = $r ? 4 * round : round & 7; sum += @A.length; if ((`v & 4) == 0) @A[`v++] = @A[`v / 2]; sum += `v; }\n",
    "if ($r) {\n$t}\n",
    "if ($r) {\n$t} else {\n$b}\n",
];

const REGIONS: &[&str] = &[
    "try {\n$t} catch (RuntimeException `v) {\nsum += kindOf(`v);\n$b}\n",
    "try {\n$t} catch (RuntimeException `v) {\nsum++;\n}\n",
    "try {\n$t} catch (Failure `v) {\nsum += `v.code;\n} catch (RuntimeException `v) {\n$b}\n",
    "try {\n$t} catch (ArithmeticException | IndexOutOfBoundsException `v) {\n$b}\n",
    "try {\n$t} catch (RuntimeException `v) {\nif ($r) throw `v;\n} finally {\n$b}\n",
    "try {\n$b} finally {\n$b}\n",
    "synchronized ($N) {\n$b}\n",
    "synchronized (@N) {\n$b}\nsynchronized (@N) {\n$b}\n",
    "synchronized (@N) {\nsynchronized ($N) {\n$b}\nsum += Thread.holdsLock(@N) ? 1 : 2;\n}\n",
    "synchronized (@A) {\n$b}\n",
    "synchronized (new Object()) {\n$b}\n",
];

const THROWS: &[&str] = &[
    "!if ($Z) throw new Failure($I);\n",
    "!if ($Z) throw Failure.SHARED;\n",
    "if ($r) throw new Failure($I);\n",
    "if ($r) throw new IllegalStateException();\n",
];

impl Generator {
    /// A few statements in a scope of their own.
    pub(super) fn block(&mut self) -> Tree {
        let (outer, count) = (self.body.variables.len(), self.random.usize(1..=3));
        let statements = self.statements(count);
        Tree::lines([statements, self.close_scope(outer)])
    }

    pub(super) fn statements(&mut self, count: usize) -> Tree {
        Tree::lines((0..count).map_while(|index| (index == 0 || self.body.statements > 0).then(|| self.statement())))
    }

    /// Adds most of the variables that go out of scope to `sum`. The others may be dead.
    pub(super) fn close_scope(&mut self, outer: usize) -> Tree {
        let mut variables = self.body.variables.split_off(outer);
        variables.retain(|_| !self.one_in(4));
        self.spend(4 * variables.len());
        let add = |Variable { text, of, .. }| tree![Sort::Lines; format!("sum = sum * 31 + {};\n", of.digest(&text))];
        Tree::lines(variables.into_iter().map(add))
    }

    fn statement(&mut self) -> Tree {
        self.body.statements = self.body.statements.saturating_sub(1);
        loop {
            let (of, numeric) = (self.any_type(), self.type_that(Type::is_numeric));
            let kind = match self.random.u8(..10) {
                0..3 if self.body.statements > 0 || Statement::SIMPLE.contains(&self.favourite) => self.favourite,
                3..7 if self.body.statements > 0 => self.pick(&Statement::COMPOUND),
                _ => self.pick(&Statement::SIMPLE),
            };
            let statement = match kind {
                Assignment => self.fill_any(Sort::Lines, of, ASSIGNMENTS, DEPTH),
                Update => self.fill_any(Sort::Lines, numeric, UPDATES, DEPTH),
                HeapEffect => self.fill_any(Sort::Lines, of, HEAP_EFFECTS, 1),
                Objects => self.fill_any(Sort::Lines, numeric, OBJECTS, 0),
                Local => {
                    let value = self.expression(of, DEPTH);
                    Some(self.local_holding(of, value))
                }
                Digest => Some(self.fill(Sort::Lines, of, &format!("sum = sum * 31 + {};\n", of.digest("@T")), 0)),
                Call => self.affordable_method(|_| true).map(|method| self.local_from_call(&method, "($I & 3)")),
                Jump => self.jump(),
                Throw => self.fill_any(Sort::Lines, of, THROWS, 1),
                Litter => self.litter(),
                Branch => self.fill_any(Sort::Lines, of, BRANCHES, DEPTH),
                Region => self.fill_any(Sort::Lines, of, REGIONS, 1),
                Switch => Some(self.switch()),
                Loop => self.any_loop(),
                Kernel => self.kernel(),
            };
            if let Some(statement) = statement {
                return statement;
            }
        }
    }

    pub(super) fn local_from_call(&mut self, method: &Method, recursion: &str) -> Tree {
        let call = self.call(method, recursion, 1);
        self.local_holding(method.result, call)
    }

    pub(super) fn local_holding(&mut self, of: Type, value: Tree) -> Tree {
        let (name, access) = (self.name("v"), if self.one_in(4) { Access::Final } else { Access::Assignable });
        self.body.declare(&name, of, access);
        tree![Sort::Lines; format!("{of} {name} = "), value, ";\n"]
    }

    /// Under `--stress=gc`, about one in eight of these collects.
    fn litter(&mut self) -> Option<Tree> {
        const STEPS: usize = 300;
        self.can_afford(STEPS).then(|| self.spend(STEPS))?;
        Some(tree![Sort::Lines; "litter = new long[4000];\n"])
    }

    fn jump(&mut self) -> Option<Tree> {
        let condition = self.pick(&["$r", "$Z", "($I & 7) == 0"]);
        let (own, jump) = match self.random.choice(self.body.labels.clone()) {
            Some(label) if !self.one_in(5) => (Int, format!("{} {label}", self.pick(&["break", "continue"]))),
            _ => (self.body.result?, "{ hash += sum; return $T; }".into()),
        };
        let end = if jump.ends_with('}') { "" } else { ";" };
        Some(self.fill(Sort::Lines, own, &format!("if ({condition}) {jump}{end}\n"), 1))
    }

    /// Dense or sparse, anywhere in the range of `int`, and with cases that fall through.
    fn switch(&mut self) -> Tree {
        let first = self.pick(&[0, 0, -2, 100, i32::MAX - 5, i32::MIN]);
        let spacing = self.pick(&[1, 1, 1, 2, 1000, 1 << 28]);
        let cases = if self.one_in(4) { self.random.i32(7..=13) } else { self.random.i32(2..=6) };
        let mask = if cases < 7 { 7 } else { 15 };
        let selector = match (first, spacing) {
            (0 | -2, 1) => self.pick(&["$I".into(), format!("$I & {mask}"), "$I % 5".into()]),
            _ => format!("($I & {mask}) * {spacing} + {first}"),
        };
        let mut template = format!("switch ({selector}) {{\n");
        for case in 0..=cases {
            let key = first.wrapping_add(case.wrapping_mul(spacing));
            let label = if case < cases { format!("case {key}") } else { "default".into() };
            let action =
                self.pick(&["", " sum += $k;", " sum ^= $k; break;", " #I = $I; break;", " {\n$b}", " {\n$b} break;"]);
            template += &format!("{label}:{action}\n");
        }
        self.fill(Sort::Lines, Int, &(template + "}\n"), 1)
    }
}
