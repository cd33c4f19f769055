//! The type rules of field accesses and calls: receivers, constructors and protected members.

use smallvec::SmallVec;

use super::super::bytecode::{Instruction, InvokeKind, decode};
use super::super::{Member, PoolEntry, descriptor, names};
use super::{Checked, Checker, Type, UNSUITABLE_CONSTANT, mismatch, require};

impl<'a> Checker<'a> {
    pub(super) fn get_field(&mut self, field: Member<'a>) -> Checked {
        self.pop_receiver(field)?;
        self.frame.push(Type::of(field.descriptor))
    }

    pub(super) fn put_field(&mut self, field: Member<'a>) -> Checked {
        self.pop(Type::of(field.descriptor))?;
        // A constructor may set its own class's fields before it calls another.
        let is_early = self.frame.stack().last() == Some(&Type::UninitializedThis);
        if is_early && self.class(field.class)? == self.this() && self.hierarchy.holder_declares_field(field) {
            return self.frame.discard(1);
        }
        self.pop_receiver(field)
    }

    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Checked {
        let method = self.body.constants.callee(kind, index).ok_or(UNSUITABLE_CONSTANT)?;
        let in_interface = matches!(self.body.constants.get_inline(index), PoolEntry::InterfaceMethod { .. });
        let is_known = !in_interface || kind == InvokeKind::Interface || self.holder.major >= 52;
        require(is_known, "Direct call of an interface method in a class file older than version 52")?;
        self.check_trailing_bytes(kind, method)?;
        let parameters: SmallVec<Type, 8> = descriptor::parameters(method.descriptor).map(Type::of).collect();
        parameters.iter().rev().try_for_each(|&parameter| self.pop(parameter).map(drop))?;
        match kind {
            InvokeKind::Static | InvokeKind::Dynamic => {}
            InvokeKind::Virtual => self.pop_receiver(method)?,
            InvokeKind::Interface => _ = self.pop(self.class(method.class)?)?,
            InvokeKind::Special if method.name == names::CONSTRUCTOR => self.construct(method)?,
            InvokeKind::Special => self.call_own_or_super(method, in_interface)?,
        }
        match descriptor::result(method.descriptor) {
            b"V" => Ok(()),
            result => self.frame.push(Type::of(result)),
        }
    }

    /// Two calls have two more bytes, which say nothing new but must be right.
    fn check_trailing_bytes(&self, kind: InvokeKind, method: Member) -> Checked {
        let count = match kind {
            InvokeKind::Interface => descriptor::parameter_slots(method.descriptor) + 1,
            InvokeKind::Dynamic => 0,
            _ => return Ok(()),
        };
        let is_right =
            matches!(self.body.code[usize::from(self.bci) + 3..], [first, 0, ..] if usize::from(first) == count);
        require(is_right, "Inconsistent operand bytes in call")
    }

    fn call_own_or_super(&mut self, method: Member, in_interface: bool) -> Checked {
        let class = self.class(method.class)?;
        let mut direct = self.holder.interfaces.iter().chain(&self.holder.super_name).chain([&self.holder.name]);
        let is_direct = direct.any(|name| Type::class(name) == class);
        let is_inherited = is_direct || (!in_interface && self.this().is_assignable_to(class, self.hierarchy)?);
        require(is_inherited, "invokespecial names neither this class, a superclass nor a direct superinterface")?;
        self.pop(self.this()).map(drop)
    }

    fn construct(&mut self, constructor: Member) -> Checked {
        let class = self.class(constructor.class)?;
        let receiver = self.frame.pop()?;
        let initialized = match receiver {
            Type::UninitializedThis => {
                let is_near = class == self.this() || Some(class) == self.holder.super_name.map(Type::class);
                require(is_near, "A constructor must call one of its own class or of its direct superclass")?;
                self.frame.this_is_uninitialized = false;
                self.this()
            }
            Type::Uninitialized(bci) if let Some((Instruction::New(index), _)) = decode(self.body.code, bci) => {
                require(self.class(index)? == class, "Call to the constructor of another class")?;
                self.check_protected(constructor, class, class)?;
                class
            }
            _ => return Err(mismatch("on operand stack", receiver, "an uninitialized object")),
        };
        self.replace_all(receiver, initialized)
    }

    fn pop_receiver(&mut self, member: Member) -> Checked {
        let class = self.class(member.class)?;
        let receiver = self.pop(class)?;
        self.check_protected(member, class, receiver)
    }

    /// Another package's protected member may be used only on objects of this class (JVMS 4.10.1.8).
    fn check_protected(&mut self, member: Member, class: Type, receiver: Type) -> Checked {
        let Type::Class { name: class, dimensions: 0 } = class else { return Ok(()) };
        // Arrays make Object's clone public.
        let is_array_clone = receiver.dimensions() > 0 && member.name == b"clone";
        if receiver == self.this() || is_array_clone || !self.hierarchy.is_protected_elsewhere(class, member) {
            return Ok(());
        }
        let is_allowed = receiver != Type::OBJECT && receiver.is_assignable_to(self.this(), self.hierarchy)?;
        if is_allowed { Ok(()) } else { Err(mismatch("in access to a protected member", receiver, self.this())) }
    }

    fn this(&self) -> Type<'a> {
        Type::class(self.holder.name)
    }
}
