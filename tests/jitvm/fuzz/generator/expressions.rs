//! Expressions. Each has exactly its static type, and needs no further parentheses.

use super::{Access, Body, DYNAMIC_CALL_STEPS, FIRST_LATE_ROUND, Generator, Method, ROUNDS, kernels};
use crate::fuzz::tree::{Sort, Tree, tree};
use crate::fuzz::types::Type::{self, *};

const ANY: &[&str] = &[
    "($Z ? $T : $T)",
    "($r ? $T : @T)",
    "$A[$i]",
    "@A[$i]",
    "@A[($I >>> 1) % @A.length]",
    "(@I >= 0 && @I < @A.length ? @A[@I] : $T)",
    "(#T = $T)",
    "(switch ($I & 3) { case 0 -> $T; case 1, 2 -> @T; default -> $T; })",
];

const PRIMITIVE: &[&str] = &[
    "@N.`f",
    "@N.`f",
    "$N.`f",
    "($r ? null : @N).`f",
    "((round & 1) == 0 ? @N.`f : $T)",
    "(@N.next == null ? $T : @N.next.`f)",
    "!@N.next.`f",
    "`w.valueOf($T).`TValue()",
    "($Z ? `w.valueOf($T) : `w.valueOf($T)).`TValue()",
    "($Z ? new Node($I) : @N).`f",
    "((`T) ($Z ? (Object) `w.valueOf($T) : $Z ? `w.valueOf(@T) : java.util.Objects.requireNonNull(@T)))",
    "($Z ? java.util.Optional.<`w>of($T) : java.util.Optional.<`w>empty()).orElse($T).`TValue()",
    "(@O instanceof `w ? (`T) @O : $T)",
    "!((`T) $O)",
];

const NUMERIC: &[&str] = &["((`T) $X)", "((`T) $X)", "((`T) ($X + $T))", "(#T++)", "(--#T)", "(#T $o= $T)"];

/// For the types that the JVM computes in.
const ARITHMETIC: &[&str] = &[
    "($T $o $T)",
    "($T $o $T)",
    "($T $o $T)",
    "($T $o $k)",
    "($k $o $T)",
    "(($T @o $k) @o $k)",
    "(($T $o @T) $o @T)",
    "(@T $o ($T $o @T))",
    "(@T $o @T)",
    "(-$T)",
    "($T / $d)",
    "($T % $d)",
    "(@T $c $k ? @T : $k)",
    "Math.min($T, $T)",
    "Math.max($T, $T)",
    "Math.abs($T)",
];

const INTEGER: &[&str] = &[
    "(~$T)",
    "($T $> $s)",
    "($T $> $Y)",
    "(($T $> @s) $> @s)",
    "(($T $> $s) $> $s)",
    "(($T $> $s) & $k)",
    "(@T << @I | @T >>> -@I)",
    "(@T & (@T - 1))",
    "($T & ~$T)",
    "($T + $T * 8 + $k)",
    "(@T == 0 ? $T : $T / @T)",
    "(@T > 0 ? $T % @T : $T)",
    "(@T - @T / @d * @d)",
    "(@T / @d $o @T % @d)",
    "((`T) (byte) $T)",
    "((`T) (char) $T)",
    "((`T) (short) $T)",
    "((`T) (int) $T)",
    "((`T) ($Z ? 1 : 0))",
    "`w.rotateLeft($T, $I)",
    "`w.rotateRight($T, $s)",
    "`w.reverseBytes($T)",
    "`w.highestOneBit($T)",
    "`w.lowestOneBit($T)",
    "((`T) `w.bitCount($T))",
    "((`T) `w.numberOfLeadingZeros($T))",
    "((`T) `w.numberOfTrailingZeros($T))",
    "((`T) `w.signum($T))",
    "((`T) `w.compare($T, $T))",
    "(($Z ? `w.compare($T, $T) : $Z ? ($Z ? 1 : 0) : $I) $c 0 ? $T : $T)",
    "((`T) `w.compareUnsigned($T, $T))",
    "`w.divideUnsigned($T, $d)",
    "`w.remainderUnsigned($T, $d)",
    "Math.floorMod($T, $d)",
    "Math.floorDiv($T, $d)",
    "!Math.addExact($T, $T)",
    "!Math.subtractExact($T, $T)",
    "!Math.multiplyExact($T, $T)",
    "!Math.negateExact($T)",
];

