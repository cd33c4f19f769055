//! The entries of the constant pool that each instruction may name (JVMS 4.9.1). An unsuitable one gives `None`.

use super::bytecode::{Instruction, InvokeKind};
use super::{Constants, Kind, Member, PoolEntry, names};

impl<'a> Constants<'a> {
    /// What a field access names.
    #[inline]
    pub fn field(self, index: u16) -> Option<Member<'a>> {
        let PoolEntry::Field { class, name_and_type } = self.get_inline(index) else { return None };
        self.member_of(class, name_and_type)
    }

    /// What a call of this kind names.
    pub fn callee(self, kind: InvokeKind, index: u16) -> Option<Member<'a>> {
        use InvokeKind::*;
        let callee = match (self.get_inline(index), kind) {
            (PoolEntry::Method { class, name_and_type }, Virtual | Special | Static)
            | (PoolEntry::InterfaceMethod { class, name_and_type }, Interface | Special | Static) => {
                self.member_of(class, name_and_type)
            }
            (PoolEntry::InvokeDynamic { name_and_type, .. }, Dynamic) => self.member_of(0, name_and_type),
            _ => None,
        };
        callee.filter(|callee| kind == Special || callee.name != names::CONSTRUCTOR)
    }

    /// The descriptor of what `ldc` pushes, or with `wide` set `ldc2_w`.
    pub fn loaded_type(self, index: u16, wide: bool) -> Option<&'a [u8]> {
        self.loadable_type(index).filter(|descriptor| (Kind::of(descriptor).slots() == 2) == wide)
    }

    /// The name of the class in an allocation or a type test.
    pub fn class_operand(self, instruction: &Instruction) -> Option<&'a [u8]> {
        let (index, dimensions) = match *instruction {
            Instruction::New(index) => (index, 0..=0),
            Instruction::NewReferenceArray(index) => (index, 0..=names::MAX_DIMENSIONS - 1),
            Instruction::NewMultiArray { index, dimensions: made @ 1.. } => {
                (index, made.into()..=names::MAX_DIMENSIONS)
            }
            Instruction::CheckCast(index) | Instruction::InstanceOf(index) => (index, 0..=names::MAX_DIMENSIONS),
            _ => return None,
        };
        self.class_name(index).filter(|name| dimensions.contains(&names::dimensions(name)))
    }
}
