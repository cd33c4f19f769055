//! Says where the process crashed: the method or library, the Java stack, the instructions and the registers.
//!
//! Memory may be in any state, so the parts that are most likely to survive are printed first, a line at a time.

use std::ffi::CStr;
use std::io::{self, Write};

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, Mnemonic, Register};
use libc::{REG_RIP, REG_RSP};

use super::{Fault, LONGEST_INSTRUCTION, REGISTERS, SIGNALS};
use crate::compiler::backend::listing;
use crate::jit::{self, InterruptedCode};
use crate::runtime::Thread;

const MOST_FRAMES: usize = 100;
/// How many instructions are shown on each side of the one that failed.
const NEIGHBORS: usize = 8;
/// The thread may have crashed with a lock that the report needs.
const PATIENCE_SECONDS: u32 = 10;

pub fn report(fault: &Fault) {
    // SAFETY: `alarm` has no conditions.
    unsafe { libc::alarm(PATIENCE_SECONDS) };
    _ = write(&mut io::stderr(), fault);
}

fn write(out: &mut impl Write, fault: &Fault) -> io::Result<()> {
    let (pc, sp) = (fault.register(REG_RIP), fault.register(REG_RSP));
    let signal = SIGNALS.iter().find(|(number, _)| *number == fault.info.si_signo).map_or("a signal", |(_, name)| name);
    match fault.address() {
        Some(address) => writeln!(out, "jitvm has crashed: {signal} at address {address:#x}")?,
        None => writeln!(out, "jitvm has crashed: {signal}, sent by a process")?,
    }
    let code = InterruptedCode::at(pc);
    match &code {
        Some(InterruptedCode { method, compilation, entry, .. }) => {
            writeln!(out, "in compiled code: {method}, compilation {compilation}, offset {:#x}", pc - entry)?;
            writeln!(
                out,
                "Unless the program misuses Unsafe or JNI, this is a fault of the compiler. -Xint avoids it."
            )?;
        }
        None => write_native_place(out, pc)?,
    }
    write_instructions(out, code.map_or(pc, |code| code.entry), pc)?;
    write_registers(out, fault)?;
    Thread::current().map_or(Ok(()), |thread| write_stack(out, thread, pc, sp))
}

fn write_native_place(out: &mut impl Write, pc: usize) -> io::Result<()> {
    // SAFETY: zeros are null pointers, and `dladdr` only looks the address up.
    let place = unsafe {
        let mut place = std::mem::zeroed();
        libc::dladdr(pc as _, &mut place);
        place
    };
    // SAFETY: each name is null or a string of a loaded library.
    let [file, symbol] = [place.dli_fname, place.dli_sname].map(|name| unsafe { Some(CStr::from_ptr(name.as_ref()?)) });
    write!(out, "in native code: ")?;
    symbol.map_or(Ok(()), |symbol| write!(out, "{}, ", symbol.to_string_lossy()))?;
    match file {
        Some(file) => writeln!(out, "{}+{:#x}", file.to_string_lossy(), pc - place.dli_fbase as usize),
        None => writeln!(out, "{pc:#x}"),
    }
}

/// Instructions can be told apart only from a known `start` on.
fn write_instructions(out: &mut impl Write, start: usize, pc: usize) -> io::Result<()> {
    let before = instructions(start).take_while(|instruction| (instruction.ip() as usize) < pc).count();
    let is_padding =
        |instruction: &Instruction| instruction.ip() > pc as u64 && instruction.mnemonic() == Mnemonic::Int3;
    let near = instructions(start).take(before + 1 + NEIGHBORS).skip(before.saturating_sub(NEIGHBORS));
    let mut formatter = listing::formatter();
    writeln!(out, "\nInstructions:")?;
    for instruction in near.take_while(|instruction| !is_padding(instruction)) {
        let (mut text, mark) = (String::new(), if instruction.ip() == pc as u64 { "=>" } else { "" });
        formatter.format(&instruction, &mut text);
        writeln!(out, "{mark:2} {:#x}  {text}", instruction.ip())?;
    }
    Ok(())
}

/// The instructions from an address on, for as long as its memory can be read.
fn instructions(mut address: usize) -> impl Iterator<Item = Instruction> {
    std::iter::from_fn(move || {
        let mut bytes = [0; LONGEST_INSTRUCTION];
        let count = read_memory(address, &mut bytes)?;
        let instruction = Decoder::with_ip(64, &bytes[..count], address as u64, DecoderOptions::NONE).decode();
        address += instruction.len();
        Some(instruction).filter(|instruction| !instruction.is_invalid())
    })
}

/// Copies as much as is mapped, which only the kernel can do without a fault. Answers with the number of bytes.
fn read_memory(address: usize, bytes: &mut [u8]) -> Option<usize> {
    let iov_len = bytes.len();
    let [to, from] = [bytes.as_mut_ptr().cast(), address as _].map(|iov_base| libc::iovec { iov_base, iov_len });
    // SAFETY: the call writes only to `bytes`.
    unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) }.try_into().ok()
}

fn write_registers(out: &mut impl Write, fault: &Fault) -> io::Result<()> {
    let mut formatter = listing::formatter();
    write!(out, "\nRegisters:")?;
    for (number, &place) in (0u32..).zip(&REGISTERS) {
        let separator = if number % 4 == 0 { "\n" } else { " " };
        write!(
            out,
            "{separator} {:>3} {:016x}",
            formatter.format_register(Register::RAX + number),
            fault.register(place)
        )?;
    }
    writeln!(out)
}

fn write_stack(out: &mut impl Write, thread: &'static Thread, pc: usize, sp: usize) -> io::Result<()> {
    writeln!(out, "\nJava stack:")?;
    if let Some(code) = InterruptedCode::at(pc) {
        writeln!(out, "\tin {}", code.method)?;
    }
    let frames = jit::interrupted_frames(thread, pc, sp);
    frames.iter().take(MOST_FRAMES).try_for_each(|frame| writeln!(out, "\tat {frame}"))?;
    if frames.len() > MOST_FRAMES { writeln!(out, "\t... {} more", frames.len() - MOST_FRAMES) } else { Ok(()) }
}