const INT: &[&str] = &[
    "round",
    "@A.length",
    "($X $c $X ? 1 : 0)",
    "($B + $C)",
    "($S >>> $s)",
    "($B & 255)",
    "$N.key",
    "java.util.stream.IntStream.of($I, $I, $I).filter(`v -> `v % 3 != 0).map(`v -> `v * $k).sum()",
    "atomic.getAndAdd($I)",
    "atomic.getAndSet($I)",
    "$H.size",
    "$H.apply($I)",
    "@H.apply($I)",
    "@H.twice($I)",
    "((int) @H.weigh($I))",
    "($r ? null : @H).apply($I)",
    "$P.apply($I)",
    "@P.apply($I)",
    "@P.twice($I)",
    "Float.floatToIntBits($F)",
    "Float.compare($F, $F)",
    "Double.compare($D, $D)",
    "Math.round($F)",
    "((int) ($J >>> 32))",
    "!Math.toIntExact($J)",
    "!java.util.Objects.checkIndex($I, $I)",
    "$W.length()",
    "$W.hashCode()",
    "$W.indexOf($I & 127)",
    "$W.indexOf($W)",
    "$W.compareTo($W)",
    "($W + $I).hashCode()",
    "((int) @W.charAt(($I >>> 1) % @W.length()))",
    "!((int) $W.charAt($I & 3))",
    "new StringBuilder().append($W).append($I).length()",
    "(switch ($W) { case \"Aa\" -> $I; case \"BB\", \"a\" -> $I; default -> $I; })",
    // A loop that runs while values wait on the operand stack.
    "($I + switch (0) { default -> { int `v = $I & 255; while (`v % 5 != 0) `v++; yield `v; } })",
];

const LONG: &[&str] = &[
    "($I & 0xffffffffL)",
    "((long) $I * $I)",
    "((long) ($I + $I))",
    "Math.multiplyHigh($J, $J)",
    "Math.round($D)",
    "Double.doubleToLongBits($D)",
    "$H.weigh($J)",
];

const FLOATING: &[&str] = &[
    "((`T) (round & 3) $c 1 ? @T : $T)",
    "((round & 1) * @T $c @T ? $T : $k)",
    "Math.signum($T)",
    "((`T) Math.sqrt($T))",
    "((`T) (float) $T)",
    "((`T) (long) $T)",
];
const FLOAT: &[&str] = &["Float.intBitsToFloat($I)"];
const DOUBLE: &[&str] = &["Math.floor($D)", "Math.ceil($D)", "Math.rint($D)", "Double.longBitsToDouble($J)"];
const NARROW: &[&str] = &[
    "((`T) Character.reverseBytes((char) $T))",
    "((`T) Short.reverseBytes((short) $T))",
    "((`T) ($T $o $I))",
    "((`T) ($I $> $s))",
    "((`T) (-$T))",
];

/// Their own type is the one that they compare.
const COMPARISONS: &[&str] = &[
    "($T $c $T)",
    "($T $c $X)",
    "(@T $c $k)",
    "(@T $c $k)",
    "(!($T $c $T))",
    "(@T + $k $c @T)",
    "($T + $k $c $k)",
    "($T - $T $c 0)",
    "(@T $c @k && @T $c @k)",
    "(@T $c $k || @T $c $k)",
    "(@T >= 0 && @T < $T)",
    "(@T >= $k && @T <= $k)",
    "(`w.compare($T, $T) $c 0)",
    "(($Y & 1 << $s) == 0)",
    "(($Y & 3) != 0)",
    "(Integer.compareUnsigned($I, $I) $c 0)",
];

const BOOLEAN: &[&str] = &[
    "(!$Z)",
    "($Z && $Z)",
    "($Z || $Z)",
    "($Z & $Z)",
    "($Z ^ $Z)",
    "($Z == $Z)",
    "$r",
    "atomic.compareAndSet(atomic.get() & $I, $I)",
    "($N == $N)",
    "(@N.next == $N)",
    "(@N.any != null)",
    "($O == $N)",
    "($O == null)",
    "($O instanceof Node)",
    "($O instanceof Op)",
    "($O instanceof Number)",
    "($O instanceof Object[])",
    "($O instanceof Op[])",
    "($O instanceof Comparable)",
    "($H instanceof $h)",
    "($P instanceof $h)",
    "($H.getClass() == $h.class)",
    "($H.getClass() == $H.getClass())",
    "$h.class.isInstance($O)",
    "Thread.holdsLock(@N)",
    "$W.equals($O)",
    "$W.equals($W)",
    "$W.startsWith($W)",
    "(Integer.valueOf($I & 3) == Integer.valueOf($I & 3))",
];

