//! What nodes do. Inputs are listed in brackets, and one with a `?` may be [`NodeId::NONE`](super::NodeId::NONE).

use super::{FrameState, ObjectStamp};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::{LeafCall, RuntimeCall};
use crate::compiler::code::Trap;
use crate::compiler::host::{ClassId, Constant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// What is left in the arena of a deleted node.
    Deleted,

    // Nodes that begin a block.
    /// `[state?]` The state is for the poll at the entry. An OSR entry has none.
    Start,
    /// A successor of a control split, and how likely the split is to go there.
    Begin(Probability),
    /// The second successor of a call that has two. Its value is the exception.
    Catch,
    /// `[ends…]`
    Merge,
    /// `[the end that enters, the ends of the back edges…]`
    LoopBegin,

    // Nodes that end a block.
    /// Goes to the merge or loop that is its successor.
    End,
    /// `[condition]` Goes to the first successor if the condition holds.
    If,
    /// `[int]` By this one of [`Graph::switches`](super::Graph::switches).
    Switch(u32),
    /// `[value?]`
    Return,
    /// `[exception, state]` [`RuntimeCall::Throw`].
    Throw,
    /// `[state]`
    Deoptimize(Trap),

    // Calls. One with a `Catch` for a second successor ends its block, and has its value in the first successor.
    /// `[arguments…, state]` *High-level.* A Java call, by this one of [`Graph::calls`](super::Graph::calls).
    Invoke(u32),
    /// `[method, arguments…, state]` A Java call. A recursive one may jump to the start of this very code.
    Call { is_recursive: bool },
    /// `[arguments…, state?]` Only `IdentityHash` has no state.
    Runtime(RuntimeCall),

    // Other fixed nodes.
    /// `[arguments…]`
    Leaf(LeafCall),
    /// `[condition, state]` Deoptimizes unless the condition is as expected.
    Guard { expected: bool, trap: Trap },
    /// `[state]`
    Poll,
    /// `[state]` *High-level.* Stands before a loop, and keeps a state for guards that are moved out of it.
    LoopEntry,
    /// *High-level.* An anchor that stands for all that comes before it.
    Anchor,
    /// `[base?, index?, anchor?]` Extends a boolean or char with zeros, and a byte or short with its sign.
    Load(Access),
    /// `[base?, index?, anchor?, value]` Stores as many low bits as the kind has.
    Store(Access),
    /// `[base?, index?, anchor?, operands…]` On an int, a long or a reference. Also a full fence.
    Atomic(AtomicOp, Access),
    /// `[base?, index?]` The address as a long, for the leaf call or the store that follows before any site.
    Address(Access),
    /// The address of eight bytes that nothing reads, for the store that follows.
    SpareAddress,
    /// Orders memory accesses. Only a full fence, which keeps later loads behind earlier stores, takes an instruction.
    Fence { is_full: bool },
    /// `[state?]` An instance of this initialized class, with its size in bytes. Without a state an allocation never
    /// collects, but leaves that to the next poll.
    NewInstance { class: ClassId, size: u32 },
    /// `[array class, length, state?]` With elements of this kind. The length is not negative, but may be huge.
    NewArray(Kind),
    /// `[state?]` Zeroed room of this many bytes, for the `Place` nodes that follow at once. The VM can only allocate
    /// it as an array of references, of the class `filler`.
    Reserve { size: u32, filler: ClassId },
    /// `[room, class, length?]` Makes an object, this many bytes into what a `Reserve` has allocated.
    Place { offset: u32 },
    /// `[value]` *High-level.* What the `valueOf` of this class answers, which may be a shared object.
    Box(ClassId),
    /// `[rounds, addresses and values…]` Runs this one of [`Graph::kernels`](super::Graph::kernels) for up to so many
    /// rounds, a positive long. Its value is how many it has made.
    Vector { kernel: u32, stores: bool },
    /// `[object, state]` The object is not null. In the state the lock is held.
    MonitorEnter,
    /// `[object]`
    MonitorExit,
    /// `[object]` A use that emits nothing.
    KeepAlive,
    /// The hint for a spin loop.
    Pause,
    /// `[state]` Polls, counts an invocation or an iteration at this address, and tells the VM if that is due.
    Tick(i32),
    /// Adds one to the counter at this address.
    Count(i32),
    /// `[object]` Counts its class, or that it is null, in the type profile at this address.
    CountClass { profile: i32, may_be_null: bool },

    // Floating values.
    /// A constant object is a load from its slot. The graph does not record the uses of constants.
    Constant(Constant),
    /// By its place among the arguments, the receiver first. See [`Graph::parameters`](super::Graph::parameters).
    Parameter(u16),
    /// `[merge, a value for each end…]`
    Phi,
    /// `[object, anchor]` *High-level.* The object, with what is known of it from the anchor on.
    Pi(ObjectStamp),
    /// `[x, y]` With Java's meaning: a shift's count is an int and is masked, and `MIN / -1` is `MIN`. An integer
    /// `Div` or `Rem` is `[x, y, anchor?]`, and `y` is not zero. There is no floating-point `Rem`.
    Binary(BinaryOp),
    /// `[x]`
    Unary(UnaryOp),
    /// `[x, y]` `Math.min`, on any of the four kinds: NaN wins, and -0.0 is less than 0.0.
    Min,
    /// `[x, y]` `Math.max`.
    Max,
    /// `[x, y]` The high half of the signed product of two longs.
    MultiplyHigh,
    /// `[x, count]` On an int or a long. The count is an int and is masked.
    RotateLeft,
    /// `[x, y, z]` `x * y + z`, rounded once.
    FusedMultiplyAdd,
    /// `[x]` Java's cast to this kind. Only an int is cast to byte, char or short.
    Convert(Kind),
    /// `[int]` The long with the same low half and a high half of zero.
    ZeroExtend,
    /// `[x]` The same bits, from int to float, long to double, or back.
    Reinterpret(Kind),
    /// `[x, y]` *High-level.* -1, 0 or 1, and `unordered` if an operand is NaN.
    ThreeWay { unordered: i8 },
    /// `[condition, value if true, value if false]` On any kind.
    Select,
    /// `[reference]` The object's address as a wide reference, and 0 for null.
    Uncompress,
    /// `[base, anchor?]` A load, from `offset` past a base as in [`Access`], of memory that does not change.
    Read { kind: Kind, offset: i32 },
    /// `[array]` *High-level.*
    ArrayLength,
    /// `[object]` *High-level.* The class in the header.
    ClassOf,
    /// `[class]` *High-level.* Its `java.lang.Class`.
    Mirror,
    /// `[vector loop]` This one of its kernel's results.
    VectorResult { index: u8, kind: Kind },
    /// The `java.lang.Thread`.
    CurrentThread,

    // Conditions: the first input of `If`, `Guard` and `Select`, and of nothing else.
    /// `[x, y]` Of one kind.
    Compare(Comparison),
    /// *High-level.* A condition that is known.
    Truth(bool),
    /// `[object]` *High-level.*
    InstanceOf(TypeTest),
    /// `[class, supposed supertype]` *High-level.*
    IsSubtype,

    // States, which [`StateView`](super::StateView) takes apart.
    /// `[caller?, values?…, locked objects…, virtual states…]`
    FrameState(FrameState),
    /// Stands in states for an object that is not allocated: this one of [`Graph::shapes`](super::Graph::shapes).
    VirtualObject(u32),
    /// `[virtual object, a value for each field of its shape…]`
    VirtualState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// On any of the four kinds, as is `Abs`.
    Negate,
    Abs,
    /// On a float or a double.
    Sqrt,
    /// On a double, as are `Ceil` and `Rint`.
    Floor,
    Ceil,
    Rint,
    /// From an int or a long to an int, as are `TrailingZeros` and `BitCount`.
    LeadingZeros,
    TrailingZeros,
    BitCount,
    /// On an int or a long.
    ReverseBytes,
}

