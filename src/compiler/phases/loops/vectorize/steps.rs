//! Builds the steps of a kernel, and spells out the operations that the level has no instruction for.

use rustc_hash::FxHashMap;

use super::Outcome;
use crate::classfile::Kind;
use crate::compiler::host::Constant;
use crate::compiler::ir::kernel::Lanewise::{self, *};
use crate::compiler::ir::kernel::{Level, Relation, Step, Unary, Vector};
use crate::compiler::ir::{IntegerStamp, NodeId};

pub(super) const NEEDS_AVX512: &str = "it has an operation that only AVX-512 can do on vectors";

/// What a kernel is given, after the number of rounds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Input {
    /// What a node is on the first round.
    Value(NodeId),
    Constant(Constant),
    /// Of this one of the body's elements, on the first round.
    Address(usize),
    /// The value of such an element.
    Loaded(usize),
}

/// A set of lanes. Negating it costs nothing, as most users can take it either way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Mask {
    /// Absent for all lanes.
    vector: Option<Vector>,
    is_negated: bool,
}

impl Mask {
    pub const ALL: Mask = Mask { vector: None, is_negated: false };
    pub const NONE: Mask = Mask { vector: None, is_negated: true };

    fn of(vector: Vector) -> Mask {
        Mask { vector: Some(vector), is_negated: false }
    }
}

impl std::ops::Not for Mask {
    type Output = Mask;

    fn not(self) -> Mask {
        Mask { is_negated: !self.is_negated, ..self }
    }
}

/// The integer kind with lanes of this kind's size.
pub(super) fn bits_of(kind: Kind) -> Kind {
    [Kind::Byte, Kind::Short, Kind::Int, Kind::Long][kind.size_shift() as usize]
}

pub(super) fn lanes_of(kind: Kind) -> Kind {
    if kind.is_floating() { kind } else { bits_of(kind) }
}

pub(super) fn wider(a: Kind, b: Kind) -> Kind {
    if a.size_shift() >= b.size_shift() { a } else { b }
}

pub(super) struct Steps {
    pub level: Level,
    pub list: Vec<(Step, Kind)>,
    pub inputs: Vec<Input>,
    known: FxHashMap<(Step, Kind), Vector>,
}

impl Steps {
    pub fn new(level: Level) -> Steps {
        Steps { level, list: Vec::new(), inputs: Vec::new(), known: FxHashMap::default() }
    }

    pub fn push(&mut self, step: Step, kind: Kind) -> Vector {
        let append = |list: &mut Vec<_>| {
            list.push((step, kind));
            list.len() - 1
        };
        if step.is_effect() || matches!(step, Step::Accumulator { .. } | Step::Load(_)) {
            return append(&mut self.list);
        }
        *self.known.entry((step, kind)).or_insert_with(|| append(&mut self.list))
    }

    pub fn kind(&self, vector: Vector) -> Kind {
        self.list[vector].1
    }

    /// Its place among the node's inputs.
    pub fn input(&mut self, input: Input) -> usize {
        let known = self.inputs.iter().position(|&other| other == input);
        1 + known.unwrap_or_else(|| {
            self.inputs.push(input);
            self.inputs.len() - 1
        })
    }

    pub fn broadcast(&mut self, input: Input, kind: Kind) -> Vector {
        let input = self.input(input);
        self.push(Step::Broadcast { input }, kind)
    }

    /// The low bits of `bits` in each lane.
    pub fn constant(&mut self, bits: i64, kind: Kind) -> Vector {
        self.broadcast(Input::Constant(Constant::Long(bits)), bits_of(kind))
    }

    pub fn floating(&mut self, value: f64, kind: Kind) -> Vector {
        let bits = if kind == Kind::Float { (value as f32).to_bits().into() } else { value.to_bits() };
        self.constant(bits.cast_signed(), kind)
    }

    fn sign_bit(&mut self, kind: Kind) -> Vector {
        self.constant(IntegerStamp::of(bits_of(kind)).min, kind)
    }