const NODE: &[&str] = &[
    "new Node($I)",
    "new Node($I)",
    "new Node($I).link($N)",
    "($Z ? new Node($I) : @N)",
    "(@N.next == null ? @N : @N.next)",
    "(@O instanceof Node ? (Node) @O : $N)",
    "!((Node) java.util.Objects.requireNonNull($O))",
    "@N.copy()",
];

const SHAPE: &[&str] = &[
    "((Shape) new $h($I))",
    "((Shape) new $h($I))",
    "shape($I)",
    "shape(round)",
    "($r ? Late.make($I) : $H)",
    "(@P instanceof Shape ? (Shape) @P : $H)",
    "!((Shape) ($h) $H)",
];

const OP: &[&str] = &["((Op) $l)", "((Op) $l)", "((Op) $H)", "((Op) Integer::bitCount)"];
const TEXT: &[&str] = &["Integer.toString($I)", "String.valueOf((char) $I)", "@W.substring(@W.length() / 2)"];

const OBJECT: &[&str] = &[
    "((Object) $N)",
    "((Object) $H)",
    "((Object) $P)",
    "((Object) $W)",
    "((Object) $X)",
    "((Object) $I)",
    "((Object) new int[$i & 3])",
    "((Object) new $h[1])",
    "new Object()",
    "@N.any",
    "((Object) @N.next)",
];

/// Their own type is that of the elements.
const ARRAYS: &[&str] =
    &["(new `A {$T, $T, @T, $k})", "(new `A {@T, $k, $T, $k, $T})", "@A.clone()", "java.util.Arrays.copyOf(@A, 4)"];
const PRIMITIVE_ARRAYS: &[&str] =
    &["(new `T[4])", "(new `T[4 + ($I & 7)])", "(new `T[$r ? -1 : 6])", "java.util.Arrays.copyOf($A, 4 + ($I & 15))"];
const COVARIANT_ARRAYS: &[&str] = &["((Object[]) new Node[] {$N, @N, @N, @N})", "((Object[]) new Number[4])"];

impl Generator {
    pub(super) fn expression(&mut self, of: Type, depth: usize) -> Tree {
        let compound = (depth > 0 && !self.one_in(5)).then(|| self.compound(of, depth - 1)).flatten();
        compound.unwrap_or_else(|| {
            self.spend(1);
            if of != Boolean && self.one_in(5) {
                self.constant(of)
            } else if of == Boolean && !self.one_in(4) {
                let compared = self.type_that(Type::is_numeric);
                self.fill(Sort::Value(of), compared, "(@T $c $T)", 0)
            } else {
                tree![Sort::Value(of); self.variable(of, false)]
            }
        })
    }

