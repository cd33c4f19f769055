//! Machine code through which compiled code calls C, in place of the interpreter's general way.
//!
//! A wrapper is the entry of all hot native methods with one signature. It has only the ordinary course of a call: it gives the
//! references handles, links an [`Exit`] that names the method, and stops the thread for as long as the C function runs.
//! Whatever is unusual, before or after, it leaves to the VM.

use std::cell::Cell;
use std::mem::offset_of;
use std::sync::atomic::Ordering::Release;

use iced_x86::{Code, Register};
use memmap2::{Mmap, MmapMut};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::layout::layout;
use super::stubs::{self, Registers};
use crate::classfile::Kind;
use crate::compiler::abi::{Location, REFERENCE_SHIFT, argument_locations};
use crate::compiler::backend::assembler::Width::{Byte, Dword, Qword};
use crate::compiler::backend::assembler::*;
use crate::heap::Ref;
use crate::runtime::foreign::{self, Linkage};
use crate::runtime::services::library;
use crate::runtime::stack::Exit;
use crate::runtime::{Method, MethodRef};

/// One in this many of a thread's calls of native methods gets its method a wrapper. A prime keeps out of step with loops.
const SAMPLING_PERIOD: u32 = 251;

const THREAD: Gpr = R15;
const METHOD: Gpr = RAX;
const FUNCTION: Gpr = R11;
/// The call's first handle. C preserves this register, and the next.
const HANDLES: Gpr = RBX;
const SAVED_RESULT: Gpr = R12;

const WORD: i32 = size_of::<usize>() as i32;
const HANDLE: i32 = size_of::<Ref>() as i32;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Signature {
    linkage: Linkage,
    /// With the receiver.
    arguments: Vec<Kind>,
    result: Kind,
}

/// Compiled code is calling a native method through the interpreter.
#[inline(always)]
pub fn count_call(method: MethodRef) {
    thread_local!(static COUNTDOWN: Cell<u32> = const { Cell::new(SAMPLING_PERIOD) });
    if COUNTDOWN.replace(COUNTDOWN.get().wrapping_sub(1)) == 1 {
        COUNTDOWN.set(SAMPLING_PERIOD);
        install(method);
    }
}

#[cold]
fn install(method: MethodRef) {
    static WRAPPERS: Mutex<FxHashMap<Signature, Mmap>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let Some(linkage) = library().linkage(method) else { return };
    let signature = Signature { linkage, arguments: method.argument_kinds.into(), result: method.result };
    let mut wrappers = WRAPPERS.lock();
    if !wrappers.contains_key(&signature) {
        let Ok(code) = executable(&Wrapper::generate(&signature)) else { return };
        wrappers.insert(signature.clone(), code);
    }
    method.entry.store(wrappers[&signature].as_ptr() as usize, Release);
}

/// Outside the code arena, where an address would be taken for one in a compiled frame.
fn executable(code: &[u8]) -> std::io::Result<Mmap> {
    let mut memory = MmapMut::map_anon(code.len())?;
    memory.copy_from_slice(code);
    memory.make_exec()
}

/// Its frame holds the C function's arguments that find no register, and above them the exit.
struct Wrapper<'a> {
    code: Assembler,
    signature: &'a Signature,
    /// In an order in which none overwrites the source of a later one.
    moves: Vec<Move>,
    handle_count: i32,
    exit_offset: i32,
    frame_size: i32,
}

/// An argument's way from where Java passes it to where C takes it.
struct Move {
    kind: Kind,
    from: Location,
    to: Location,
}

impl Signature {
    fn sources(&self) -> impl Iterator<Item = Location> {
        argument_locations(self.arguments.iter().copied())
    }

    /// JNI puts the `JNIEnv` and the class in front, so there the last argument goes first.
    fn moves(&self) -> Vec<Move> {
        let count = self.arguments.len();
        let (added, passed) = match self.linkage {
            Linkage::Jni { is_static, .. } => (1 + usize::from(is_static), 0..count),
            Linkage::Downcall { .. } => (0, 1..count - 1),
        };
        let kinds = self.arguments[passed.clone()].iter().copied();
        let places = argument_locations(std::iter::repeat_n(Kind::Long, added).chain(kinds.clone())).skip(added);
        let ways = kinds.zip(self.sources().skip(passed.start)).zip(places);
        let mut moves: Vec<Move> = ways.map(|((kind, from), to)| Move { kind, from, to }).collect();
        if added > 0 {
            moves.reverse();
        }
        moves
    }
}