/// Every comparison with a NaN is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// The only one for references. A null check compares with the constant.
    Equal,
    Less,
    /// Only for floats and doubles.
    LessOrEqual,
    /// Unsigned less.
    Below,
    /// `x & y == 0`
    NoCommonBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// `expected, new`: answers 1 if it stored, and otherwise 0.
    CompareAndSet,
    /// `expected, new`: answers the old value, as do the others.
    CompareAndExchange,
    /// `new`
    Exchange,
    /// `addend`
    FetchAdd,
}

/// An access to `base + (index << scale) + offset`.
///
/// The base is a reference, a wide reference, an int or long that is an address, or absent for a static field. The
/// index is a long, or an int that is not negative. After lowering, a reference base with an index is wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub kind: Kind,
    pub scale: u8,
    pub offset: i32,
    pub alias: Alias,
    /// Whether no other access may move across this one. Any fence that it needs is a node of its own.
    pub is_ordered: bool,
    /// Whether a store marks a card: that of its own address if it has an index, and otherwise that of its base.
    pub marks_card: bool,
}

/// Accesses of different alias classes touch different memory, unless one is `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    Field(FieldId),
    /// Boolean arrays count as byte arrays.
    Array(Kind),
    /// Only for a store: at any offset in an array of this kind, or with `Kind::Void` outside the heap.
    Raw(Kind),
    /// All the memory of code that has no VM. Accesses from different bases may overlap.
    Foreign,
    Any,
}