    /// Whether the level lacks most operations on these lanes.
    fn is_poorly_served(&self, kind: Kind) -> bool {
        (self.level, kind) == (Level::Avx2, Kind::Long)
    }

    pub fn resize(&mut self, value: Vector, to: Kind, is_signed: bool) -> Vector {
        match to.size_shift().cmp(&self.kind(value).size_shift()) {
            std::cmp::Ordering::Equal => value,
            order => self.push(Step::Resize { value, is_signed: is_signed && order.is_gt() }, to),
        }
    }

    /// With Java's meaning, but a shift's count is in range. Bytes can neither be multiplied nor shifted.
    pub fn binary(&mut self, op: Lanewise, kind: Kind, x: Vector, y: Vector) -> Vector {
        match op {
            Min | Max if kind.is_floating() => self.floating_extreme(op, kind, x, y),
            Min | Max if self.is_poorly_served(kind) => {
                let is_less = self.compare(Relation::Less, kind, x, y);
                self.blend(if op == Min { is_less } else { !is_less }, x, y)
            }
            // x * y = low(x) * low(y) + (high(x) * low(y) + low(x) * high(y) << 32)
            Mul if self.is_poorly_served(kind) => {
                let [high_x, high_y] = [x, y].map(|factor| self.shift(UShr, kind, factor, 32));
                let [low, left, right] =
                    [(x, y), (high_x, y), (x, high_y)].map(|(x, y)| self.binary(MulUnsigned, kind, x, y));
                let middle = self.binary(Add, kind, left, right);
                let middle = self.shift(Shl, kind, middle, 32);
                self.binary(Add, kind, low, middle)
            }
            Shr if self.is_poorly_served(kind) => self.with_sign_removed(x, |this, x| this.binary(UShr, kind, x, y)),
            // Only the last operand can be in memory.
            Add | Mul | MulSigned | MulUnsigned | And | Or | Xor | Min | Max
                if matches!(self.list[x].0, Step::Load(_)) =>
            {
                self.push(Step::Binary(op, y, x), kind)
            }
            _ => self.push(Step::Binary(op, x, y), kind),
        }
    }

    pub fn binary_with(&mut self, op: Lanewise, kind: Kind, x: Vector, constant: i64) -> Vector {
        let y = self.constant(constant, kind);
        self.binary(op, kind, x, y)
    }

    pub fn shift(&mut self, op: Lanewise, kind: Kind, x: Vector, count: u8) -> Vector {
        if op == Shr && self.is_poorly_served(kind) {
            return self.with_sign_removed(x, |this, x| this.shift(UShr, kind, x, count));
        }
        self.push(Step::Shift(op, x, count), kind)
    }

    /// `x >> n` is `x >>> n` if `x` is not negative, and otherwise `~(~x >>> n)`.
    fn with_sign_removed(&mut self, x: Vector, shift: impl FnOnce(&mut Steps, Vector) -> Vector) -> Vector {
        let zero = self.constant(0, Kind::Long);
        let sign = self.push(Step::Compare(Relation::Less, x, zero), Kind::Long);
        let positive = self.binary(Xor, Kind::Long, x, sign);
        let shifted = shift(self, positive);
        self.binary(Xor, Kind::Long, shifted, sign)
    }

    /// The instruction answers with `y` if the two are equal or unordered. Java wants the right zero, and `x` if it is NaN.
    fn floating_extreme(&mut self, op: Lanewise, kind: Kind, x: Vector, y: Vector) -> Vector {
        let plain = self.push(Step::Binary(op, x, y), kind);
        let (are_equal, merged) =
            (self.compare(Relation::Equal, kind, x, y), self.binary(if op == Min { Or } else { And }, kind, x, y));
        let ordered = self.blend(are_equal, merged, plain);
        let is_number = self.compare(Relation::Equal, kind, x, x);
        self.blend(is_number, ordered, x)
    }

    pub fn negate(&mut self, kind: Kind, x: Vector) -> Vector {
        let (op, from) = if kind.is_floating() { (Xor, self.sign_bit(kind)) } else { (Sub, self.constant(0, kind)) };
        self.binary(op, kind, from, x)
    }