/// `None` for a floating register, in which an argument stays.
fn operand(place: Location, stack_start: i32) -> Option<Operand> {
    match place {
        Location::General(number) => Some(Gpr(number).into()),
        Location::Stack(offset) => Some(RSP.at(stack_start + offset as i32).into()),
        Location::Xmm(_) => None,
    }
}

impl Wrapper<'_> {
    fn generate(signature: &Signature) -> Vec<u8> {
        let moves = signature.moves();
        let exit_offset = WORD * moves.iter().filter(|way| matches!(way.to, Location::Stack(_))).count() as i32;
        // With the return address, it keeps the stack aligned.
        let frame_size = (exit_offset + size_of::<Exit>() as i32) | WORD;
        let passes_class = matches!(signature.linkage, Linkage::Jni { is_static: true, .. });
        let handle_count =
            moves.iter().filter(|way| way.kind == Kind::Reference).count() as i32 + i32::from(passes_class);
        Wrapper { code: Assembler::default(), signature, moves, handle_count, exit_offset, frame_size }.emit()
    }

    fn emit(mut self) -> Vec<u8> {
        let [declined, interrupted, resumed, threw] = [(); _].map(|()| self.code.label());
        self.jump_if_polled(declined);
        self.find_function(declined);
        self.enter(declined);
        self.pass_arguments();
        self.call(interrupted);
        self.code.bind(resumed);
        self.code.alu(Alu::Cmp, Dword, THREAD.at(foreign::EXCEPTION), 0);
        self.code.jump_if(Condition::NotEqual, threw);
        self.convert_result();
        self.leave();
        self.code.ret();

        self.code.bind(declined);
        self.code.jump_indirect(THREAD.at(super::layout::INTERPRETER_STUB));
        self.code.bind(interrupted);
        self.resume_slowly();
        self.code.jump(resumed);
        self.code.bind(threw);
        self.leave();
        self.code.mov_constant(R10, stubs::exception_in_callee() as i64);
        self.code.jump_indirect(R10);
        self.code.finish().bytes
    }

    fn exit_field(&self, offset: usize) -> Memory {
        RSP.at(self.exit_offset + offset as i32)
    }

    /// Also taken if the stack is used up.
    fn jump_if_polled(&mut self, target: Label) {
        self.code.alu(Alu::Cmp, Qword, RSP, THREAD.at(layout().thread.stack_limit));
        self.code.jump_if(Condition::Below, target);
    }

    fn find_function(&mut self, declined: Label) {
        let code = &mut self.code;
        match self.signature.linkage {
            Linkage::Jni { functions, .. } => {
                code.mov(Dword, R10, METHOD.at(offset_of!(Method, binding) as i32));
                code.mov_constant(FUNCTION, functions as i64);
                code.mov(Qword, FUNCTION, FUNCTION.at(0).indexed(R10, WORD.ilog2() as u8));
                code.test(Qword, FUNCTION, FUNCTION);
            }
            Linkage::Downcall { flags } => {
                let last = self.signature.sources().last().and_then(|place| operand(place, WORD));
                code.mov(Qword, FUNCTION, RDI);
                code.mov(Dword, R10, last.expect("the last argument is a reference"));
                let flags = Memory::absolute(flags).indexed(R10, REFERENCE_SHIFT as u8);
                code.test(Byte, flags, foreign::PLAIN_DOWNCALL as i32);
            }
        }
        code.jump_if(Condition::Equal, declined);
    }

    /// Reserves the handles and links the exit, or else declines with nothing changed.
    fn enter(&mut self, declined: Label) {
        let [thread, registers, interpreted, outer, native] = [
            offset_of!(Exit, thread),
            offset_of!(Exit, registers),
            offset_of!(Exit, interpreted),
            offset_of!(Exit, outer),
            offset_of!(Exit, native),
        ]
        .map(|offset| self.exit_field(offset));
        let (exit, code) = (self.exit_field(0), &mut self.code);
        code.mov(Qword, HANDLES, THREAD.at(foreign::HANDLE_TOP));
        code.lea(Qword, R10, HANDLES.at(HANDLE * self.handle_count));
        code.alu(Alu::Cmp, Qword, R10, THREAD.at(foreign::HANDLE_END));
        code.jump_if(Condition::Above, declined);
        code.mov(Qword, THREAD.at(foreign::HANDLE_TOP), R10);

        // No register is live across a Java call, so a walk reads only the return address above them.
        code.lea(Qword, R10, RSP.at(-(size_of::<Registers>() as i32)));
        code.alu(Alu::Sub, Qword, RSP, self.frame_size);
        code.mov(Qword, registers, R10);
        code.mov(Qword, thread, THREAD);
        code.mov(Dword, METHOD, METHOD);
        code.mov(Qword, native, METHOD);
        for (field, source) in [(interpreted, foreign::TOP_FRAME), (outer, foreign::EXIT)] {
            code.mov(Qword, R10, THREAD.at(source));
            code.mov(Qword, field, R10);
        }
        code.lea(Qword, R10, exit);
        code.mov(Qword, THREAD.at(foreign::EXIT), R10);
    }

    fn pass_arguments(&mut self) {
        let code = &mut self.code;
        let mut handles = (0..self.handle_count).map(|index| HANDLES.at(HANDLE * index));
        for &Move { kind, from, to } in &self.moves {
            let Some((from, to)) = operand(from, self.frame_size + WORD).zip(operand(to, 0)) else { continue };
            let register = if let Operand::General(register) = to { register } else { R13 };
            if kind == Kind::Reference {
                let handle = handles.next().expect("each reference has a handle");
                code.mov(Dword, R10, from);
                code.mov(Dword, handle, R10);
                code.lea(Qword, register, handle);
                code.test(Dword, R10, R10);
                code.move_if(Condition::Equal, Qword, register, R10);
            } else {
                code.mov(Qword, register, from);
            }
            if to != register.into() {
                code.mov(Qword, to, register);
            }
        }
        // The one that is left is for the class.
        if let Some(handle) = handles.next() {
            for field in [METHOD.at(foreign::HOLDER), R10.at(layout().class.mirror_slot), R10.at(0)] {
                code.mov(Dword, R10, field);
            }
            code.mov(Dword, handle, R10);
            code.lea(Qword, RSI, handle);
        }
        if let Linkage::Jni { env, .. } = self.signature.linkage {
            code.mov_constant(RDI, env as i64);
        }
    }

    /// Either this thread sees the request to poll, or the requester sees it running. It is running already if the
    /// function has left a critical section open.
    fn call(&mut self, interrupted: Label) {
        let (code, is_stopped) = (&mut self.code, THREAD.at(foreign::IS_STOPPED));
        code.mov(Byte, is_stopped, 1);
        code.call(FUNCTION);
        code.alu(Alu::Xor, Dword, RCX, RCX);
        code.op(Code::Xchg_rm8_r8, Byte, &[is_stopped.into(), RCX.into()]);
        code.test(Byte, RCX, RCX);
        code.jump_if(Condition::Equal, interrupted);
        self.jump_if_polled(interrupted);
    }

    fn resume_slowly(&mut self) {
        let code = &mut self.code;
        match self.signature.result.is_floating() {
            true => code.op(Code::Movq_rm64_xmm, Qword, &[SAVED_RESULT.into(), Xmm(0).into()]),
            false => code.mov(Qword, SAVED_RESULT, RAX),
        }
        code.mov(Qword, RDI, THREAD);
        code.mov_constant(RAX, foreign::resume as *const () as i64);
        code.call(RAX);
        code.mov(Qword, RAX, SAVED_RESULT);
        code.op(Code::Movq_xmm_rm64, Qword, &[Xmm(0).into(), RAX.into()]);
    }

    /// C leaves anything in the bits that the result's type does not have.
    fn convert_result(&mut self) {
        let code = &mut self.code;
        let mut extend = |instruction, part: Register| code.op(instruction, Dword, &[RAX.into(), part.into()]);
        match self.signature.result {
            Kind::Byte => extend(Code::Movsx_r32_rm8, Register::AL),
            Kind::Char => extend(Code::Movzx_r32_rm16, Register::AX),
            Kind::Short => extend(Code::Movsx_r32_rm16, Register::AX),
            Kind::Int => code.mov(Dword, RAX, RAX),
            Kind::Boolean => {
                code.test(Byte, RAX, RAX);
                code.mov(Dword, RAX, 0);
                code.set_if(Condition::NotEqual, RAX);
            }
            Kind::Reference => {
                let is_null = code.label();
                code.alu(Alu::And, Qword, RAX, !(foreign::WEAK as i32));
                code.jump_if(Condition::Equal, is_null);
                code.mov(Dword, RAX, RAX.at(0));
                code.bind(is_null);
            }
            Kind::Long | Kind::Float | Kind::Double | Kind::Void => {}
        }
    }

    /// Releases the local references, and removes the exit and the frame.
    fn leave(&mut self) {
        self.code.mov(Qword, THREAD.at(foreign::HANDLE_TOP), HANDLES);
        self.code.mov(Qword, R10, self.exit_field(offset_of!(Exit, outer)));
        self.code.mov(Qword, THREAD.at(foreign::EXIT), R10);
        self.code.alu(Alu::Add, Qword, RSP, self.frame_size);
    }
}
