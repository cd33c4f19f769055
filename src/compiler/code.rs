//! What the compiler is asked for and what it answers: machine code, and the tables that let the VM walk, collect,
//! unwind and deoptimize its frames.

use super::abi::Location;
use super::host::{ClassId, Constant, MethodId};
use crate::classfile::Kind;
use crate::classfile::bytecode::Bci;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub method: MethodId,
    pub osr: Option<OsrEntry>,
    pub tier: Tier,
}

/// In ascending order of the code's speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Only the phases that are required, and code that goes on profiling as the interpreter does.
    Economy,
    #[default]
    Optimizing,
}

/// An entry at a loop header.
///
/// The code takes one long argument: the address of 8-byte cells that hold the `max_locals` locals (a long or double
/// in the first of its two), the operand stack, and the locked objects, outermost first. It must read them before its
/// first site. The locks stay held, a synchronized method's own included, and the code releases them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OsrEntry {
    pub bci: Bci,
    pub locks: u16,
}

#[derive(Clone, Debug, Default)]
pub struct CompiledCode {
    /// Position-independent, entered at offset 0, and installed at a multiple of 64.
    pub bytes: Vec<u8>,
    /// The bytes between `rsp` and the return address, at every site.
    pub frame_size: u32,
    /// In ascending order of offset.
    pub sites: Vec<Site>,
    /// Sites share these, and frames share their callers.
    pub frames: Vec<Frame>,
    /// In ascending order of offset.
    pub null_checks: Vec<NullCheck>,
    pub assumptions: Vec<Assumption>,
    /// The size of the method's bytecode and of all that was inlined.
    pub bytecode_size: u32,
}

/// An instruction that faults if its object is null, and where to go on then. Both are offsets in the code.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct NullCheck {
    pub access: u32,
    pub on_null: u32,
}

/// A return address in compiled code.
#[derive(Clone, Debug)]
pub struct Site {
    pub offset: u32,
    /// Each place that holds a live reference, once, those that only `frame` names included. Registers can be among
    /// them except at a Java call.
    pub references: Vec<Location>,
    pub wide_references: Vec<Location>,
    /// The innermost frame's index in [`CompiledCode::frames`]. Stack traces show it, and execution resumes there if
    /// the code is invalidated while the call runs.
    pub frame: u32,
    /// The objects that [`Value::Virtual`] stands for at this site.
    pub virtual_objects: Vec<VirtualObject>,
    pub on_exception: OnException,
    /// Set where the call is to the deoptimization stub.
    pub trap: Option<Trap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnException {
    /// No handler covers the site and no lock is held: the exception goes to the caller.
    Unwind,
    /// Continue at this offset. No register is live there but `eax`.
    Handler(u32),
    /// Deoptimize. A frame that is [`Resume::InCall`] or [`Resume::Throwing`] throws the exception. Any other drops
    /// it and resumes, so that the interpreter meets the same failure at the right instruction.
    Deoptimize,
}

/// The state of one Java frame.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Frame {
    pub method: MethodId,
    pub bci: Bci,
    /// Always [`Resume::InCall`] in a frame that is some frame's caller.
    pub resume: Resume,
    pub caller: Option<u32>,
    /// The `max_locals` locals, then the operand stack. A long or double is followed by a [`Value::Dead`].
    pub values: Vec<Value>,
    /// Outermost first, a synchronized method's own included.
    pub locks: Vec<Lock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Resume {
    /// Enter the method with its arguments in the locals. A synchronized method has not yet taken its lock.
    Enter,
    /// Execute the instruction at `bci`, with its operands on the stack.
    Execute,
    /// The invoke at `bci` has taken its arguments from the stack. Push its result, and go on after it.
    InCall,
    /// The instruction at `bci` throws, and the stack is empty. This is the state at [`RuntimeCall::Throw`] and at the
    /// calls that make an exception, where the VM throws the call's result if the code was invalidated meanwhile.
    ///
    /// [`RuntimeCall::Throw`]: super::abi::RuntimeCall::Throw
    Throwing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Value {
    Dead,
    Constant(Constant),
    /// The kind is a stack kind. A reference is in its 32-bit form.
    At(Location, Kind),
    /// The int there plus a constant.
    Sum(Location, i32),
    /// An index in [`Site::virtual_objects`].
    Virtual(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Lock {
    pub object: Value,
    /// The code never took this lock, so the VM takes it when it deoptimizes.
    pub elided: bool,
}

/// An object whose allocation was removed, and that deoptimization must make.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct VirtualObject {
    pub class: ClassId,
    pub array_length: Option<u32>,
    /// Offsets in bytes with their kinds and values. The rest is zero.
    pub fields: Vec<(u32, Kind, Value)>,
    /// A box that stands for a call of `valueOf`, which may answer with a cached object.
    pub is_cached_box: bool,
}

/// Why code deoptimizes, and where the VM records that: see [`MethodProfile::failures`].
///
/// [`MethodProfile::failures`]: super::profile::MethodProfile::failures
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Trap {
    pub reason: DeoptReason,
    pub method: MethodId,
    pub bci: Bci,
}

/// A trap invalidates the code, unless its failure was on record before the compilation began. Code for which there
/// is no better form, such as that for a symbol that never resolves, therefore just keeps leaving to the interpreter.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    strum::FromRepr,
    strum::IntoStaticStr,
)]
#[repr(u8)]
pub enum DeoptReason {
    NullCheck,
    BoundsCheck,
    ClassCast,
    ArrayStore,
    DivisionByZero,
    NegativeArraySize,
    /// A path that the profile never saw.
    Unreached,
    /// An object whose class the profile never saw.
    TypeProfile,
    Unresolved,
    Uninitialized,
    /// The interpreter is to throw a linkage error.
    Linkage,
    /// A lock is released that is not the innermost.
    LockOrder,
    /// An intrinsic met a case that it leaves to the method.
    Intrinsic,
    /// A guard that was moved out of a loop, at its own position.
    HoistedGuard,
    /// A loop's counter could overflow, at the loop's test.
    LoopLimit,
    /// No reason but `--stress=deopt`. It is not recorded.
    Stress,
}

/// A fact about the loaded classes. The VM invalidates the code when it ceases to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    UniqueMethod { context: ClassId, method: MethodId, target: MethodId },
    UniqueClass { context: ClassId, class: ClassId },
}
