//! Pieces of arrays: several elements that are loaded or stored as one integer.

use super::{Access, Alias, Builder, Comparison, NodeId, Op, Stamp, Test, UnaryOp};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::ARRAY_BASE_OFFSET;

/// How a run of bytes lies in two longs, which may be the same one. That takes no branch for any of its lengths.
pub struct TwoWords {
    /// Whether the run has from 1 to 16 bytes. The rest holds only then.
    pub is_enough: Test,
    /// The index of the long with the last byte.
    pub last: NodeId,
    /// As the count of a shift: how many bits of that long lie past the run.
    pub excess: NodeId,
}

impl Access {
    /// A piece of an array with these elements, which starts at an element.
    pub fn piece(piece: Kind, element: Kind) -> Access {
        Access { kind: piece, alias: Alias::Raw(element), ..Access::element(element) }
    }
}

impl Builder<'_, '_> {
    pub fn two_words(&mut self, length: NodeId) -> TwoWords {
        let (last_byte, negated) =
            (self.binary_with(BinaryOp::Add, length, -1), self.value(Op::Unary(UnaryOp::Negate), &[length]));
        TwoWords {
            is_enough: self.compare_with(Comparison::Below, last_byte, 16),
            last: self.binary_with(BinaryOp::And, last_byte, 8),
            excess: self.binary_with(BinaryOp::Shl, negated, 3),
        }
    }

    /// A load from `[array, index, anchor]`. The bits that lie past the array's end may be anything.
    pub fn load_piece(&mut self, access: Access, address: [NodeId; 3]) -> NodeId {
        let load = Op::Load(Access { alias: Alias::Any, ..access });
        self.fold_piece(access, address[0], address[1])
            .unwrap_or_else(|| self.emit(load, &address, Stamp::of(access.kind)))
    }

    /// The constant for a piece of a stable `byte[]`, such as a constant string's.
    fn fold_piece(&mut self, access: Access, array: NodeId, index: NodeId) -> Option<NodeId> {
        let length = self.host.array_length(self.as_object(self.unrefined(array)).filter(|_| access.scale == 0)?)?;
        let start = self.as_integer(index)? + i64::from(access.offset - ARRAY_BASE_OFFSET);
        let mut places = (start..i64::from(length).min(start + (1 << access.kind.size_shift()))).rev();
        let bits = places.try_fold(0, |bits, place| {
            let place = self.integer(Kind::Int, place);
            let byte = self.fold_load(Access::element(Kind::Byte), array, place)?;
            Some(bits << 8 | self.as_integer(byte)? & 0xff)
        })?;
        Some(self.integer(access.kind, bits))
    }
}