impl Alias {
    /// Whether two accesses of this class with the same base and index are to the same place.
    pub fn names_places(self) -> bool {
        matches!(self, Alias::Field(_) | Alias::Array(_) | Alias::Foreign)
    }
}

/// An index for [`Graph::field`](super::Graph::field).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeTest {
    pub class: ClassId,
    /// Whether subtypes fail.
    pub is_exact: bool,
    pub allows_null: bool,
}

/// The bits of an `f32` between 0 and 1, so that ops can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Probability(u32);

impl Probability {
    pub const fn new(value: f32) -> Probability {
        Probability(value.to_bits())
    }

    pub const fn get(self) -> f32 {
        f32::from_bits(self.0)
    }
}

impl Access {
    /// At a fixed distance from the base.
    pub fn at(kind: Kind, offset: i32, alias: Alias) -> Access {
        Access { kind, scale: 0, offset, alias, is_ordered: false, marks_card: false }
    }

    pub fn element(kind: Kind) -> Access {
        let alias = Alias::Array(if kind == Kind::Boolean { Kind::Byte } else { kind });
        Access { scale: kind.size_shift() as u8, ..Access::at(kind, crate::compiler::abi::ARRAY_BASE_OFFSET, alias) }
    }
}

impl Op {
    pub fn begins_block(self) -> bool {
        matches!(self, Op::Start | Op::Begin(_) | Op::Catch | Op::Merge | Op::LoopBegin)
    }

    pub fn is_merge(self) -> bool {
        matches!(self, Op::Merge | Op::LoopBegin)
    }

    pub fn is_fixed(self) -> bool {
        use Op::*;
        self.begins_block()
            || self.has_state()
            || matches!(self, End | If | Switch(_) | Return | Leaf(_) | Load(_) | Store(_) | Atomic(..) | Address(_))
            || matches!(self, Fence { .. } | MonitorExit | KeepAlive | Pause | Anchor | Box(_) | Vector { .. })
            || matches!(self, Count(_) | CountClass { .. } | Place { .. } | SpareAddress)
    }

    /// Whether the last input is a state, or the absence of one.
    pub fn has_state(self) -> bool {
        use Op::*;
        matches!(self, Start | Throw | Deoptimize(_) | Invoke(_) | Call { .. } | Runtime(_) | Guard { .. } | Poll)
            || matches!(self, LoopEntry | NewInstance { .. } | NewArray(_) | Reserve { .. } | MonitorEnter | Tick(_))
    }

    pub fn is_condition(self) -> bool {
        matches!(self, Op::Compare(_) | Op::Truth(_) | Op::InstanceOf(_) | Op::IsSubtype)
    }

    pub fn is_state(self) -> bool {
        matches!(self, Op::FrameState(_) | Op::VirtualObject(_) | Op::VirtualState)
    }

    /// Whether two nodes with this op and the same inputs are one.
    pub fn is_value_numbered(self) -> bool {
        !self.is_fixed() && !self.is_state() && !matches!(self, Op::Phi | Op::Deleted)
    }

    pub fn is_high_level(self) -> bool {
        use Op::*;
        matches!(self, Invoke(_) | LoopEntry | Anchor | Pi(_) | ThreeWay { .. } | ArrayLength | ClassOf | Mirror)
            || matches!(self, Truth(_) | InstanceOf(_) | IsSubtype | Box(_))
    }

    /// The place among the inputs where an anchor may be.
    pub fn anchor_index(self) -> Option<usize> {
        match self {
            Op::Pi(_) | Op::Read { .. } => Some(1),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Binary(BinaryOp::Div | BinaryOp::Rem) => Some(2),
            _ => None,
        }
    }

    /// The memory that a load after this node must read again.
    pub fn kills(self) -> Option<Alias> {
        match self {
            Op::Load(access) | Op::Store(access) if access.is_ordered => Some(Alias::Any),
            Op::Store(Access { alias: Alias::Raw(kind), .. }) | Op::Leaf(LeafCall::MoveBytes(kind)) => {
                Some(Access::element(kind).alias)
            }
            Op::Store(access) => Some(access.alias),
            Op::Invoke(_) | Op::Call { .. } | Op::Atomic(..) | Op::Fence { .. } | Op::Pause => Some(Alias::Any),
            Op::Leaf(LeafCall::Routine(routine)) if routine.writes => Some(Alias::Any),
            Op::Leaf(LeafCall::Foreign(_)) => Some(Alias::Any),
            Op::MonitorEnter | Op::Runtime(RuntimeCall::InitializeClass) => Some(Alias::Any),
            Op::Leaf(LeafCall::ArrayCopy) | Op::Vector { stores: true, .. } => Some(Alias::Any),
            _ => None,
        }
    }
}
