//! Intrinsics that make and copy instances.

use super::{Expansion, LIKELY};
use crate::classfile::Kind;
use crate::compiler::abi::RuntimeCall;
use crate::compiler::host::ClassId;
use crate::compiler::ir::{Access, Alias, NodeId, Op, Stamp, TypeTest};
use crate::compiler::parser::Step;

/// A larger instance is left to the VM.
const MOST_BYTES_COPIED: u32 = 96;

/// An instance of just the class that it is declared as is copied field by field, which escape analysis sees through.
pub fn clone(at: &mut Expansion, object: NodeId, state: NodeId) -> Step<Option<NodeId>> {
    let host = at.host;
    let Some(cloneable) = host.find_class(at.method.info.holder, b"Ljava/lang/Cloneable;") else { return Ok(None) };
    let test = at.instance_of(object, TypeTest::subtype(cloneable));
    at.require(test)?;

    let is_simple = |&class: &ClassId| {
        host.is_subtype(class, cloneable)
            && at.can_allocate(class)
            && host.class(class).instance_size <= MOST_BYTES_COPIED
    };
    let by_vm = |at: &mut Expansion| {
        let stamp = at.stamp(object);
        Ok(at.emit(Op::Runtime(RuntimeCall::Clone), &[object, state], stamp))
    };
    let Some(class) = at.object_stamp(object).class.filter(is_simple) else { return by_vm(at).map(Some) };
    let is_exact = at.instance_of(object, TypeTest::exact(class));
    at.either(is_exact, LIKELY, |at| Ok(copy_fields(at, object, class, state)), by_vm).map(Some)
}

fn copy_fields(at: &mut Expansion, object: NodeId, class: ClassId, state: NodeId) -> NodeId {
    let (host, copy) = (at.host, at.new_instance(class, state));
    for field in host.instance_fields(class) {
        let access = Access::at(field.kind, field.offset as i32, Alias::Field(at.field_id(&field)));
        let stamp = Stamp::declared(host, field.kind, field.class);
        let value = at.load(access, [object, NodeId::NONE, NodeId::NONE], stamp);
        at.store(access, [copy, NodeId::NONE, NodeId::NONE], value);
    }
    copy
}

impl Expansion<'_, '_, '_> {
    /// Whether compiled code can make an instance of this class without the VM.
    pub(super) fn can_allocate(&self, class: ClassId) -> bool {
        let info = self.host.class(class);
        let is_concrete =
            info.kind == Kind::Reference && info.component.is_none() && !info.is_abstract && !info.is_interface;
        is_concrete && info.is_initialized && info.is_plain && info.name != "java/lang/Class"
    }
}

pub fn allocate(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let class = at.constant_class(arguments[1]).filter(|&class| at.can_allocate(class));
    Ok(class.zip(at.replay_state()).map(|(class, state)| at.new_instance(class, state)))
}