    pub fn abs(&mut self, kind: Kind, x: Vector) -> Vector {
        if kind.is_floating() {
            let sign = self.sign_bit(kind);
            self.binary(AndNot, kind, sign, x)
        } else if self.is_poorly_served(kind) {
            let negated = self.negate(kind, x);
            self.binary(Max, kind, x, negated)
        } else {
            self.push(Step::Unary(Unary::Abs, x), kind)
        }
    }

    /// Java's cast, where at least one of the kinds is floating.
    pub fn convert(&mut self, value: Vector, from: Kind, to: Kind) -> Outcome<Vector> {
        if self.is_poorly_served(from) || self.is_poorly_served(to) {
            return Err(NEEDS_AVX512);
        }
        let converted = self.push(Step::Convert { value, from }, to);
        if to.is_floating() {
            return Ok(converted);
        }
        let all = IntegerStamp::of(to);
        let (beyond, greatest, zero) =
            (self.floating(-(all.min as f64), from), self.constant(all.max, to), self.constant(0, to));
        let is_too_large = self.compare(Relation::LessOrEqual, from, beyond, value);
        let clamped = self.blend(is_too_large, greatest, converted);
        let is_number = self.compare(Relation::Equal, from, value, value);
        Ok(self.blend(is_number, clamped, zero))
    }

    pub fn compare(&mut self, relation: Relation, kind: Kind, x: Vector, y: Vector) -> Mask {
        if (relation, self.level) == (Relation::Below, Level::Avx2) {
            let sign = self.sign_bit(kind);
            let [x, y] = [x, y].map(|operand| self.binary(Xor, kind, operand, sign));
            return self.compare(Relation::Less, kind, x, y);
        }
        Mask::of(self.push(Step::Compare(relation, x, y), kind))
    }

    pub fn and(&mut self, a: Mask, b: Mask) -> Mask {
        let (Some(x), Some(y)) = (a.vector, b.vector) else {
            return if a == Mask::ALL || b == Mask::NONE { b } else { a };
        };
        if x == y {
            return if a == b { a } else { Mask::NONE };
        }
        let kind = bits_of(wider(self.kind(x), self.kind(y)));
        let [x, y] = [x, y].map(|vector| self.fit(vector, kind));
        let mut combine = |op, x, y| Mask::of(self.push(Step::Combine(op, x, y), kind));
        match (a.is_negated, b.is_negated) {
            (false, false) => combine(And, x, y),
            (true, false) => combine(AndNot, x, y),
            (false, true) => combine(AndNot, y, x),
            (true, true) => !combine(Or, x, y),
        }
    }

    pub fn or(&mut self, a: Mask, b: Mask) -> Mask {
        !self.and(!a, !b)
    }

    /// A mask for lanes of this kind.
    fn fit(&mut self, mask: Vector, kind: Kind) -> Vector {
        if self.level == Level::Avx2 { self.resize(mask, bits_of(kind), true) } else { mask }
    }

    /// The mask as a step of its own, for lanes of this kind if that matters.
    pub fn materialize(&mut self, mask: Mask, kind: Option<Kind>) -> Vector {
        let mut vector = mask.vector.unwrap_or_else(|| {
            let zero = self.constant(0, Kind::Byte);
            self.push(Step::Compare(Relation::Equal, zero, zero), Kind::Byte)
        });
        if mask.is_negated {
            vector = self.push(Step::Not(vector), bits_of(self.kind(vector)));
        }
        kind.map_or(vector, |kind| self.fit(vector, kind))
    }

    pub fn blend(&mut self, mask: Mask, if_set: Vector, if_clear: Vector) -> Vector {
        let (if_set, if_clear) = if mask.is_negated { (if_clear, if_set) } else { (if_set, if_clear) };
        let (Some(mask), kind) = (mask.vector.filter(|_| if_set != if_clear), self.kind(if_set)) else { return if_set };
        let mask = self.fit(mask, kind);
        self.push(Step::Blend { mask, if_set, if_clear }, kind)
    }
}
