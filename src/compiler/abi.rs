//! The conventions that compiled code and the VM share.
//!
//! **Values.** A reference is 32 bits: an object's address shifted right by [`REFERENCE_SHIFT`], and 0 for null.
//! A field is at `[reference * 8 + offset]`. A *wide* reference is the 64-bit address of an object's start; stack
//! maps can name both forms, and no other pointer into the heap may be live at a site. Ints and references are
//! zero-extended in registers, also as arguments and results. Booleans, bytes, chars and shorts travel as ints.
//! Classes, methods, static fields and the slots of constant objects lie below 2 GiB and never move.
//!
//! **Frames** have a fixed size and no frame pointer. `r15` holds the thread. `rsp` is a multiple of 16 at each
//! call. Every other register is allocatable, and none survives a Java call.
//!
//! **Java calls** pass arguments as [`argument_locations`] says and the callee's method in `eax`, and call
//! `[rax + method_entry]`. The result comes in `rax` or `xmm0`. An exception never returns to the call: the VM
//! unwinds by the table of sites, and enters a handler with the frame's `rsp` and the exception in `eax`.
//!
//! **Polls** are `cmp rsp, [r15 + stack_limit]; jb slow`, where `slow` makes the [`RuntimeCall::Poll`]. The one
//! at a method's entry, made once the frame is pushed, is also its check for stack overflow. A method that makes no
//! Java call and has a frame under 1 KiB needs none there, and neither does an OSR entry.
//!
//! **Null** has no memory in its first [`UNMAPPED_BYTES`]. Where code lists an access to them among its
//! [`NullCheck`](super::code::NullCheck)s, the VM catches the fault and goes on at another place, registers unchanged.
//!
//! **Allocation** bumps `tlab_top` towards `tlab_end`. Both are 32 bits and count 8-byte words, so the old top is
//! the new reference. The memory is already zero; a header is the class in the low half and zero in the high half.
//!
//! **Loads** may reach up to 32 bytes past the end of an array. Vector loops use the 48 bytes below `rsp`.
//!
//! **Card marks** follow each store of a reference into the heap: set the byte at `card_table + (address >> 9)`
//! to 1. The address is the object's start for a field, and the element's own for an array; an access that could
//! be either uses its own address. Static fields need no mark, nor does an object allocated since the last site.
//! A card that is already 1 need not be written.
//!
//! **Locks** are a stack of 8-byte entries below `lock_top`, a 64-bit pointer that grows upwards. To enter, if the low
//! half of the top entry is this object, push the reference with 1 in the high half. Otherwise atomically set
//! [`LOCKED`] in the mark, and push the reference if it was clear, or else call [`RuntimeCall::MonitorEnter`]. To
//! exit, if the top entry is the reference with 1 in the high half, pop it. If it is the bare reference, pop it,
//! atomically clear `LOCKED`, and call [`RuntimeCall::WakeContender`] if [`CONTENDED`] was set. Otherwise call
//! [`RuntimeCall::MonitorExit`].
//!
//! **Counters** are 32 bits, and are updated without synchronization. That of a method's invocations or iterations is
//! followed by the count at which the VM wants a [`RuntimeCall::Tick`].
//! A type profile has at [`FIRST_CLASS_OFFSET`] the first class that it saw, and then its count. For any other class,
//! or 0 for null, store that and the profile's address in `call_arguments`, and call `[r15 + count_class_stub]`, which
//! preserves every register but the flags.
//!
//! **Subtypes.** `sub` is a subtype of a class at depth `d` if `[sub + display + 4 * d]` is that class. Any
//! supertype at all has an 8-byte entry in a perfect hash table, at
//! `[sub + supertypes] + (((super * [sub + supertype_multipliers + 4 * group]) >>> 16) & [sub + supertype_mask])`, all
//! in 32 bits. The group is `(super * multiplier) >>> shift`, with the two numbers of `supertype_group`.
//! The entry's low half is `super` exactly if it is a supertype. For an interface, the high half is the address of
//! `sub`'s implementations of its methods, 4 bytes each.

use super::host::MethodId;
use crate::classfile::Kind;
use crate::classfile::arithmetic::MathFunction;

