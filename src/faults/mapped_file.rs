//! Survives an access to a mapped file beyond its end, or on a full disk.
//!
//! Java code makes such accesses through `Unsafe`, as plain loads and stores. As on HotSpot, the instruction is skipped,
//! and the thread gets an `InternalError` at its next check.

use iced_x86::{Decoder, DecoderOptions, Mnemonic, Register};
use libc::{BUS_ADRERR, REG_RIP, SIGBUS};

use super::{Fault, LONGEST_INSTRUCTION, REGISTERS};
use crate::heap::address_space::JDK_IMAGE;
use crate::runtime::Thread;

pub fn is_cause(fault: &Fault) -> bool {
    // The VM's own memory lies lower. Native code runs with its thread stopped.
    (fault.info.si_signo, fault.info.si_code) == (SIGBUS, BUS_ADRERR)
        && fault.address().is_some_and(|address| address >= JDK_IMAGE.end)
        && Thread::current().is_some_and(Thread::is_running)
}

pub fn recover(fault: &mut Fault) {
    let pc = fault.register(REG_RIP);
    // SAFETY: the instruction has begun to run, and more code or its tables follow it.
    let bytes = unsafe { std::slice::from_raw_parts(pc as *const u8, LONGEST_INSTRUCTION) };
    let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    fault.set_register(REG_RIP, pc + instruction.len());
    // Compiled code relies on the range of a narrow load.
    if matches!(instruction.mnemonic(), Mnemonic::Movzx | Mnemonic::Movsx | Mnemonic::Movsxd) {
        // The decoder numbers the registers of 16, 32 and 64 bits in three such rows.
        let number = (instruction.op0_register() as usize - Register::AX as usize) % REGISTERS.len();
        fault.set_register(REGISTERS[number], 0);
    }
    Thread::current().inspect(|thread| thread.note_fault());
}
