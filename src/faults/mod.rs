//! The processor's faults.
//!
//! A fault is a null check of compiled code, an access to a mapped file that has shrunk, which becomes a Java error, or
//! a crash, which is reported before it ends the process.

mod crash;
mod mapped_file;

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use libc::*;

use crate::compiler::abi::UNMAPPED_BYTES;
use crate::jit;

const SIGNALS: [(c_int, &str); 4] = [(SIGSEGV, "SIGSEGV"), (SIGBUS, "SIGBUS"), (SIGILL, "SIGILL"), (SIGFPE, "SIGFPE")];

const LONGEST_INSTRUCTION: usize = 15;

/// Where a signal's context keeps each register, in the order of their numbers.
const REGISTERS: [c_int; 16] = [
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11, REG_R12,
    REG_R13, REG_R14, REG_R15,
];

/// The calling thread, as it was when the signal came.
struct Fault<'a> {
    info: &'a siginfo_t,
    context: &'a mut mcontext_t,
}

impl Fault<'_> {
    fn register(&self, place: c_int) -> usize {
        self.context.gregs[place as usize] as usize
    }

    fn set_register(&mut self, place: c_int, value: usize) {
        self.context.gregs[place as usize] = value as greg_t;
    }

    /// `None` if a process has sent the signal.
    fn address(&self) -> Option<usize> {
        // SAFETY: each of these signals has an address when it comes from the kernel.
        (self.info.si_code > 0).then(|| unsafe { self.info.si_addr() } as usize)
    }
}

pub fn install() {
    let (sa_sigaction, sa_flags) = (handle as *const () as usize, SA_SIGINFO | SA_ONSTACK);
    // SAFETY: zeros are a valid mask, and the handler has the form that `SA_SIGINFO` promises.
    unsafe {
        let mut action = sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() };
        // A fault of the handler itself then ends the process, as does the alarm if it hangs.
        sigfillset(&mut action.sa_mask);
        sigdelset(&mut action.sa_mask, SIGALRM);
        SIGNALS.iter().for_each(|&(number, _)| _ = sigaction(number, &action, std::ptr::null_mut()));
    }
}

extern "C" fn handle(number: c_int, info: &siginfo_t, context: &mut ucontext_t) {
    let fault = &mut Fault { info, context: &mut context.uc_mcontext };
    if number == SIGSEGV
        && fault.address().is_some_and(|address| address < UNMAPPED_BYTES as usize)
        && let Some(next) = jit::after_null_access(fault.register(REG_RIP))
    {
        return fault.set_register(REG_RIP, next);
    }
    on_spare_stack(&mut || {
        if mapped_file::is_cause(fault) {
            return mapped_file::recover(fault);
        }
        crash::report(fault);
        // SAFETY: both calls are safe in a handler. The signal ends the process when the handler returns.
        unsafe {
            signal(number, SIG_DFL);
            raise(number);
        }
    });
}

/// The thread's own stack may be what has run out, and its stack for signals has just a few kilobytes.
fn on_spare_stack(mut work: &mut dyn FnMut()) {
    static STACK: Mutex<[u128; 1 << 15]> = Mutex::new([0; _]);
    extern "C" fn call(work: &mut &mut dyn FnMut()) {
        work();
    }
    let mut stack = STACK.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the stack is aligned, and this thread's alone. The callee preserves `r12`, and cannot unwind.
    unsafe {
        std::arch::asm!(
            "xchg rsp, r12", "call {call}", "mov rsp, r12",
            call = sym call, in("rdi") &raw mut work, inout("r12") stack.as_mut_ptr_range().end => _, clobber_abi("C"),
        );
    }
}