pub const REFERENCE_SHIFT: u32 = 3;
pub const UNMAPPED_BYTES: i32 = 4096;
pub const CLASS_OFFSET: i32 = 0;
pub const MARK_OFFSET: i32 = 4;
pub const ARRAY_LENGTH_OFFSET: i32 = 8;
pub const ARRAY_BASE_OFFSET: i32 = 16;
pub const CARD_SHIFT: u32 = 9;
/// How many bytes of a thread's buffer are zeroed at a time. Each allocation prefetches this far ahead.
pub const ZEROING_STEP: i32 = 16 << 10;
pub const LOCKED: u32 = 1;
pub const CONTENDED: u32 = 2;
/// The mark shifted right by this is the identity hash, or zero if there is none yet.
pub const HASH_SHIFT: u32 = 7;
pub const COUNTER_LIMIT_OFFSET: i32 = 4;
pub const FIRST_CLASS_OFFSET: i32 = 8;
pub const FIRST_COUNT_OFFSET: i32 = FIRST_CLASS_OFFSET + 4;

/// Where the VM keeps what compiled code reads. A field of a class or method is 32 bits unless it says otherwise.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub thread: ThreadLayout,
    pub class: ClassLayout,
    /// The offset in a method of its 64-bit entry point.
    pub method_entry: i32,
    /// The offset in a `java.lang.Class` of the class that it stands for. Primitive types have one too.
    pub mirror_class: i32,
    pub card_table: i32,
    /// The address and the size of the memory that holds the static fields.
    pub statics: [i32; 2],
}

/// Offsets from `r15`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ThreadLayout {
    pub stack_limit: i32,
    pub tlab_top: i32,
    pub tlab_end: i32,
    pub lock_top: i32,
    /// The reference to the `java.lang.Thread`.
    pub thread_object: i32,
    /// The 32-bit number of the [`RuntimeCall`] to make.
    pub call_number: i32,
    /// Two 8-byte cells, of which the low 32 bits count. The first also receives the result.
    pub call_arguments: i32,
    /// The address to call for a [`RuntimeCall`].
    pub runtime_stub: i32,
    /// The address to call to deoptimize. The site after the call says why; the call never returns.
    pub deoptimize_stub: i32,
    pub count_class_stub: i32,
    /// The addresses of the leaf calls, by [`LeafCall::index`].
    pub leaf_calls: i32,
}

/// Offsets in a class.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClassLayout {
    pub display: i32,
    pub supertypes: i32,
    pub supertype_multipliers: i32,
    /// A multiplier and a shift.
    pub supertype_group: (i32, i32),
    pub supertype_mask: i32,
    /// The virtual methods, 4 bytes each.
    pub vtable: i32,
    /// 0 in `Object` and in primitive types, and `Object` in an interface.
    pub superclass: i32,
    /// 16 bits: the access flags.
    pub access: i32,
    /// A byte: the [`Kind`] of a primitive type, and `Kind::Reference` in other classes.
    pub kind: i32,
    /// An array class's element class, and 0 in other classes.
    pub component: i32,
    /// A byte: the [`Kind::size_shift`] of an array class's elements.
    pub element_shift: i32,
    /// A byte: an array class's element [`Kind`], and `Kind::Void` in other classes.
    pub element_kind: i32,
    /// The class of arrays of this class, or 0 while there is none.
    pub array_class: i32,
    /// The address of the slot that holds the `java.lang.Class`.
    pub mirror_slot: i32,
    /// A byte that is 1 once the class is initialized.
    pub initialized: i32,
}

/// A call into the VM that may block, collect or throw. Store the arguments and the number in the thread, and call
/// `[r15 + runtime_stub]`. It preserves every register but the flags (of an XMM register the low 64 bits), and needs
/// a site unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::FromRepr)]
#[repr(u32)]
pub enum RuntimeCall {
    Poll,
    /// A poll of economy code, which may also have counted up to a limit.
    Tick,
    /// (class) -> object. The class is initialized.
    NewInstance,
    /// (array class, length) -> array
    NewArray,
    /// (class, length if it is an array class) -> object. Needs no site: if the heap is full, it asks for a poll.
    NewWithoutCollecting,
    /// (array class, an int array of the lengths) -> array
    NewMultiArray,
    /// (class)
    InitializeClass,
    /// (object)
    MonitorEnter,
    /// (object). Needs no site.
    MonitorExit,
    /// (object). Needs no site.
    WakeContender,
    /// (object) -> int. Needs no site.
    IdentityHash,
    /// (object) -> a shallow copy of an array, or of an instance that is `Cloneable`.
    Clone,
    /// (exception), which is not null. Never returns.
    Throw,
    /// () -> exception. The `New…Exception` calls only make the exception, with the site's stack trace.
    NewNullPointerException,
    /// (index, length) -> exception
    NewIndexException,
    /// () -> exception, for a division by zero.
    NewArithmeticException,
    /// (object, class) -> exception
    NewClassCastException,
    /// (object) -> exception
    NewArrayStoreException,
    /// (length) -> exception
    NewNegativeSizeException,
}

