//! Calls of Java methods from native code.

use std::ffi::VaList;

use smallvec::SmallVec;

use super::boundary::Word;
use crate::classfile::Kind;
use crate::heap::Ref;
use crate::jdk::natives::binding::NonNull;
use crate::jdk::natives::unsafe_classes::allocate_instance;
use crate::runtime::{ClassRef, MethodRef, Result, Slot, Thread};

/// The arguments that native code passes to a method. Their kinds must be those of its parameters.
pub trait ArgumentList {
    fn take(&mut self, kind: Kind) -> Slot;
}

impl ArgumentList for VaList<'_> {
    /// C has promoted a float to a double, and what is narrower than an int to an int.
    fn take(&mut self, kind: Kind) -> Slot {
        // SAFETY: the trait's invariant.
        unsafe {
            match kind {
                Kind::Float => (self.next_arg::<f64>() as f32).into(),
                Kind::Double => self.next_arg::<f64>().into(),
                Kind::Long | Kind::Reference => Word::from_bits(self.next_arg::<usize>()).to_java(kind),
                _ => Slot::from(self.next_arg::<i32>()).narrowed(kind),
            }
        }
    }
}

/// An array of `jvalue`s.
pub type Values = *mut usize;

impl ArgumentList for Values {
    fn take(&mut self, kind: Kind) -> Slot {
        // SAFETY: the trait's invariant.
        let bits = unsafe { self.read() };
        *self = self.wrapping_add(1);
        Word::from_bits(bits).to_java(kind)
    }
}

fn gather(method: MethodRef, receiver: Ref, mut list: impl ArgumentList) -> SmallVec<Slot, 8> {
    let receiver = (!method.is_static()).then_some(receiver.into());
    let parameters = &method.argument_kinds[usize::from(!method.is_static())..];
    receiver.into_iter().chain(parameters.iter().map(|&kind| list.take(kind))).collect()
}

/// Serves for static methods too, whose class takes the place of the receiver. It was initialized for the ID.
pub fn invoke<L: ArgumentList>(thread: &Thread, receiver: Ref, method: MethodRef, list: L) -> Result<Word> {
    let target = if method.is_static() { method } else { thread.select(method, receiver)? };
    let result = thread.call(target, &gather(method, receiver, list))?;
    Ok(Word::from_java(thread, method.result, result))
}

pub fn invoke_directly<L: ArgumentList>(
    thread: &Thread,
    NonNull(receiver): NonNull,
    _class: Ref,
    method: MethodRef,
    list: L,
) -> Result<Word> {
    let result = thread.call(method, &gather(method, receiver, list))?;
    Ok(Word::from_java(thread, method.result, result))
}

pub fn new_object<L: ArgumentList>(thread: &Thread, class: ClassRef, constructor: MethodRef, list: L) -> Result<Ref> {
    let object = thread.handle(allocate_instance(thread, class)?);
    thread.call(constructor, &gather(constructor, object.get(), list))?;
    Ok(object.get())
}
