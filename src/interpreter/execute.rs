//! The dispatch loop.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, fence};

use super::activation::{self, Resumption};
use super::code::{Code, Op, SwitchTable};
use super::profile::{Counter, TypeCells, bump};
use super::{Frame, quicken};
use crate::classfile::Kind;
use crate::classfile::arithmetic::{BinaryOp, Condition, compare};
use crate::heap::{ARRAY_BASE_OFFSET, Ref};
use crate::runtime::exceptions::*;
use crate::runtime::resolve::Call;
use crate::runtime::{Class, Field, Method, MethodRef, Slot, Thread, arena, arrays, monitor};

/// Runs the top frame and its callees, until one throws or the frame above `base` returns.
pub(super) fn execute(thread: &Thread, base: Option<Frame>) -> Resumption {
    let frames = &thread.frames;
    let mut frame = frames.top().expect("there is a frame to run");
    let mut pc = frame.pc().expect("a frame that runs bytecode has a position");

    // The metadata that `d` or `e` has the address of.
    macro_rules! metadata {
        ($type:ty, $address:expr) => {{
            let address = $address;
            // SAFETY: each use names the type that `Op` documents for its operation.
            unsafe { arena::at::<$type>(address) }
        }};
    }
    // Something that may collect, walk the stack or throw.
    macro_rules! slow {
        ($outcome:expr) => {{
            frame.set_pc(pc);
            match $outcome {
                Ok(value) => value,
                Err(Thrown { .. }) => return Resumption::Threw,
            }
        }};
    }
    macro_rules! fail {
        ($thrower:ident $(, $argument:expr)*) => {{
            frame.set_pc(pc);
            let _ = $thrower::<()>(thread $(, $argument)*);
            return Resumption::Threw;
        }};
    }
    macro_rules! non_null {
        ($operand:expr) => {
            match frame.get::<Ref>($operand).non_null() {
                Some(object) => object,
                None => fail!(throw_null_pointer),
            }
        };
    }
    macro_rules! arithmetic {
        ($evaluate:ident, $op:ident, $right:expr) => {
            match BinaryOp::$op.$evaluate(frame.get(pc.b), $right) {
                Some(result) => frame.set(pc.a, result),
                None => fail!(throw_division_by_zero),
            }
        };
    }
    macro_rules! int {
        ($op:ident) => {
            arithmetic!(ints, $op, frame.get(pc.c))
        };
    }
    macro_rules! int_const {
        ($op:ident) => {
            arithmetic!(ints, $op, pc.d() as i32)
        };
    }
    macro_rules! long {
        ($op:ident) => {
            arithmetic!(longs, $op, frame.get(pc.c))
        };
    }
    macro_rules! long_const {
        ($op:ident) => {
            arithmetic!(longs, $op, (pc.d() as i32).into())
        };
    }
    macro_rules! float {
        ($op:ident) => {
            arithmetic!(floats, $op, frame.get(pc.c))
        };
    }
    macro_rules! double {
        ($op:ident) => {
            arithmetic!(doubles, $op, frame.get(pc.c))
        };
    }
    macro_rules! convert {
        ($from:ty, $to:ty) => {
            frame.set(pc.a, frame.get::<$from>(pc.b) as $to)
        };
    }
    macro_rules! compare {
        ($type:ty) => {
            frame.set(pc.a, compare::<$type>(frame.get(pc.b), frame.get(pc.c), pc.d() as i32))
        };
    }
    // The offset of the element `c` of the array `b`, with that array.
    macro_rules! element {
        ($type:ty) => {{
            let (array, index) = (non_null!(pc.b), frame.get::<u32>(pc.c) as usize);
            if index >= array.length() {
                fail!(throw_bad_index, index as i32, array.length() as i32);
            }
            (array, ARRAY_BASE_OFFSET + index * size_of::<$type>())
        }};
    }
    macro_rules! load {
        ($type:ty, $place:expr) => {{
            let (object, offset): (Ref, usize) = $place;
            frame.set(pc.a, object.get::<$type>(offset))
        }};
    }
    macro_rules! store {
        ($type:ty, $place:expr) => {{
            let (object, offset): (Ref, usize) = $place;
            object.set::<$type>(offset, frame.get(pc.a))
        }};
    }
    macro_rules! field {
        () => {
            (non_null!(pc.b), pc.d() as usize)
        };
    }
    macro_rules! static_field {
        () => {
            (Ref::NULL, pc.d() as usize)
        };
    }
    // Whether the object `b` is an instance of the class `d`, or `None` for null.
    macro_rules! type_test {
        () => {{
            let cells = metadata!(TypeCells, pc.e());
            match frame.get::<Ref>(pc.b).non_null().map(Class::of) {
                Some(class) => {
                    cells.record(class);
                    Some(class.id() == pc.d() || class.is_subtype_of(metadata!(Class, pc.d())))
                }
                None => {
                    bump(&cells.nulls);
                    None
                }
            }
        }};
    }

    let mut op = pc.op();
    loop {
        macro_rules! go_to {
            ($target:expr) => {{
                pc = $target;
                op = pc.op();
                continue;
            }};
        }
        macro_rules! branch {
            ($condition:ident, $right:expr) => {{
                let [taken, not_taken] = metadata!([AtomicU32; 2], pc.e());
                if Condition::$condition.holds::<i32>(frame.get(pc.a), $right) {
                    bump(taken);
                    go_to!(metadata!(Code, pc.d()));
                }
                bump(not_taken);
            }};
        }
        macro_rules! invoke {
            ($callee:expr) => {{
                let (callee, arguments): (MethodRef, _) = ($callee, frame.slot(pc.a));
                frame.set_pc(pc);
                match callee.translation.get() {
                    Some(translation) if !callee.has_compiled_code() && frames.has_room(arguments) => {
                        frame = frames.push(callee, arguments);
                        pc = translation.entry();
                        op = Op::Enter;
                        continue;
                    }
                    _ => match activation::begin_call(thread, callee, arguments) {
                        Resumption::Returned(result) if frames.top() == Some(frame) => frame.set(pc.a, result),
                        other => return other,
                    },
                }
            }};
        }
        macro_rules! leave {
            ($result:expr) => {{
                let result: Slot = $result;
                frames.pop(frame);
                match frame.caller().and_then(|caller| Some((caller, caller.pc()?))) {
                    Some(call) if frame.caller() != base => (frame, pc) = call,
                    _ => return Resumption::Returned(result),
                }
                frame.set(pc.a, result);
            }};
        }

        match op {
            Op::Enter => {
                if metadata!(Counter, pc.e()).tick() | thread.should_poll() {
                    frame.set_pc(pc);
                    if let Some(resumption) = activation::check_entry(thread, frame) {
                        return resumption;
                    }
                }
            }
            Op::EnterLocks => {
                frame.set_pc(pc);
                activation::enter_locks(thread, frame);
            }
            Op::LoopHeader => {
                if metadata!(Counter, pc.e()).tick() | thread.should_poll() {
                    frame.set_pc(pc);
                    if let Some(resumption) = activation::check_loop(thread, frame, pc.a as usize) {
                        return resumption;
                    }
                }
            }
            Op::Unresolved => {
                op = slow!(quicken::quicken(thread, frame, pc));
                continue;
            }
            Op::Move => frame.set(pc.a, frame.get::<Slot>(pc.b)),
            Op::LoadFar => frame.set(pc.a, frame.get::<Slot>(pc.d() as i32)),
            Op::StoreFar => frame.set(pc.d() as i32, frame.get::<Slot>(pc.a)),
            Op::Swap => {
                let (first, second): (Slot, Slot) = (frame.get(pc.a), frame.get(pc.b));
                frame.set(pc.a, second);
                frame.set(pc.b, first);
            }
            Op::Const => frame.set(pc.a, u64::from(pc.e()) << 32 | u64::from(pc.d())),

            Op::IntAdd => int!(Add),
            Op::IntSub => int!(Sub),
            Op::IntMul => int!(Mul),
            Op::IntDiv => int!(Div),
            Op::IntRem => int!(Rem),
            Op::IntShl => int!(Shl),
            Op::IntShr => int!(Shr),
            Op::IntUShr => int!(UShr),
            Op::IntAnd => int!(And),
            Op::IntOr => int!(Or),
            Op::IntXor => int!(Xor),
            Op::IntAddConst => int_const!(Add),
            Op::IntSubConst => int_const!(Sub),
            Op::IntMulConst => int_const!(Mul),
            Op::IntDivConst => int_const!(Div),
            Op::IntRemConst => int_const!(Rem),
            Op::IntShlConst => int_const!(Shl),
            Op::IntShrConst => int_const!(Shr),
            Op::IntUShrConst => int_const!(UShr),
            Op::IntAndConst => int_const!(And),
            Op::IntOrConst => int_const!(Or),
            Op::IntXorConst => int_const!(Xor),
            Op::LongAdd => long!(Add),
            Op::LongSub => long!(Sub),
            Op::LongMul => long!(Mul),
            Op::LongDiv => long!(Div),
            Op::LongRem => long!(Rem),
            Op::LongShl => long!(Shl),
            Op::LongShr => long!(Shr),
            Op::LongUShr => long!(UShr),
            Op::LongAnd => long!(And),
            Op::LongOr => long!(Or),
            Op::LongXor => long!(Xor),
            Op::LongAddConst => long_const!(Add),
            Op::LongSubConst => long_const!(Sub),
            Op::LongMulConst => long_const!(Mul),
            Op::LongDivConst => long_const!(Div),
            Op::LongRemConst => long_const!(Rem),
            Op::LongShlConst => long_const!(Shl),
            Op::LongShrConst => long_const!(Shr),
            Op::LongUShrConst => long_const!(UShr),
            Op::LongAndConst => long_const!(And),
            Op::LongOrConst => long_const!(Or),
            Op::LongXorConst => long_const!(Xor),
            Op::FloatAdd => float!(Add),
            Op::FloatSub => float!(Sub),
            Op::FloatMul => float!(Mul),
            Op::FloatDiv => float!(Div),
            Op::FloatRem => float!(Rem),
            Op::DoubleAdd => double!(Add),
            Op::DoubleSub => double!(Sub),
            Op::DoubleMul => double!(Mul),
            Op::DoubleDiv => double!(Div),
            Op::DoubleRem => double!(Rem),
            Op::IntNegate => frame.set(pc.a, frame.get::<i32>(pc.b).wrapping_neg()),
            Op::LongNegate => frame.set(pc.a, frame.get::<i64>(pc.b).wrapping_neg()),
            Op::FloatNegate => frame.set(pc.a, -frame.get::<f32>(pc.b)),
            Op::DoubleNegate => frame.set(pc.a, -frame.get::<f64>(pc.b)),
            Op::IntToLong => convert!(i32, i64),
            Op::IntToFloat => convert!(i32, f32),
            Op::IntToDouble => convert!(i32, f64),
            Op::IntToByte => convert!(i32, i8),
            Op::IntToChar => convert!(i32, u16),
            Op::IntToShort => convert!(i32, i16),
            Op::LongToInt => convert!(i64, i32),
            Op::LongToFloat => convert!(i64, f32),
            Op::LongToDouble => convert!(i64, f64),
            Op::FloatToInt => convert!(f32, i32),
            Op::FloatToLong => convert!(f32, i64),
            Op::FloatToDouble => convert!(f32, f64),
            Op::DoubleToInt => convert!(f64, i32),
            Op::DoubleToLong => convert!(f64, i64),
            Op::DoubleToFloat => convert!(f64, f32),
            Op::LongCompare => compare!(i64),
            Op::FloatCompare => compare!(f32),
            Op::DoubleCompare => compare!(f64),

            Op::IfEq => branch!(Eq, frame.get(pc.b)),
            Op::IfNe => branch!(Ne, frame.get(pc.b)),
            Op::IfLt => branch!(Lt, frame.get(pc.b)),
            Op::IfGe => branch!(Ge, frame.get(pc.b)),
            Op::IfGt => branch!(Gt, frame.get(pc.b)),
            Op::IfLe => branch!(Le, frame.get(pc.b)),
            Op::IfEqConst => branch!(Eq, pc.b.into()),
            Op::IfNeConst => branch!(Ne, pc.b.into()),
            Op::IfLtConst => branch!(Lt, pc.b.into()),
            Op::IfGeConst => branch!(Ge, pc.b.into()),
            Op::IfGtConst => branch!(Gt, pc.b.into()),
            Op::IfLeConst => branch!(Le, pc.b.into()),
            Op::Goto => go_to!(metadata!(Code, pc.d())),
            Op::Ret => go_to!(frame.translation().first_at(frame.get(pc.a))),
            Op::Switch => {
                let table = metadata!(SwitchTable, pc.d());
                let case = table.case(frame.get(pc.a));
                bump(metadata!(AtomicU32, pc.e() + (case * size_of::<u32>()) as u32));
                go_to!(metadata!(Code, table.targets[case]))
            }
            Op::Return => leave!(frame.get(pc.a)),
            Op::ReturnNarrow => leave!(frame.get::<Slot>(pc.a).truncated(frame.method().result)),
            Op::ReturnLocks => {
                slow!(activation::exit_balanced_locks(thread, frame));
                leave!(frame.get::<Slot>(pc.a).truncated(frame.method().result))
            }
            Op::Throw => slow!(Err(thread.raise(non_null!(pc.a)))),

            Op::LoadByte => load!(i8, element!(i8)),
            Op::LoadChar => load!(u16, element!(u16)),
            Op::LoadShort => load!(i16, element!(i16)),
            Op::Load32 => load!(u32, element!(u32)),
            Op::Load64 => load!(u64, element!(u64)),
            Op::Store8 => {
                let (array, offset) = element!(u8);
                let mask = if Class::of(array).element_kind == Kind::Boolean { 1 } else { u8::MAX };
                array.set(offset, frame.get::<u8>(pc.a) & mask);
            }
            Op::Store16 => store!(u16, element!(u16)),
            Op::Store32 => store!(u32, element!(u32)),
            Op::Store64 => store!(u64, element!(u64)),
            Op::StoreReference => {
                let ((array, offset), value) = (element!(Ref), frame.get(pc.a));
                metadata!(TypeCells, pc.e()).record(Class::of(array));
                if !arrays::can_store(Class::of(array), value) {
                    fail!(throw_bad_element, Class::of(value));
                }
                array.set_ref(offset, value);
            }
            Op::ArrayLength => frame.set(pc.a, non_null!(pc.b).length() as u32),
            Op::GetByte => load!(i8, field!()),
            Op::GetChar => load!(u16, field!()),
            Op::GetShort => load!(i16, field!()),
            Op::Get32 => load!(u32, field!()),
            Op::Get64 => load!(u64, field!()),
            Op::PutBoolean => non_null!(pc.b).set(pc.d() as usize, frame.get::<u8>(pc.a) & 1),
            Op::Put8 => store!(u8, field!()),
            Op::Put16 => store!(u16, field!()),
            Op::Put32 => store!(u32, field!()),
            Op::Put64 => store!(u64, field!()),
            Op::PutReference => non_null!(pc.b).set_ref(pc.d() as usize, frame.get(pc.a)),
            Op::GetStatic32 => load!(u32, static_field!()),
            Op::GetStatic64 => load!(u64, static_field!()),
            Op::PutStatic32 => store!(u32, static_field!()),
            Op::PutStatic64 => store!(u64, static_field!()),
            Op::GetStaticField => frame.set(pc.a, metadata!(Field, pc.d()).load(Ref::NULL)),
            Op::PutStaticField | Op::PutField => {
                let object = if op == Op::PutField { non_null!(pc.b) } else { Ref::NULL };
                metadata!(Field, pc.d()).store(object, frame.get(pc.a));
                fence(SeqCst);
            }

            Op::New => frame.set(pc.a, slow!(thread.new_instance(metadata!(Class, pc.d())))),
            Op::NewArray => frame.set(pc.a, slow!(thread.new_array(metadata!(Class, pc.d()), frame.get(pc.b)))),
            Op::NewMultiArray => frame.set(pc.a, slow!(new_multi_array(thread, frame, pc, metadata!(Class, pc.d())))),
            Op::CheckCast => {
                if type_test!() == Some(false) {
                    fail!(throw_bad_cast, Class::of(frame.get(pc.b)), metadata!(Class, pc.d()));
                }
            }
            Op::InstanceOf => frame.set(pc.a, type_test!() == Some(true)),
            Op::MonitorEnter => {
                frame.set_pc(pc);
                monitor::enter(thread, non_null!(pc.a));
            }
            Op::MonitorExit => slow!(activation::exit_lock(thread, frame, non_null!(pc.a))),

            Op::InvokeStatic => {
                bump(metadata!(AtomicU32, pc.e()));
                invoke!(metadata!(Method, pc.d()))
            }
            Op::InvokeDirect => {
                non_null!(pc.a);
                bump(metadata!(AtomicU32, pc.e()));
                invoke!(metadata!(Method, pc.d()))
            }
            Op::InvokeVirtual => {
                let receiver = Class::of(non_null!(pc.a));
                metadata!(TypeCells, pc.e()).record(receiver);
                invoke!(receiver.virtual_method(pc.d() as u16))
            }
            Op::InvokeInterface => {
                let (receiver, call) = (Class::of(non_null!(pc.a)), metadata!(Call, pc.d()));
                metadata!(TypeCells, pc.e()).record(receiver);
                match receiver.is_subtype_of(call.named_class).then(|| call.method.select(receiver)).flatten() {
                    Some(target) => invoke!(target),
                    None => fail!(throw_missing_interface, receiver, call.named_class),
                }
            }
            Op::InvokeWithAppendix => {
                let call = metadata!(Call, pc.d());
                bump(metadata!(AtomicU32, pc.e()));
                frame.set(pc.a + pc.c, call.appendix.map_or(Ref::NULL, |appendix| appendix.get()));
                invoke!(call.method)
            }
        }
        pc = pc.next();
        op = pc.op();
    }
}

#[inline(never)]
fn new_multi_array(thread: &Thread, frame: Frame, code: &Code, class: &'static Class) -> Result<Ref> {
    let lengths: Vec<i32> = (code.b..code.b + code.c).map(|operand| frame.get(operand)).collect();
    arrays::new_multi(thread, class, &lengths)
}
