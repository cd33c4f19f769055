//! The ways from compiled code into the VM. A stub saves the registers, calls its Rust handler, restores them,
//! and then returns or continues where the handler says.

use std::mem::offset_of;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::frames::ReturnSlot;
use super::{calls, layout, leaves};
use crate::compiler::abi::{self, Location};
use crate::interpreter::profile::{TYPE_ROWS, TypeCells};
use crate::runtime::services::Stubs;
use crate::runtime::{Context, Slot, Thread, known};

/// What a stub pushes. The return address follows.
#[repr(C)]
pub struct Registers {
    pub general: [u64; 16],
    pub xmm: [u64; 16],
    alignment: u64,
}

impl Registers {
    pub fn return_slot(registers: *mut Registers) -> ReturnSlot {
        ReturnSlot(registers.wrapping_add(1) as usize)
    }

    /// Where the frame that made the call at `slot` has `location`.
    pub fn place(registers: *mut Registers, slot: ReturnSlot, location: Location) -> *mut u64 {
        let saved = |offset: usize, number: u8| registers as usize + offset + size_of::<u64>() * usize::from(number);
        (match location {
            Location::General(number) => saved(offset_of!(Registers, general), number),
            Location::Xmm(number) => saved(offset_of!(Registers, xmm), number),
            Location::Stack(offset) => slot.caller_sp() + offset as usize,
        }) as *mut u64
    }
}

/// A call of a stub that is being handled.
#[derive(Clone, Copy)]
pub struct StubCall {
    pub thread: &'static Thread,
    pub registers: *mut Registers,
}

impl StubCall {
    pub fn return_slot(self) -> ReturnSlot {
        Registers::return_slot(self.registers)
    }

    /// Reads a register, or an argument on the stack.
    pub fn read(self, location: Location) -> Slot {
        // SAFETY: the stub has saved the registers, and the stack's arguments lie above its return address.
        Slot(unsafe { Registers::place(self.registers, self.return_slot(), location).read() })
    }

    /// Sets `rax` and `xmm0`.
    pub fn set_result(self, result: Slot) {
        // SAFETY: the stub has saved the registers.
        unsafe { ((*self.registers).general[0], (*self.registers).xmm[0]) = (result.0, result.0) };
    }
}

/// How a stub ends.
pub enum Continuation {
    Return,
    Jump { sp: usize, pc: usize },
}

impl Continuation {
    /// Returns from the call that left its address in `slot`, dropping the frames below it.
    pub fn returning_through(slot: ReturnSlot) -> Continuation {
        Continuation::Jump { sp: slot.caller_sp(), pc: slot.get() }
    }

    /// Drops the frames below `slot`, and has the interpreter finish that call with its top frames.
    pub fn resuming_at(slot: ReturnSlot) -> Continuation {
        Continuation::Jump { sp: slot.0, pc: resume as *const () as usize }
    }
}

macro_rules! stub {
    ($name:ident, $handler:path $(, $prologue:literal)?) => {
        stub!(
            $name,
            $handler,
            save: [
                $($prologue,)?
                "sub rsp, {size}",
                "mov [rsp], rax; mov [rsp + 8], rcx; mov [rsp + 16], rdx; mov [rsp + 24], rbx",
                "mov [rsp + 40], rbp; mov [rsp + 48], rsi; mov [rsp + 56], rdi",
                ".irp n, 8, 9, 10, 11, 12, 13, 14",
                "mov [rsp + 8 * \\n], r\\n",
                ".endr",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                "movq [rsp + {xmm} + 8 * \\n], xmm\\n",
                ".endr"
            ],
            restore: [
                "mov rax, [rsp]; mov rcx, [rsp + 8]; mov rdx, [rsp + 16]; mov rbx, [rsp + 24]",
                "mov rbp, [rsp + 40]; mov rsi, [rsp + 48]; mov rdi, [rsp + 56]",
                ".irp n, 8, 9, 10, 11, 12, 13, 14",
                "mov r\\n, [rsp + 8 * \\n]",
                ".endr",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                "movq xmm\\n, [rsp + {xmm} + 8 * \\n]",
                ".endr"
            ]
        );
    };
    ($name:ident, $handler:path, save: [$($save:literal),*], restore: [$($restore:literal),*]) => {
        #[unsafe(naked)]
        unsafe extern "sysv64" fn $name() {
            extern "sysv64" fn handle(thread: &'static Thread, registers: *mut Registers) -> bool {
                let Continuation::Jump { sp, pc } = $handler(StubCall { thread, registers }) else { return false };
                thread.context.resume_sp.set(sp);
                thread.context.resume_pc.set(pc);
                true
            }
            std::arch::naked_asm!(
                $($save,)*
                "mov rdi, r15; mov rsi, rsp",
                "call {handle}",
                "test al, al",
                $($restore,)*
                "jnz 2f",
                "add rsp, {size}",
                "ret",
                "2: mov rsp, [r15 + {resume_sp}]",
                "jmp [r15 + {resume_pc}]",
                size = const size_of::<Registers>(),
                xmm = const offset_of!(Registers, xmm),
                handle = sym handle,
                resume_sp = const offset_of!(Thread, context) + offset_of!(Context, resume_sp),
                resume_pc = const offset_of!(Thread, context) + offset_of!(Context, resume_pc),
            )
        }
    };
}