impl RuntimeCall {
    /// The name of the exact class, for the calls that do nothing but make an exception.
    pub const fn exception_made(self) -> Option<&'static [u8]> {
        Some(match self {
            RuntimeCall::NewNullPointerException => b"java/lang/NullPointerException",
            RuntimeCall::NewIndexException => b"java/lang/ArrayIndexOutOfBoundsException",
            RuntimeCall::NewArithmeticException => b"java/lang/ArithmeticException",
            RuntimeCall::NewClassCastException => b"java/lang/ClassCastException",
            RuntimeCall::NewArrayStoreException => b"java/lang/ArrayStoreException",
            RuntimeCall::NewNegativeSizeException => b"java/lang/NegativeArraySizeException",
            _ => return None,
        })
    }
}

/// A System V function that neither blocks, collects nor throws, and so needs no site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LeafCall {
    /// (float, float) -> float
    FloatRemainder,
    /// (double, double) -> double
    DoubleRemainder,
    /// (to address, from address, bytes as a long): `memmove`, into an array with this kind of elements.
    MoveBytes(Kind),
    /// (from, from index, to, to index, length) -> int: `System.arraycopy` on any references, with its checks and
    /// card marks. Answers 1 when done, and 0, having copied nothing, where the method would throw.
    ArrayCopy,
    /// (float, float, float) -> float: `Math.fma`, where the processor has no such instruction.
    FloatFma,
    /// (double, double, double) -> double
    DoubleFma,
    /// (address as a long, double, double) -> double: calls a method's `numeric_function`.
    Numeric,
    /// (double, double) -> double
    Math(MathFunction),
    /// (the method's own arguments) -> its result, as [`Routine`] says
    Routine(Routine),
    /// Any function, by its place in the table. For code that has no VM, and so the table to itself.
    Foreign(u32),
}

/// A function of the VM that stands in for a method of the JDK. It answers zero, or null, to have the method itself
/// run. A result that is narrower than a long comes in the low half of a long that is not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    pub method: MethodId,
    /// Its place among the routines.
    pub index: u8,
    /// Whether it changes anything that Java code can already reach.
    pub writes: bool,
}

impl LeafCall {
    /// The routines follow all the others.
    pub const FIRST_ROUTINE: usize = 8 + MathFunction::ALL.len();

    pub const fn index(self) -> usize {
        match self {
            LeafCall::FloatRemainder => 0,
            LeafCall::DoubleRemainder => 1,
            LeafCall::MoveBytes(Kind::Byte) => 7,
            LeafCall::MoveBytes(_) => 2,
            LeafCall::ArrayCopy => 3,
            LeafCall::FloatFma => 4,
            LeafCall::DoubleFma => 5,
            LeafCall::Numeric => 6,
            LeafCall::Math(function) => 8 + function as usize,
            LeafCall::Foreign(index) => index as usize,
            LeafCall::Routine(routine) => LeafCall::FIRST_ROUTINE + routine.index as usize,
        }
    }
}

/// Where a value is. Registers go by their hardware numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Location {
    General(u8),
    Xmm(u8),
    /// Bytes above `rsp` as it is before a call pushes its return address.
    Stack(u32),
}

/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
pub const GENERAL_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
pub const XMM_ARGUMENTS: u8 = 8;

/// Where a caller puts arguments of these kinds, the receiver first. This is the System V order.
pub fn argument_locations(kinds: impl IntoIterator<Item = Kind>) -> impl Iterator<Item = Location> {
    let (mut general, mut xmm, mut stack) = (GENERAL_ARGUMENTS.into_iter(), 0..XMM_ARGUMENTS, 0);
    kinds.into_iter().map(move |kind| {
        let register =
            if kind.is_floating() { xmm.next().map(Location::Xmm) } else { general.next().map(Location::General) };
        register.unwrap_or_else(|| {
            stack += 8;
            Location::Stack(stack - 8)
        })
    })
}
