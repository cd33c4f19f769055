//! Conditions. A rule may answer with the opposite condition, so they come as a [`Test`].

use super::evaluate;
use crate::classfile::Kind;
use crate::classfile::arithmetic::{BinaryOp, Condition};
use crate::compiler::host::{ClassId, Constant, Host};
use crate::compiler::ir::Comparison::{self, Below, Equal, Less, LessOrEqual, NoCommonBits};
use crate::compiler::ir::{Graph, IntegerStamp, NodeId, ObjectStamp, Op, Stamp, TypeTest};

/// A condition or its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub node: NodeId,
    pub is_negated: bool,
}

impl Test {
    /// That a condition is as expected.
    pub fn that(node: NodeId, expected: bool) -> Test {
        Test { node, is_negated: !expected }
    }

    pub fn negated_if(self, negate: bool) -> Test {
        Test { is_negated: self.is_negated != negate, ..self }
    }
}

impl std::ops::Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        self.negated_if(true)
    }
}

/// The outcome of a comparison of integers, if it is the same for all that have these stamps.
pub fn decide_by_ranges(comparison: Comparison, x: IntegerStamp, y: IntegerStamp) -> Option<bool> {
    let less = if x.max < y.min { Some(true) } else { (x.min >= y.max).then_some(false) };
    match comparison {
        Equal if x.min == x.max && x == y => Some(true),
        Equal => (x.join(y).is_none() || (y.min == y.max && !x.contains(y.min))).then_some(false),
        Less => less,
        Below if y.min >= 0 && x.min >= 0 => less,
        Below => ((y.min >= 0 && x.max < 0) || (y.min, y.max) == (0, 0)).then_some(false),
        NoCommonBits => (x.bits & y.bits == 0).then_some(true),
        LessOrEqual => None,
    }
}

/// The outcome of a type test for the objects with this stamp, null aside.
pub fn decide_by_type(test: TypeTest, stamp: ObjectStamp, host: &dyn Host) -> Option<bool> {
    let passing = ObjectStamp::passing(TypeTest { allows_null: true, ..test });
    if stamp.implies(passing, host) { Some(true) } else { stamp.excludes_type_of(passing, host).then_some(false) }
}

