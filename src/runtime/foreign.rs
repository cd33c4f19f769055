//! Calls machine code, compiled or native, with arguments that are known only at run time. Both take them in the
//! System V order.

use std::cell::Cell;
use std::mem::offset_of;

use smallvec::SmallVec;

use super::arena::List;
use super::{Arguments, Context, Method, MethodRef, Slot, Thread};
use crate::classfile::Kind;

/// A native library that has been loaded, by this process or by the one that made its snapshot.
pub struct SharedObject {
    pub path: &'static [u8],
    /// The native methods that have set it up.
    pub initializers: List<MethodRef>,
}

/// How machine code finds the C function behind a native method, and what that takes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// `functions` is the address of a table by [`Method::binding`], with 0 for a method that is not linked.
    Jni { env: usize, functions: usize, is_static: bool },
    /// `java.lang.foreign`: the first argument is the function, and the last an object whose byte at `flags` has
    /// [`PLAIN_DOWNCALL`] set if those between are just the function's.
    Downcall { flags: i32 },
}

pub const PLAIN_DOWNCALL: u64 = 1;
/// Set in a `jobject` that is the address of a weak root.
pub const WEAK: usize = 1;

thread_local! {
    /// How many of JNI's critical sections are open. In one, native code runs without stopping, so the collector waits.
    pub static CRITICAL_DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Lets a thread go on once a C function has returned, whatever state that has left it in.
#[inline]
pub extern "sysv64" fn resume(thread: &Thread) {
    CRITICAL_DEPTH.set(0);
    thread.resume();
}

// The offsets in a thread, and the last in a method, of what a wrapper of a native method reads and writes.
pub const EXCEPTION: i32 = offset_of!(Thread, exception) as i32;
pub const EXIT: i32 = offset_of!(Thread, exit) as i32;
pub const HANDLE_TOP: i32 = offset_of!(Thread, handles.top) as i32;
pub const HANDLE_END: i32 = offset_of!(Thread, handles.end) as i32;
pub const IS_STOPPED: i32 = offset_of!(Thread, is_stopped) as i32;
pub const TOP_FRAME: i32 = offset_of!(Thread, frames.top) as i32;
pub const HOLDER: i32 = offset_of!(Method, holder) as i32;

/// How many arguments travel in general registers.
pub const GENERAL_ARGUMENTS: usize = 6;

/// Whether each of these arguments has the same number among a frame's slots as among the general registers.
pub fn are_plain(kinds: &[Kind]) -> bool {
    kinds.len() <= GENERAL_ARGUMENTS
        && !kinds.iter().any(|kind| kind.is_floating())
        && kinds.iter().rev().skip(1).all(|kind| kind.slots() == 1)
}

#[derive(Default)]
#[repr(C)]
struct Registers {
    general: [Slot; GENERAL_ARGUMENTS],
    xmm: [Slot; 8],
}

#[derive(Default)]
pub struct Call {
    registers: Registers,
    stack: SmallVec<Slot, 8>,
}

/// `rax` and `xmm0`.
#[repr(C)]
struct Returned(u64, f64);

impl Returned {
    #[inline(always)]
    fn of(self, kind: Kind) -> Slot {
        if kind.is_floating() { self.1.into() } else { self.0.into() }
    }
}

impl Call {
    /// A call with these integers or pointers.
    #[inline(always)]
    pub fn with_words(words: &[Slot]) -> Call {
        let mut call = Call::default();
        call.registers.general[..words.len()].copy_from_slice(words);
        call
    }

    /// A call whose arguments have been given their places.
    pub fn placed(general: &[Slot], xmm: &[Slot], stack: &[Slot]) -> Call {
        let mut call = Call::with_words(general);
        call.registers.xmm[..xmm.len()].copy_from_slice(xmm);
        call.stack.extend(stack.iter().copied());
        call
    }

    /// Adds a method's arguments, from a general register on. `reference` gives what to pass for the one at an index.
    #[inline(always)]
    pub fn add(&mut self, first_register: usize, arguments: Arguments, reference: impl Fn(usize) -> Slot) -> &Call {
        let Registers { general, xmm } = &mut self.registers;
        let (mut general, mut xmm, mut index) = (general[first_register..].iter_mut(), xmm.iter_mut(), 0);
        for &kind in arguments.method.argument_kinds {
            let value = if kind == Kind::Reference { reference(index) } else { arguments.get(index) };
            match if kind.is_floating() { xmm.next() } else { general.next() } {
                Some(register) => *register = value,
                None => self.stack.push(value),
            }
            index += kind.slots();
        }
        self
    }

    /// Adds a method's arguments as they are.
    #[inline(always)]
    pub fn with(&mut self, arguments: Arguments) -> &Call {
        self.add(0, arguments, |index| arguments.get(index))
    }

    /// As [`Call::make`], for a C function, which keeps registers and so needs no way back.
    ///
    /// # Safety
    /// `target` must be a C function that takes these arguments.
    #[inline(always)]
    pub unsafe fn make_native(&self, thread: &Thread, target: usize, result: Kind) -> Slot {
        #[rustfmt::skip]
        type Function = extern "sysv64" fn(Slot, Slot, Slot, Slot, Slot, Slot, f64, f64, f64, f64, f64, f64, f64, f64) -> Returned;
        let ([a, b, c, d, e, f], x) = (self.registers.general, |index: usize| self.registers.xmm[index].to());
        // SAFETY: the caller's promise. A function ignores the registers that it has no parameters for.
        unsafe {
            if !self.stack.is_empty() {
                return self.make(thread, target, 0, result);
            }
            let function = std::mem::transmute::<usize, Function>(target);
            function(a, b, c, d, e, f, x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)).of(result)
        }
    }

    /// Calls `target` with the thread in `r15` and `method` in `eax`. The unused bits of the result may be anything.
    ///
    /// # Safety
    /// `target` must be code that takes these arguments, and preserves `r15`.
    #[inline(always)]
    pub unsafe fn make(&self, thread: &Thread, target: usize, method: u32, result: Kind) -> Slot {
        // SAFETY: the caller's promise.
        unsafe { self.make_returning::<Returned>(thread, target, method) }.of(result)
    }

    /// # Safety
    /// As for [`Call::make`]. `R` must be a type that C returns in registers.
    #[inline(always)]
    pub unsafe fn make_returning<R>(&self, thread: &Thread, target: usize, eax: u32) -> R {
        // SAFETY: the caller's promise.
        unsafe { enter(thread, target, &self.registers, self.stack.as_ptr(), self.stack.len(), eax) }
    }
}