// No register survives a Java call, so this one needs only the arguments and the result.
stub!(
    interpret,
    calls::interpret,
    save: [
        "sub rsp, {size}",
        "mov [rsp], rax; mov [rsp + 8], rcx; mov [rsp + 16], rdx; mov [rsp + 48], rsi; mov [rsp + 56], rdi",
        "mov [rsp + 64], r8; mov [rsp + 72], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq [rsp + {xmm} + 8 * \\n], xmm\\n",
        ".endr"
    ],
    restore: ["mov rax, [rsp]; movq xmm0, [rsp + {xmm}]"]
);
stub!(resume, calls::resume);
stub!(runtime, calls::runtime_call);
stub!(trap, calls::trap);
stub!(threw, calls::threw);
// This one is returned to, so the return address is put back on the stack first.
stub!(returned, calls::invalidated_return, "sub rsp, 8");

/// `Object.hashCode`, once the JIT is active.
static HASH_CODE: AtomicU32 = AtomicU32::new(0);

pub fn find_hash_code() {
    let method = known::OBJECT.loaded().and_then(|class| class.find_method(b"hashCode", b"()I"));
    HASH_CODE.store(method.expect("the JDK has booted").id(), Relaxed);
}

/// A call of a method without code. `Object.hashCode` is the one native method that virtual calls often come to, in
/// hash tables, so it is answered here if the object has its hash.
#[unsafe(naked)]
unsafe extern "sysv64" fn interpreter() {
    std::arch::naked_asm!(
        "cmp eax, [rip + {hash_code}]; jne {interpret}",
        "mov ecx, [{mark} + rdi * {word}]",
        "shr ecx, {hash_shift}; jz {interpret}",
        "mov eax, ecx",
        "ret",
        hash_code = sym HASH_CODE,
        interpret = sym interpret,
        mark = const abi::MARK_OFFSET,
        word = const 1 << abi::REFERENCE_SHIFT,
        hash_shift = const abi::HASH_SHIFT,
    )
}

/// Counts a class, or null for 0, in [`TypeCells`] as the interpreter does. It has no handler, since economy code comes
/// here for every object that is not of the first class that its instruction saw.
#[unsafe(naked)]
unsafe extern "sysv64" fn count_class() {
    std::arch::naked_asm!(
        "push rax; push rcx; push rdx",
        "mov eax, [r15 + {arguments}]; mov ecx, [r15 + {arguments} + 8]",
        "lea edx, [rcx + {nulls}]",
        "test eax, eax; jz 3f",
        ".rept {rows}",
        "add edx, 8",
        "cmp [rdx - 4], eax; je 3f",
        "cmp dword ptr [rdx - 4], 0; je 2f",
        ".endr",
        "mov edx, ecx; jmp 3f",
        "2: mov [rdx - 4], eax",
        "3: inc dword ptr [rdx]",
        "pop rdx; pop rcx; pop rax",
        "ret",
        arguments = const offset_of!(Thread, context) + offset_of!(Context, call_arguments),
        nulls = const offset_of!(TypeCells, nulls),
        rows = const TYPE_ROWS,
    )
}

/// What the return addresses of invalidated frames are replaced with.
pub fn invalidated_return() -> usize {
    returned as *const () as usize
}

/// What a callee jumps to, in place of returning, to throw the pending exception.
pub fn exception_in_callee() -> usize {
    threw as *const () as usize
}

pub fn table() -> Stubs {
    let [interpreter, runtime, deoptimize, count_class] =
        [interpreter, runtime, trap, count_class].map(|stub| stub as *const () as usize);
    Stubs { interpreter, runtime, deoptimize, count_class, leaves: bytemuck::cast(leaves::table()) }
}

/// The entry of every method without code: `jmp [r15 + interpreter]`. It goes through the thread, so that methods hold
/// no address in this binary. It is spelled out because every run needs it, and the encoder is slow to start.
pub const INTERPRETED_ENTRY: [u8; 7] = {
    let [a, b, c, d] = layout::INTERPRETER_STUB.to_le_bytes();
    [0x41, 0xff, 0xa7, a, b, c, d]
};