impl Graph<'_> {
    /// The simplest form of a condition.
    pub fn test(&mut self, op: Op, inputs: &[NodeId]) -> Test {
        self.fold_condition(op, inputs).unwrap_or_else(|| Test::that(self.unique(op, inputs, |_| Stamp::Void), true))
    }

    pub fn truth(&mut self, holds: bool) -> Test {
        self.test(Op::Truth(holds), &[])
    }

    pub fn known(&self, test: Test) -> Option<bool> {
        if let Op::Truth(holds) = self.op(test.node) { Some(holds != test.is_negated) } else { None }
    }

    pub fn compare(&mut self, comparison: Comparison, x: NodeId, y: NodeId) -> Test {
        self.test(Op::Compare(comparison), &[x, y])
    }

    /// Compares an int or a long with a constant.
    pub fn compare_with(&mut self, comparison: Comparison, x: NodeId, y: i64) -> Test {
        let y = self.integer(self.kind(x), y);
        self.compare(comparison, x, y)
    }

    /// A signed comparison of integers, or one of references for equality.
    pub fn relation(&mut self, condition: Condition, x: NodeId, y: NodeId) -> Test {
        let test = match condition {
            Condition::Eq | Condition::Ne => self.compare(Equal, x, y),
            Condition::Lt | Condition::Ge => self.compare(Less, x, y),
            Condition::Gt | Condition::Le => self.compare(Less, y, x),
        };
        test.negated_if(matches!(condition, Condition::Ne | Condition::Ge | Condition::Le))
    }

    pub fn is_null(&mut self, object: NodeId) -> Test {
        let null = self.constant(Constant::Null);
        self.compare(Equal, object, null)
    }

    pub fn instance_of(&mut self, object: NodeId, test: TypeTest) -> Test {
        self.test(Op::InstanceOf(test), &[object])
    }

    /// Another form of a condition, if a rule applies.
    pub fn fold_condition(&mut self, op: Op, inputs: &[NodeId]) -> Option<Test> {
        match (op, inputs) {
            (Op::Compare(comparison), &[x, y]) => self.fold_comparison(comparison, x, y),
            (Op::InstanceOf(test), &[object]) => self.fold_instance_of(test, object),
            (Op::IsSubtype, &[sub, of]) if sub == of => Some(self.truth(true)),
            (Op::IsSubtype, &[sub, of]) => {
                let class = self.as_class(of)?;
                Some(match self.as_class(sub) {
                    Some(sub) => self.truth(self.host.is_subtype(sub, class)),
                    None => self.instance_of(self.as_unary(sub, Op::ClassOf)?, TypeTest::subtype(class)),
                })
            }
            _ => None,
        }
    }

    fn fold_comparison(&mut self, comparison: Comparison, x: NodeId, y: NodeId) -> Option<Test> {
        if let Some((x, y)) = self.as_constant(x).zip(self.as_constant(y)) {
            return Some(self.truth(evaluate::comparison(comparison, x, y)));
        }
        if matches!(comparison, Equal | NoCommonBits) && self.is_out_of_order(x, y) {
            return Some(self.compare(comparison, y, x));
        }
        let outcome = |constant: Constant, value: Constant, is_left: bool| {
            let (x, y) = if is_left { (value, constant) } else { (constant, value) };
            evaluate::comparison(comparison, x, y)
        };
        let folded = match (self.as_constant(x), self.as_constant(y)) {
            (_, Some(constant)) => self.fold_few_values(x, |value| outcome(constant, value, true)),
            (Some(constant), _) => self.fold_few_values(y, |value| outcome(constant, value, false)),
            _ => None,
        };
        folded.or_else(|| match self.kind(x) {
            Kind::Reference => self.fold_identity(x, y),
            Kind::Int | Kind::Long => self.fold_integer_comparison(comparison, x, y),
            _ => None,
        })
    }

    /// A test of a node that chooses among a few constants is a test of how it chooses.
    fn fold_few_values(&mut self, node: NodeId, holds: impl Fn(Constant) -> bool) -> Option<Test> {
        match (self.op(node), self.inputs(node)) {
            (Op::Select, &[condition, x, y]) => {
                let (if_true, if_false) = (holds(self.as_constant(x)?), holds(self.as_constant(y)?));
                Some(if if_true == if_false { self.truth(if_true) } else { Test::that(condition, if_true) })
            }
            (Op::ThreeWay { unordered }, &[x, y]) => {
                let outcomes = [-1, 0, 1].map(|result| holds(Constant::Int(result)));
                // What a comparison can say is false for NaN, and for integers it holds for one result only.
                let negate = match self.kind(x) {
                    Kind::Long => outcomes.iter().filter(|&&holds| holds).count() > 1,
                    _ => holds(Constant::Int(unordered.into())),
                };
                let test = match outcomes.map(|holds| holds != negate) {
                    [false, false, false] => self.truth(false),
                    [true, false, false] => self.compare(Less, x, y),
                    [false, true, false] => self.compare(Equal, x, y),
                    [false, false, true] => self.compare(Less, y, x),
                    [true, true, false] => self.compare(LessOrEqual, x, y),
                    [false, true, true] => self.compare(LessOrEqual, y, x),
                    _ => return None,
                };
                Some(test.negated_if(negate))
            }
            _ => None,
        }
    }

    fn fold_integer_comparison(&mut self, comparison: Comparison, x: NodeId, y: NodeId) -> Option<Test> {
        let (left, right) = (self.integer_stamp(x), self.integer_stamp(y));
        if let Some(holds) = decide_by_ranges(comparison, left, right) {
            return Some(self.truth(holds));
        }
        if x == y && comparison != NoCommonBits {
            return Some(self.truth(comparison == Equal));
        }
        if self.kind(x) == Kind::Long
            && let Some([x, y]) = self.as_ints([x, y])
        {
            return Some(self.compare(comparison, x, y));
        }
        let is_zero_test = comparison == Equal && self.as_integer(y) == Some(0);
        Some(match (self.op(x), self.inputs(x)) {
            (Op::Binary(BinaryOp::And), &[a, b]) if is_zero_test => self.compare(NoCommonBits, a, b),
            // a & 2^n == 2^n exactly if that bit is set
            (Op::Binary(BinaryOp::And), &[a, b])
                if comparison == Equal && b == y && self.as_integer(y).is_some_and(|bit| bit.count_ones() == 1) =>
            {
                !self.compare(NoCommonBits, a, b)
            }
            (Op::Binary(BinaryOp::Sub | BinaryOp::Xor), &[a, b]) if is_zero_test => self.compare(Equal, a, b),
            // a % 2^n == 0 exactly if its low n bits are clear, whatever its sign
            (Op::Binary(BinaryOp::Rem), &[a, b, _]) if is_zero_test => {
                let power = self.as_integer(b).filter(|&b| b > 0 && b.count_ones() == 1)?;
                self.compare_with(NoCommonBits, a, power - 1)
            }
            (Op::ClassOf, &[object]) if comparison == Equal => {
                self.instance_of(object, TypeTest::exact(self.as_class(y)?))
            }
            // 0 <= a % y < y, if neither is negative
            (Op::Binary(BinaryOp::Rem), &[_, b, _])
                if comparison == Below && b == y && left.min >= 0 && right.min >= 0 =>
            {
                self.truth(true)
            }
            // 0 <= a & (y - 1) < y, if y is positive
            (Op::Binary(BinaryOp::And), &[a, b]) if comparison == Below && right.min >= 0 => {
                [a, b].into_iter().find(|&mask| self.as_binary_with(mask, BinaryOp::Add) == Some((y, -1)))?;
                !self.compare_with(Equal, y, 0)
            }
            _ => return None,
        })
    }

    /// The ints that two longs were widened from. Widening keeps equality and both orders.
    fn as_ints(&mut self, longs: [NodeId; 2]) -> Option<[NodeId; 2]> {
        let fits = |long| self.as_integer(long).is_some_and(|value| i32::try_from(value).is_ok());
        let all_fit = longs.iter().all(|&long| fits(long) || self.as_widened(long).is_some());
        all_fit.then(|| longs.map(|long| self.convert(long, Kind::Int)))
    }

    fn fold_identity(&mut self, x: NodeId, y: NodeId) -> Option<Test> {
        let (left, right) = (self.object_stamp(x), self.object_stamp(y));
        let (a, b) = (self.unrefined(x), self.unrefined(y));
        let one_is_object = left.is_non_null || right.is_non_null;
        let differ = left.is_null || right.is_null || left.excludes_type_of(right, self.host);
        Some(match self.as_mirror(a).zip(self.as_mirror(b)) {
            _ if a == b => self.truth(true),
            _ if (one_is_object && differ) || self.are_distinct_objects(a, b) => self.truth(false),
            Some((a, b)) => self.compare(Equal, a, b),
            // Pis would only hide that two comparisons are the same.
            None if (a, b) != (x, y) => self.compare(Equal, a, b),
            None => return None,
        })
    }

    fn fold_instance_of(&mut self, test: TypeTest, object: NodeId) -> Option<Test> {
        let stamp = self.object_stamp(object);
        if stamp.is_null {
            return Some(self.truth(test.allows_null));
        }
        let info = self.host.class(test.class);
        let is_object_class = !test.is_exact && info.name == "java/lang/Object";
        let simplest = TypeTest {
            is_exact: test.is_exact || info.is_final,
            allows_null: test.allows_null && !stamp.is_non_null,
            ..test
        };
        Some(match decide_by_type(test, stamp, self.host).or(is_object_class.then_some(true)) {
            Some(passes) if passes == test.allows_null => self.truth(passes),
            Some(passes) => self.is_null(object).negated_if(passes),
            None if simplest != test => self.instance_of(object, simplest),
            None => return None,
        })
    }

    /// What a test shows about an object where it holds.
    pub fn object_fact(&self, test: Test) -> Option<(NodeId, ObjectStamp)> {
        match (self.op(test.node), self.inputs(test.node)) {
            (Op::Compare(Equal), &[object, null]) if self.as_constant(null) == Some(Constant::Null) => {
                Some((object, if test.is_negated { ObjectStamp::NON_NULL } else { ObjectStamp::NULL }))
            }
            (Op::InstanceOf(tested), &[object]) if !test.is_negated => Some((object, ObjectStamp::passing(tested))),
            (Op::InstanceOf(tested), &[object]) if tested.allows_null => Some((object, ObjectStamp::NON_NULL)),
            _ => None,
        }
    }
}

impl TypeTest {
    /// As `instanceof`.
    pub fn subtype(class: ClassId) -> TypeTest {
        TypeTest { class, is_exact: false, allows_null: false }
    }

    /// As `checkcast`.
    pub fn cast(class: ClassId) -> TypeTest {
        TypeTest { class, is_exact: false, allows_null: true }
    }

    pub fn exact(class: ClassId) -> TypeTest {
        TypeTest { class, is_exact: true, allows_null: false }
    }
}
