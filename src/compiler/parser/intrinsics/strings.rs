//! Comparing and searching the arrays of strings. Mostly 16 bytes decide, which are taken as two longs. The method's
//! routine does the other cases, and in economy code all of them.

use super::Expansion;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::code::Tier;
use crate::compiler::ir::Comparison::{Below, Equal, Less};
use crate::compiler::ir::{Access, Inputs, NodeId, Op, UnaryOp};
use crate::compiler::parser::Step;

const SHORT_PROBABILITY: f32 = 0.9;
/// A search takes two loads for each byte that it looks for.
const MOST_WANTED: i64 = 4;
/// One in each byte of a long.
const ONES: i64 = 0x0101_0101_0101_0101;

impl Expansion<'_, '_, '_> {
    fn own_routine(&mut self, arguments: &[NodeId]) -> Step<NodeId> {
        let routine = self.method.info.routine.expect("each method here has a routine");
        self.routine(routine, arguments)
    }

    fn if_optimizing(
        &mut self,
        arguments: &[NodeId],
        build: impl FnOnce(&mut Self) -> Step<NodeId>,
    ) -> Step<Option<NodeId>> {
        let value = if self.request.tier == Tier::Optimizing { build(self) } else { self.own_routine(arguments) };
        value.map(Some)
    }

    /// The index of the first byte that is not zero in two longs, or 16.
    fn first_marked(&mut self, words: [NodeId; 2]) -> NodeId {
        let [low, high] = words.map(|word| self.value(Op::Unary(UnaryOp::TrailingZeros), &[word]));
        let (is_in_high, both) = (self.compare_with(Equal, low, 64), self.binary(BinaryOp::Add, low, high));
        let bits = self.select(is_in_high, both, low);
        self.binary_with(BinaryOp::UShr, bits, 3)
    }
}

/// Two arrays of bytes that are not null.
struct Pair {
    arrays: [NodeId; 2],
    lengths: [NodeId; 2],
}

impl Pair {
    fn new(at: &mut Expansion, arguments: &[NodeId]) -> Step<Pair> {
        let arrays = [at.require_non_null(arguments[0])?, at.require_non_null(arguments[1])?];
        Ok(Pair { arrays, lengths: arrays.map(|array| at.value(Op::ArrayLength, &[array])) })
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
        let long = |at: &mut Expansion| at.own_routine(&self.arrays);
        at.either(are_alike, 0.5, |at| at.either(words.is_enough, SHORT_PROBABILITY, short, long), |at| Ok(at.int(0)))
    }

    /// What is loaded from past the end of the shorter array does not count.
    fn order(&self, at: &mut Expansion) -> Step<NodeId> {
        let differences = [0, 8].map(|index| {
            let index = at.int(index);
            self.differences(at, index)
        });
        let (equal_bytes, shorter) = (at.first_marked(differences), at.value(Op::Min, &self.lengths));
        let prefix = at.value(Op::Min, &[equal_bytes, shorter]);
        let short = |at: &mut Expansion| {
            let bytes = self.load(at, Kind::Byte, prefix).map(|byte| at.binary_with(BinaryOp::And, byte, 0xff));
            let [by_bytes, by_lengths] = [bytes, self.lengths].map(|[x, y]| at.binary(BinaryOp::Sub, x, y));
            let has_difference = at.compare(Less, prefix, shorter);
            Ok(at.select(has_difference, by_bytes, by_lengths))
        };
        let is_decided = at.compare_with(Less, prefix, 16);
        at.either(is_decided, SHORT_PROBABILITY, short, |at| at.own_routine(&self.arrays))
    }
}

/// A range of an array that is not null.
struct Text {
    array: NodeId,
    from: NodeId,
    end: NodeId,
}

impl Text {
    fn new(at: &mut Expansion, array: NodeId, from: NodeId, end: NodeId) -> Step<Text> {
        let array = at.require_non_null(array)?;
        let length = at.value(Op::ArrayLength, &[array]);
        for index in [from, end] {
            let is_within = !at.compare(Below, length, index);
            at.require(is_within)?;
        }
        Ok(Text { array, from, end })
    }

    /// The first index of the bytes that are `wanted`, or -1. `arguments` are the method's.
    fn search(&self, at: &mut Expansion, wanted: &[NodeId], arguments: &[NodeId]) -> Step<NodeId> {
        let length = at.binary(BinaryOp::Sub, self.end, self.from);
        let places = at.binary_with(BinaryOp::Add, length, 1 - wanted.len() as i64);
        let short = |at: &mut Expansion| {
            let matches = [0, 8].map(|offset| self.mark_matches(at, wanted, offset));
            let first = at.first_marked(matches);
            let (is_found, index, none) =
                (at.compare(Less, first, places), at.binary(BinaryOp::Add, self.from, first), at.int(-1));
            Ok(at.select(is_found, index, none))
        };
        let is_short = at.compare_with(Less, places, 17);
        at.either(is_short, 0.5, short, |at| at.own_routine(arguments))
    }

    /// A long whose first byte that is not zero stands for the first match among eight places.
    fn mark_matches(&self, at: &mut Expansion, wanted: &[NodeId], offset: i32) -> NodeId {
        let (word, anchor) = (Access::piece(Kind::Long, Kind::Byte), at.effect(Op::Anchor, &[]));
        let mut differences = at.integer(Kind::Long, 0);
        for (offset, &byte) in (word.offset + offset..).zip(wanted) {
            let (bytes, byte) = (
                at.load_piece(Access { offset, ..word }, [self.array, self.from, anchor]),
                at.convert(byte, Kind::Long),
            );
            let byte = at.binary_with(BinaryOp::And, byte, 0xff);
            let repeated = at.binary_with(BinaryOp::Mul, byte, ONES);
            let differing = at.binary(BinaryOp::Xor, bytes, repeated);
            differences = at.binary(BinaryOp::Or, differences, differing);
        }
        // Up to the first zero byte nothing borrows, so that is the first to gain its top bit by the subtraction.
        let (lowered, inverted) =
            (at.binary_with(BinaryOp::Sub, differences, ONES), at.binary_with(BinaryOp::Xor, differences, -1));
        let gained = at.binary(BinaryOp::And, lowered, inverted);
        at.binary_with(BinaryOp::And, gained, ONES << 7)
    }
}

pub fn equals(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    at.if_optimizing(arguments, |at| Pair::new(at, arguments)?.are_equal(at))
}

pub fn compare_latin1(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    at.if_optimizing(arguments, |at| Pair::new(at, arguments)?.order(at))
}

/// The JDK has checked that the char fits in a byte.
pub fn index_of_char(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let &[array, wanted, from, end] = arguments else { return Ok(None) };
    at.if_optimizing(arguments, |at| Text::new(at, array, from, end)?.search(at, &[wanted], arguments))
}

/// Only for a short string that is constant.
pub fn index_of(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let &[array, end, wanted, count, from] = arguments else { return Ok(None) };
    let count = at.as_integer(count).filter(|count| (1..=MOST_WANTED).contains(count));
    let constant = |index| {
        let index = at.integer(Kind::Int, index);
        at.fold_load(Access::element(Kind::Byte), wanted, index)
    };
    let Some(wanted) = count.and_then(|count| (0..count).map(constant).collect::<Option<Inputs>>()) else {
        return at.own_routine(arguments).map(Some);
    };
    at.if_optimizing(arguments, |at| Text::new(at, array, from, end)?.search(at, &wanted, arguments))
}