    fn compound(&mut self, of: Type, depth: usize) -> Option<Tree> {
        if self.body.is_kernel {
            return self.fill_any(Sort::Value(of), of, kernels::OPERATIONS, depth);
        }
        if self.one_in(6)
            && let Some(method) = self.affordable_method(|method| method.result == of)
        {
            return Some(self.call(&method, "($I & 3)", depth));
        }
        let tables: &[&[&str]] = match of {
            Boolean => &[COMPARISONS, COMPARISONS, COMPARISONS, BOOLEAN, BOOLEAN, PRIMITIVE, ANY],
            Byte | Short | Char => &[NARROW, NUMERIC, PRIMITIVE, ANY],
            Int => &[ARITHMETIC, ARITHMETIC, INTEGER, INT, INT, NUMERIC, PRIMITIVE, ANY],
            Long => &[ARITHMETIC, ARITHMETIC, INTEGER, INTEGER, LONG, NUMERIC, PRIMITIVE, ANY],
            Float => &[ARITHMETIC, ARITHMETIC, ARITHMETIC, FLOATING, FLOAT, NUMERIC, PRIMITIVE, ANY],
            Double => &[ARITHMETIC, ARITHMETIC, ARITHMETIC, FLOATING, DOUBLE, NUMERIC, PRIMITIVE, ANY],
            Node => &[NODE, NODE, ANY],
            Shape => &[SHAPE, SHAPE, ANY],
            Op => &[OP, OP, ANY],
            Text => &[TEXT, ANY],
            Object => &[OBJECT, OBJECT, ANY],
            Array(Object) => &[ARRAYS, COVARIANT_ARRAYS, ANY],
            Array(&Array(_)) => &[ARRAYS, &["(new int[4][4 + ($I & 1)])"], ANY],
            Array(element) if element.is_primitive() => &[ARRAYS, PRIMITIVE_ARRAYS, ANY],
            Array(_) => &[ARRAYS, ANY],
        };
        let table = self.pick(tables);
        let own = match of {
            Boolean if table == COMPARISONS => self.type_that(Type::is_numeric),
            Array(&element) if table != ANY => element,
            _ => of,
        };
        self.fill_any(Sort::Value(of), own, table, depth)
    }

    pub(super) fn constant(&mut self, of: Type) -> Tree {
        match of {
            Shape => self.fill(Sort::Value(of), Int, "((Shape) new $h($k))", 0),
            Node => self.fill(Sort::Value(of), Int, "new Node($k)", 0),
            Array(&element) => self.fill(Sort::Value(of), element, "(new `A {$k, $k, $k, $k})", 0),
            _ => tree![Sort::Value(of); of.constant(&mut self.random)],
        }
    }

    /// It is false until the code around it has been compiled.
    pub(super) fn rare_condition(&mut self) -> Tree {
        // Few rounds are special, because each brings a compilation.
        let round = self.pick(&[FIRST_LATE_ROUND, FIRST_LATE_ROUND + 1, ROUNDS - 4]);
        let template = self.pick(&["(round == {})", "(round == {})", "(round >= {})", "(round >= {} && $Z)"]);
        self.fill(Sort::Value(Boolean), Boolean, &template.replace("{}", &round.to_string()), 0)
    }

    pub(super) fn divisor(&mut self, of: Type, depth: usize) -> Tree {
        let sort = Sort::Value(of);
        match self.random.u8(..6) {
            _ if !of.is_integral() => self.expression(of, depth),
            0 | 1 if self.body.may_throw => self.expression(of, depth),
            0 => self.fill(sort, of, "($r ? 0 : $T | 1)", depth),
            1 | 2 => self.fill(sort, of, "($T | 1)", depth),
            _ => tree![sort; of.integer(Some(of.edge(&mut self.random)).filter(|&edge| edge != 0).unwrap_or(7))],
        }
    }

    pub(super) fn lambda(&mut self, depth: usize) -> Tree {
        let variables =
            self.body.variables.iter().filter(|variable| variable.access == Access::Final).cloned().collect();
        let parameter = self.name("x");
        let (result, _) =
            self.within(Body { variables, most_steps: DYNAMIC_CALL_STEPS - 1, ..Body::default() }, |this| {
                this.body.declare(&parameter, Int, Access::Final);
                this.expression(Int, depth + 1)
            });
        tree![Sort::Fixed; parameter, " -> ", result]
    }

    pub(super) fn affordable_method(&mut self, test: impl Fn(&Method) -> bool) -> Option<Method> {
        let methods = self.methods.iter().filter(|method| test(method) && self.can_afford(method.steps));
        self.random.choice(methods.cloned().collect::<Vec<_>>())
    }

    /// `recursion` is the template for the depth of a recursive method.
    pub(super) fn call(&mut self, method: &Method, recursion: &str, depth: usize) -> Tree {
        self.spend(method.steps);
        self.methods.iter_mut().for_each(|other| other.is_called |= other.name == method.name);
        let first = method.is_recursive.then(|| self.fill(Sort::Fixed, Int, recursion, 0));
        let others: Vec<Tree> = method.parameters.iter().map(|&of| self.expression(of, depth)).collect();
        let arguments = Tree::separated_by_commas(first.into_iter().chain(others));
        tree![Sort::Value(method.result); format!("{}(", method.name), arguments, ")"]
    }
}
