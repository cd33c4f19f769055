//! Comparing the arrays of strings. Most comparisons end within 16 bytes, which are compared in place as two longs. The
//! method's routine does the others.

use super::Expansion;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::Routine;
use crate::compiler::code::Tier;
use crate::compiler::ir::Comparison::{Equal, Less};
use crate::compiler::ir::{Access, NodeId, Op, UnaryOp};
use crate::compiler::parser::Step;

const SHORT_PROBABILITY: f32 = 0.9;

/// Two arrays of bytes that are not null.
struct Pair {
    arrays: [NodeId; 2],
    lengths: [NodeId; 2],
    routine: Routine,
}

impl Pair {
    /// Economy code only calls the routine.
    fn expand(
        at: &mut Expansion,
        arguments: &[NodeId],
        compare: fn(&Pair, &mut Expansion) -> Step<NodeId>,
    ) -> Step<Option<NodeId>> {
        let (&[x, y], Some(routine)) = (arguments, at.method.info.routine) else { return Ok(None) };
        if at.request.tier != Tier::Optimizing {
            return at.routine(routine, arguments).map(Some);
        }
        let arrays = [at.require_non_null(x)?, at.require_non_null(y)?];
        let lengths = arrays.map(|array| at.value(Op::ArrayLength, &[array]));
        compare(&Pair { arrays, lengths, routine }, at).map(Some)
    }

    fn load(&self, at: &mut Expansion, piece: Kind, index: NodeId) -> [NodeId; 2] {
        let anchor = at.effect(Op::Anchor, &[]);
        self.arrays.map(|array| at.load_piece(Access::piece(piece, Kind::Byte), [array, index, anchor]))
    }

    /// The bits that differ in the longs at an index.
    fn differences(&self, at: &mut Expansion, index: NodeId) -> NodeId {
        let [x, y] = self.load(at, Kind::Long, index);
        at.binary(BinaryOp::Xor, x, y)
    }

    fn are_equal(&self, at: &mut Expansion) -> Step<NodeId> {
        let length = self.lengths[usize::from(at.as_integer(self.lengths[1]).is_some())];
        let (are_alike, words) = (at.compare(Equal, self.lengths[0], self.lengths[1]), at.two_words(length));
        let short = |at: &mut Expansion| {
            let (start, none) = (at.int(0), at.integer(Kind::Long, 0));
            let [head, tail] = [start, words.last].map(|index| self.differences(at, index));
            let is_one_word = at.compare(Equal, words.last, start);
            let (head, tail) = (at.select(is_one_word, none, head), at.binary(BinaryOp::Shl, tail, words.excess));
            let all = at.binary(BinaryOp::Or, head, tail);
            let are_equal = at.compare(Equal, all, none);
            Ok(at.boolean(are_equal))
        };
        let long = |at: &mut Expansion| at.routine(self.routine, &self.arrays);
        at.either(are_alike, 0.5, |at| at.either(words.is_enough, SHORT_PROBABILITY, short, long), |at| Ok(at.int(0)))
    }

    /// What is loaded from past the end of the shorter array does not count.
    fn order(&self, at: &mut Expansion) -> Step<NodeId> {
        let [low, high] = [0, 8].map(|index| {
            let index = at.int(index);
            let differences = self.differences(at, index);
            at.value(Op::Unary(UnaryOp::TrailingZeros), &[differences])
        });
        let (is_low_equal, both) = (at.compare_with(Equal, low, 64), at.binary(BinaryOp::Add, low, high));
        let equal_bits = at.select(is_low_equal, both, low);
        let (equal_bytes, shorter) = (at.binary_with(BinaryOp::UShr, equal_bits, 3), at.value(Op::Min, &self.lengths));
        let prefix = at.value(Op::Min, &[equal_bytes, shorter]);
        let short = |at: &mut Expansion| {
            let bytes = self.load(at, Kind::Byte, prefix).map(|byte| at.binary_with(BinaryOp::And, byte, 0xff));
            let [by_bytes, by_lengths] = [bytes, self.lengths].map(|[x, y]| at.binary(BinaryOp::Sub, x, y));
            let has_difference = at.compare(Less, prefix, shorter);
            Ok(at.select(has_difference, by_bytes, by_lengths))
        };
        let is_decided = at.compare_with(Less, prefix, 16);
        at.either(is_decided, SHORT_PROBABILITY, short, |at| at.routine(self.routine, &self.arrays))
    }
}

pub fn equals(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    Pair::expand(at, arguments, Pair::are_equal)
}

pub fn compare_latin1(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    Pair::expand(at, arguments, Pair::order)
}
