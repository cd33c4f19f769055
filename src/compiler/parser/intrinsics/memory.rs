//! Intrinsics that access memory without checks.

use super::Expansion;
use crate::classfile::arithmetic::BinaryOp;
use crate::classfile::{Kind, descriptor};
use crate::compiler::ir::{Access, Alias, AtomicOp, Comparison, NodeId, Op, Stamp};
use crate::compiler::parser::Step;

/// One of the methods of `Unsafe` that take an object and an offset.
#[derive(Clone, Copy)]
pub struct Operation {
    action: Action,
    kind: Kind,
    is_ordered: bool,
}

#[derive(Clone, Copy)]
enum Action {
    Get,
    Put { needs_fence: bool },
    Atomic(AtomicOp),
}

impl Operation {
    /// The names are an action, a type and an order, as in `putIntRelease`.
    pub fn parse(name: &str, descriptor: &[u8]) -> Option<Operation> {
        const ACTIONS: [(&str, Action); 7] = [
            ("getAndAdd", Action::Atomic(AtomicOp::FetchAdd)),
            ("getAndSet", Action::Atomic(AtomicOp::Exchange)),
            ("compareAndSet", Action::Atomic(AtomicOp::CompareAndSet)),
            ("weakCompareAndSet", Action::Atomic(AtomicOp::CompareAndSet)),
            ("compareAndExchange", Action::Atomic(AtomicOp::CompareAndExchange)),
            ("get", Action::Get),
            ("put", Action::Put { needs_fence: false }),
        ];
        const TYPES: [&str; 9] = ["Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference"];
        let (rest, action) = ACTIONS.iter().find_map(|&(verb, action)| Some((name.strip_prefix(verb)?, action)))?;
        let order = TYPES.iter().find_map(|noun| rest.strip_prefix(noun))?;
        let mut operands =
            descriptor.starts_with(b"(Ljava/lang/Object;J").then(|| descriptor::parameters(descriptor).skip(2))?;
        let (first, more) = (operands.next(), operands.count());
        let is_ordered = match order {
            "" | "Plain" | "Unaligned" => false,
            "Volatile" | "Acquire" | "Release" | "Opaque" => true,
            _ => return None,
        };
        // The forms with a further operand take a byte order.
        let (action, kind) = match (action, first.map(Kind::of)) {
            (Action::Get, None) => (action, Kind::of(descriptor::result(descriptor))),
            (Action::Put { .. }, Some(kind)) if more == 0 => (Action::Put { needs_fence: order == "Volatile" }, kind),
            (Action::Atomic(_), Some(kind @ (Kind::Int | Kind::Long | Kind::Reference))) => (action, kind),
            _ => return None,
        };
        Some(Operation { action, kind, is_ordered })
    }

    pub(super) fn expand(self, at: &mut Expansion, arguments: &[NodeId]) -> Step<NodeId> {
        require_true_base(at, arguments[0], arguments[1])?;
        let access = Access { is_ordered: self.is_ordered, ..Access::at(self.kind, 0, Alias::Any) };
        let (address, operands) = ([arguments[0], arguments[1], NodeId::NONE], &arguments[2..]);
        Ok(match self.action {
            Action::Get if self.kind == Kind::Boolean => {
                // Raw memory may hold any byte.
                let byte = at.load(Access { kind: Kind::Byte, ..access }, address, Stamp::of(Kind::Byte));
                let is_set = !at.compare_with(Comparison::Equal, byte, 0);
                at.boolean(is_set)
            }
            Action::Get => at.load(access, address, Stamp::of(self.kind)),
            Action::Put { needs_fence } => {
                let alias = at.written_through(arguments[0]);
                at.store(Access { alias, ..access }, address, operands[0]);
                if needs_fence {
                    at.effect(Op::Fence { is_full: true }, &[]);
                }
                at.side_effect();
                NodeId::NONE
            }
            Action::Atomic(op) => {
                let access = Access { marks_card: self.kind == Kind::Reference, ..access };
                let stamp = Stamp::of(if op == AtomicOp::CompareAndSet { Kind::Boolean } else { self.kind });
                at.side_effect();
                at.emit(Op::Atomic(op, access), &[&address, operands].concat(), stamp)
            }
        })
    }
}

impl Expansion<'_, '_, '_> {
    /// What a store of `Unsafe` with this base may change, so that a buffer's fields can stay in registers.
    fn written_through(&self, base: NodeId) -> Alias {
        if self.object_stamp(base).is_null {
            return if self.is_given_an_address() { Alias::Raw(Kind::Void) } else { Alias::Any };
        }
        self.primitive_element(base).map_or(Alias::Any, |element| Alias::Raw(self.host.class(element).kind))
    }

    /// Null is also the base of static fields, but not for buffers, nor for the overloads that take no base.
    fn is_given_an_address(&self) -> bool {
        let host = self.host;
        let callers = self.call_chain(self.origin).map(|position| host.method(self.method_at(position)));
        callers.take_while(|caller| caller.is_trusted).take(4).any(|caller| match &*host.class(caller.holder).name {
            "jdk/internal/misc/Unsafe" => caller.descriptor.starts_with(b"(J"),
            class => class == "jdk/internal/misc/ScopedMemoryAccess",
        })
    }
}

/// The base of a static field is null, but a library may pass its class. The method itself sorts that out.
fn require_true_base(at: &mut Expansion, base: NodeId, offset: NodeId) -> Step<()> {
    let is_from_library = at.host.class(at.caller.site.method.info.holder).name == "sun/misc/Unsafe";
    if is_from_library && !at.object_stamp(base).is_null && at.primitive_element(base).is_none() {
        let [start, size] = at.host.layout().statics;
        let among_statics = at.binary_with(BinaryOp::Sub, offset, start.into());
        let is_elsewhere = !at.compare_with(Comparison::Below, among_statics, size.into());
        at.require(is_elsewhere)?;
    }
    Ok(())
}

/// `StringUTF16.getChar` and `putChar`, whose callers have checked the index.
pub fn char_in_bytes(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let access = Access { alias: Alias::Array(Kind::Byte), ..Access::element(Kind::Char) };
    let address = [arguments[0], arguments[1], at.effect(Op::Anchor, &[])];
    let Some(&value) = arguments.get(2) else { return Ok(Some(at.load(access, address, Stamp::of(Kind::Char)))) };
    at.store(access, address, value);
    at.side_effect();
    Ok(Some(NodeId::NONE))
}

pub fn refers_to(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let Some(offset) = at.field_offset("referent") else { return Ok(None) };
    let access = Access::at(Kind::Reference, offset, Alias::Any);
    let referent = at.load(access, [arguments[0], NodeId::NONE, NodeId::NONE], Stamp::of(Kind::Reference));
    let is_same = at.compare(Comparison::Equal, referent, arguments[1]);
    Ok(Some(at.boolean(is_same)))
}