/// As [`Call::make`], but loads the registers straight from the interpreter's stack.
///
/// # Safety
/// `target` must be the code of `method`, and `arguments` its [plain](are_plain) arguments on that stack.
#[inline(always)]
pub unsafe fn call_plain(thread: &Thread, target: usize, method: MethodRef, arguments: *const Slot) -> Slot {
    // SAFETY: the caller's promise. The stack's reserve holds the slots that fill the registers which go unused.
    unsafe { enter::<Returned>(thread, target, arguments.cast(), std::ptr::null(), 0, method.id()) }.of(method.result)
}

/// Compiled code keeps no register, so the way back to this frame is kept in the thread.
#[unsafe(naked)]
unsafe extern "sysv64" fn enter<R>(
    thread: *const Thread,
    target: usize,
    registers: *const Registers,
    stack: *const Slot,
    stack_count: usize,
    method: u32,
) -> R {
    std::arch::naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov r15, rdi",
        "push qword ptr [r15 + {entry_sp}]",
        "mov [r15 + {entry_sp}], rsp",
        "test r8b, 1",
        "jz 3f",
        "push rax",
        "jmp 3f",
        "2: push qword ptr [rcx + 8 * r8]",
        "3: sub r8, 1",
        "jae 2b",
        "mov eax, r9d; mov r10, rdx; mov r11, rsi",
        "mov rdi, [r10]; mov rsi, [r10 + 8]; mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]; mov r8, [r10 + 32]; mov r9, [r10 + 40]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, [r10 + {xmm} + 8 * \\n]",
        ".endr",
        "call r11",
        "mov rsp, [r15 + {entry_sp}]",
        "pop qword ptr [r15 + {entry_sp}]",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        entry_sp = const offset_of!(Thread, context) + offset_of!(Context, entry_sp),
        xmm = const offset_of!(Registers, xmm),
    )
}
