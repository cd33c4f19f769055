//! Finds the C function of a native method, and calls it.

use std::fmt::Write;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use jni_sys::JNINativeMethod;

use super::boundary::{Text, buffer};
use super::{libraries, references, table};
use crate::classfile::{Kind, descriptor};
use crate::heap::Ref;
use crate::jdk::natives;
use crate::runtime::exceptions::*;
use crate::runtime::foreign::{Call, Linkage, resume};
use crate::runtime::known::{self, KnownMethod};
use crate::runtime::services::NativeFunction;
use crate::runtime::{Arguments, ClassRef, Method, MethodKind, MethodRef, Slot, Thread, release, strings, text};

static FIND_NATIVE: KnownMethod =
    KnownMethod::new(&known::CLASS_LOADER, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");

static TARGETS: [AtomicUsize; Method::MAX_BINDINGS] = [const { AtomicUsize::new(0) }; _];

pub fn linkage(method: MethodRef) -> Option<Linkage> {
    let linkage =
        || Linkage::Jni { env: table::env(), functions: TARGETS.as_ptr().addr(), is_static: method.is_static() };
    (linked_address(method).is_some() && !method.is_synchronized()).then(linkage)
}

/// The address of the method's C function in this process, or 0.
fn target(method: MethodRef) -> &'static AtomicUsize {
    &TARGETS[method.binding as usize]
}

pub fn linked_address(method: MethodRef) -> Option<usize> {
    Some(target(method).load(Acquire)).filter(|&address| address != 0)
}

/// The function that calls a native method through JNI.
pub fn bind(thread: &Thread, method: MethodRef) -> Result<NativeFunction> {
    linked(thread, method).map(|_| call as NativeFunction)
}

#[inline(always)]
fn linked(thread: &Thread, method: MethodRef) -> Result<usize> {
    match target(method).load(Acquire) {
        0 => link(thread, method).inspect(|&address| target(method).store(address, Release)),
        address => Ok(address),
    }
}

#[cold]
fn link(thread: &Thread, method: MethodRef) -> Result<usize> {
    let class = method.holder();
    for symbol in symbols(class.name, method.name, method.descriptor) {
        let address = match class.is_trusted() {
            true => libraries::find_for_boot_method(thread, method, &symbol)?,
            false => {
                let symbol = strings::new(thread, &symbol)?.into();
                let (loader, name) = (class.loader.object().into(), strings::literal(thread, method.name).into());
                let arguments: &[Slot] =
                    if release().restricts_jni { &[loader, class.into(), symbol, name] } else { &[loader, symbol] };
                FIND_NATIVE.call(thread, arguments)?.0 as usize
            }
        };
        if address != 0 {
            return Ok(address);
        }
    }
    thread.throw(&UNSATISFIED_LINK_ERROR, describe_method(class, method.name, method.descriptor))
}

/// A method's short name and its long one, which tells overloads apart.
fn symbols(class: &[u8], name: &[u8], descriptor: &[u8]) -> [String; 2] {
    let short = format!("Java_{}_{}", mangle(class), mangle(name));
    let long = format!("{short}__{}", descriptor::parameters(descriptor).map(mangle).collect::<String>());
    [short, long]
}

fn mangle(name: &[u8]) -> String {
    let mut mangled = String::new();
    for unit in text(name).encode_utf16() {
        match u8::try_from(unit) {
            Ok(letter) if letter.is_ascii_alphanumeric() => mangled.push(letter.into()),
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            _ => _ = write!(mangled, "_0{unit:04x}"),
        }
    }
    mangled
}

fn call(thread: &Thread, arguments: Arguments) -> Result<Slot> {
    let method = arguments.method;
    let target = linked(thread, method)?;
    let mark = thread.handle_mark();
    let class = method.is_static().then(|| references::local(thread, method.holder().mirror()));
    let mut call = Call::with_words(&[Slot(table::env() as u64), Slot(class.unwrap_or_default() as u64)]);
    let handle = |index| Slot(if arguments.get::<Ref>(index).is_null() { 0 } else { arguments.address(index) as u64 });
    call.add(1 + usize::from(class.is_some()), arguments, handle);
    // SAFETY: JNI binds the method to a function of this signature.
    unsafe { run_native(thread, &call, target, method.result, mark) }
}

/// Makes a call of native code, and then releases the local references that were made since `mark`.
///
/// # Safety
/// `target` must be a C function that takes the call's arguments, and returns a `result`.
#[inline(always)]
pub unsafe fn run_native(thread: &Thread, call: &Call, target: usize, result: Kind, mark: usize) -> Result<Slot> {
    thread.stop();
    // SAFETY: the caller's promise.
    let returned = unsafe { call.make_native(thread, target, result) };
    resume(thread);
    let outcome = thread.check_exception().map(|()| match result {
        Kind::Reference => references::resolve(returned.0 as usize).into(),
        _ => returned.narrowed(result),
    });
    thread.release_handles(mark);
    outcome
}

pub fn register(thread: &Thread, class: ClassRef, entries: *mut JNINativeMethod, count: i32) -> Result<()> {
    for entry in buffer(entries, count.max(0) as usize) {
        let [name, descriptor] =
            [entry.name, entry.signature].map(|part| Text::at(part as usize).map_or(&[][..], |part| part.0));
        match class.find_method(name, descriptor).filter(|method| method.kind == MethodKind::Native) {
            Some(method) if natives::find(method).is_some() => {}
            Some(method) => target(method).store(entry.fnPtr as usize, Release),
            None => {
                let message = format_args!("{class} has no native method {}{}", text(name), text(descriptor));
                return thread.throw(&NO_SUCH_METHOD_ERROR, message);
            }
        }
    }
    Ok(())
}

pub fn unbind(class: ClassRef) {
    class.methods.iter().for_each(|method| target(method).store(0, Release));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_mangled_as_the_specification_says() {
        assert_eq!(
            symbols(b"p/a_b/C$D", "f\u{e9}".as_bytes(), b"(I[Ljava/lang/String;)V"),
            ["Java_p_a_1b_C_00024D_f_000e9", "Java_p_a_1b_C_00024D_f_000e9__I_3Ljava_lang_String_2"]
        );
    }
}
