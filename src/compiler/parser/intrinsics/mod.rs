//! Intrinsics: methods of the JDK that are built from nodes, so that they optimize like any other code.

mod arrays;
mod classes;
mod handles;
mod instances;
mod memory;
mod numbers;
mod strings;

use super::checks::LIKELY;
use super::{Caller, Method, Step, Stop, survivor};
use crate::classfile::arithmetic::MathFunction;
use crate::classfile::{Kind, descriptor};
use crate::compiler::abi::{LeafCall, Routine};
use crate::compiler::code::DeoptReason;
use crate::compiler::host::{Host, MethodInfo};
use crate::compiler::ir::{Builder, CallSite, Comparison, NodeId, ObjectStamp, Op, Path, Stamp, Test, UnaryOp};

/// Builds an intrinsic and answers with its value. It may decline with `None`, but only before it has built anything.
type Expander = fn(&mut Expansion, &[NodeId]) -> Step<Option<NodeId>>;

#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// A floating node on the arguments.
    Value(Op),
    /// A fixed node on the arguments, without the receiver.
    Fixed(Op),
    Memory(memory::Operation),
    /// A call through a method handle.
    Link,
    Routine(Routine),
    Custom(Expander),
}

/// The table of intrinsics, by class, name and descriptor.
fn find(class: &str, name: &str, descriptor: &[u8]) -> Option<Intrinsic> {
    use Intrinsic::{Custom, Fixed, Value};
    let unary = |op| Value(Op::Unary(op));
    Some(match (class, name, descriptor) {
        ("java/lang/Object", "getClass", _) => Custom(classes::get_class),
        ("java/lang/Object", "hashCode", _) | ("java/lang/System", "identityHashCode", _) => {
            Custom(classes::identity_hash)
        }
        ("java/lang/Object", "clone", _) => Custom(arrays::clone),
        ("java/lang/System", "arraycopy", _) => Custom(arrays::copy),
        ("java/lang/Thread", "currentThread" | "currentCarrierThread", _) => Value(Op::CurrentThread),
        ("java/lang/Thread", "onSpinWait", _) => Fixed(Op::Pause),

        ("java/lang/Math" | "java/lang/StrictMath", "sqrt", _) => unary(UnaryOp::Sqrt),
        ("java/lang/Math", "abs", _) => unary(UnaryOp::Abs),
        ("java/lang/Math", "floor", _) => unary(UnaryOp::Floor),
        ("java/lang/Math", "ceil", _) => unary(UnaryOp::Ceil),
        ("java/lang/Math", "rint", _) => unary(UnaryOp::Rint),
        ("java/lang/Math", "min", _) => Value(Op::Min),
        ("java/lang/Math", "max", _) => Value(Op::Max),
        ("java/lang/Math", "fma", _) => Value(Op::FusedMultiplyAdd),
        ("java/lang/Math", "multiplyHigh", _) => Value(Op::MultiplyHigh),
        ("java/lang/Math", "multiplyExact", b"(JJ)J") => Custom(numbers::multiply_exactly),
        ("java/lang/Math", "pow", _) => Custom(numbers::power),
        ("java/lang/Math", _, b"(D)D") => {
            let function = MathFunction::ALL.into_iter().find(|function| function.name() == name)?;
            Fixed(Op::Leaf(LeafCall::Math(function)))
        }
        ("java/lang/Integer" | "java/lang/Long", "numberOfLeadingZeros", _) => unary(UnaryOp::LeadingZeros),
        ("java/lang/Integer" | "java/lang/Long", "numberOfTrailingZeros", _) => unary(UnaryOp::TrailingZeros),
        ("java/lang/Integer" | "java/lang/Long", "bitCount", _) => unary(UnaryOp::BitCount),
        ("java/lang/Integer" | "java/lang/Long", "reverseBytes", _) => unary(UnaryOp::ReverseBytes),
        ("java/lang/Integer" | "java/lang/Long", "compare", _) => Custom(numbers::compare),
        ("java/lang/Integer" | "java/lang/Long", "rotateLeft", _) => Value(Op::RotateLeft),
        ("java/lang/Integer" | "java/lang/Long", "rotateRight", _) => Custom(numbers::rotate_right),
        (
            "java/lang/Integer" | "java/lang/Long" | "java/lang/Short" | "java/lang/Character",
            "valueOf",
            [b'(', _, b')', ..],
        ) => Custom(numbers::value_of),
        ("java/lang/Float", "floatToRawIntBits", _) => Value(Op::Reinterpret(Kind::Int)),
        ("java/lang/Float", "intBitsToFloat", _) => Value(Op::Reinterpret(Kind::Float)),
        ("java/lang/Double", "doubleToRawLongBits", _) => Value(Op::Reinterpret(Kind::Long)),
        ("java/lang/Double", "longBitsToDouble", _) => Value(Op::Reinterpret(Kind::Double)),

        ("java/lang/Class", "isInstance", _) => Custom(classes::is_instance),
        ("java/lang/Class", "isAssignableFrom", _) => Custom(classes::is_assignable_from),
        ("java/lang/Class", "cast", _) => Custom(classes::cast),
        ("java/lang/Class", "isArray", _) => Custom(classes::is_array),
        ("java/lang/Class", "isPrimitive", _) => Custom(classes::is_primitive),
        ("java/lang/Class", "isInterface", _) => Custom(classes::is_interface),
        ("java/lang/Class", "getModifiers", _) => Custom(classes::modifiers),
        ("jdk/internal/reflect/Reflection", "getClassAccessFlags", _) => Custom(classes::access_flags),
        ("java/lang/Class", "getSuperclass", _) => Custom(classes::superclass),
        ("jdk/internal/reflect/Reflection", "getCallerClass", _) => Custom(classes::caller_class),
        ("java/lang/Class", "getComponentType", _) => Custom(classes::component_type),
        ("java/lang/reflect/Array", "newArray", _) => Custom(arrays::new_array),
        ("java/lang/reflect/Array", "getLength", _) => Custom(arrays::length),
        ("java/util/Arrays", "copyOf", b"([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;") => {
            Custom(arrays::copy_of)
        }
        ("java/util/Arrays", "copyOfRange", b"([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;") => {
            Custom(arrays::copy_of_range)
        }
        ("jdk/internal/util/Preconditions", "checkIndex", _) => Custom(arrays::check_index),
        ("java/lang/StringLatin1", "equals", _) => Custom(strings::equals),
        ("java/lang/StringLatin1", "compareTo", b"([B[B)I") => Custom(strings::compare_latin1),
        ("java/lang/StringLatin1", "indexOfChar", _) => Custom(strings::index_of_char),
        ("java/lang/StringLatin1", "indexOf", b"([BI[BII)I") => Custom(strings::index_of),
        ("java/lang/StringUTF16", "getChar" | "putChar", _) => Custom(memory::char_in_bytes),
        ("java/lang/ref/Reference", "reachabilityFence", _) => Fixed(Op::KeepAlive),
        ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "refersTo0", _) => Custom(memory::refers_to),

        ("jdk/internal/misc/Unsafe", "allocateInstance", _) => Custom(instances::allocate),
        ("jdk/internal/misc/Unsafe", "allocateUninitializedArray0", _) => Custom(arrays::new_uninitialized_array),
        ("jdk/internal/misc/Unsafe", "fullFence", _) => Fixed(Op::Fence { is_full: true }),
        ("jdk/internal/misc/Unsafe", "loadFence" | "storeFence", _) => Fixed(Op::Fence { is_full: false }),
        ("jdk/internal/misc/Unsafe", ..) => Intrinsic::Memory(memory::Operation::parse(name, descriptor)?),

        (
            "java/lang/invoke/MethodHandle",
            "invokeBasic" | "linkToStatic" | "linkToSpecial" | "linkToVirtual" | "linkToInterface",
            _,
        ) => Intrinsic::Link,
        ("java/lang/invoke/MethodHandleImpl", "isCompileConstant", _) => Custom(handles::is_compile_constant),
        ("java/lang/invoke/MethodHandleImpl", "profileBoolean", _) => Custom(|_, arguments| Ok(Some(arguments[0]))),
        _ => return None,
    })
}

/// An intrinsic as it is being built.
pub struct Expansion<'c, 'a, 'h> {
    caller: &'c mut Caller<'a, 'h>,
    method: &'c Method<'h>,
    /// The chains on which the method itself must be called after all.
    slow_paths: Vec<NodeId>,
}

/// The intrinsic for a method, if there is one.
pub fn intrinsic_for(host: &dyn Host, method: &MethodInfo) -> Option<Intrinsic> {
    let built = method.is_trusted.then(|| find(&host.class(method.holder).name, &method.name, method.descriptor));
    let called =
        method.routine.map(Intrinsic::Routine).or(method.numeric_function.map(|_| Intrinsic::Custom(numbers::numeric)));
    built.flatten().or(called)
}

/// `None` if the intrinsic is not for these arguments.
pub fn expand<'h>(
    caller: &mut Caller<'_, 'h>,
    intrinsic: Intrinsic,
    call: CallSite,
    method: &Method<'h>,
    arguments: &[NodeId],
) -> Option<Step<NodeId>> {
    let info = &method.info;
    let mut expansion = Expansion { caller, method, slow_paths: Vec::new() };
    let result = match intrinsic {
        Intrinsic::Value(op) => Ok(expansion.value(op, arguments)),
        Intrinsic::Fixed(op) => Ok(expansion.fixed(op, &arguments[usize::from(!info.is_static)..])),
        Intrinsic::Memory(operation) => operation.expand(&mut expansion, &arguments[1..]),
        Intrinsic::Link => return handles::link(caller, call, method, arguments),
        Intrinsic::Routine(routine) => expansion.routine(routine, arguments),
        Intrinsic::Custom(expander) => expander(&mut expansion, arguments).transpose()?,
    };
    let slow_paths = expansion.slow_paths;
    caller.build.record_call(method.id, "intrinsic");
    if slow_paths.is_empty() {
        return Some(result);
    }
    let fast = survivor(result).ok().flatten().map(|value| caller.build.path(value));
    caller.build.merge(slow_paths);
    let value = caller.invoke(CallSite { frequency: 0.0, ..call }, arguments);
    let paths: Vec<Path> = fast.into_iter().chain([caller.build.path(value)]).collect();
    Some(caller.build.join(&paths).ok_or(Stop::Unreachable))
}

impl<'a, 'h> std::ops::Deref for Expansion<'_, 'a, 'h> {
    type Target = Builder<'a, 'h>;

    fn deref(&self) -> &Builder<'a, 'h> {
        &self.caller.build
    }
}

impl std::ops::DerefMut for Expansion<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.caller.build
    }
}

impl Expansion<'_, '_, '_> {
    fn result_stamp(&self) -> Stamp {
        self.method.declared_stamp(descriptor::result(self.method.info.descriptor))
    }

    /// The offset of a field that the method's class has.
    fn field_offset(&self, name: &str) -> Option<i32> {
        let fields = self.host.instance_fields(self.method.info.holder);
        fields.iter().find(|field| field.name == name).map(|field| field.offset as i32)
    }

    fn fixed(&mut self, op: Op, arguments: &[NodeId]) -> NodeId {
        let stamp = self.result_stamp();
        // Every function of `Math` is called with two doubles.
        let inputs = if let (Op::Leaf(_), &[x]) = (op, arguments) { &[x, x] } else { arguments };
        let node = self.emit(op, inputs, stamp);
        if stamp == Stamp::Void { NodeId::NONE } else { node }
    }

    fn routine(&mut self, routine: Routine, arguments: &[NodeId]) -> Step<NodeId> {
        let (op, stamp) = (Op::Leaf(LeafCall::Routine(routine)), self.result_stamp());
        let result = if let Stamp::Object(_) = stamp {
            let answer = self.emit(op, arguments, stamp);
            self.require_non_null(answer)?
        } else {
            let answer = self.emit(op, arguments, Stamp::of(Kind::Long));
            let is_done = !self.compare_with(Comparison::Equal, answer, 0);
            self.require(is_done)?;
            match Kind::of(descriptor::result(self.method.info.descriptor)) {
                Kind::Void => NodeId::NONE,
                Kind::Long => answer,
                _ => self.convert(answer, Kind::Int),
            }
        };
        if routine.writes {
            self.side_effect();
        }
        Ok(result)
    }

    /// Builds one thing where a test holds and another where it fails, and answers with the value of the one that ran.
    /// Both start from the same state, so neither may have a side effect.
    fn either(
        &mut self,
        test: Test,
        probability: f32,
        holds: impl FnOnce(&mut Self) -> Step<NodeId>,
        fails: impl FnOnce(&mut Self) -> Step<NodeId>,
    ) -> Step<NodeId> {
        let [yes, no] = self.branch(test, probability);
        let paths = [self.path_from(yes, holds)?, self.path_from(no, fails)?];
        self.join(&Vec::from_iter(paths.into_iter().flatten())).ok_or(Stop::Unreachable)
    }

    /// `None` if control does not come there, or does not go on.
    fn path_from(
        &mut self,
        start: Option<NodeId>,
        build: impl FnOnce(&mut Self) -> Step<NodeId>,
    ) -> Step<Option<Path>> {
        let Some(control) = start else { return Ok(None) };
        self.control = control;
        Ok(survivor(build(self)).map_err(Stop::Bailout)?.map(|value| self.path(value)))
    }

    /// Leaves the case where a test fails to the method itself, and answers with the anchor. Nothing with a side effect
    /// may come before.
    fn require(&mut self, test: Test) -> Step<NodeId> {
        if self.known(test) == Some(true) || self.caller.may_guard(DeoptReason::Intrinsic) {
            return self.caller.guard(test, DeoptReason::Intrinsic);
        }
        let [passed, failed] = self.branch(test, LIKELY);
        self.slow_paths.extend(failed);
        self.control = passed.ok_or(Stop::Unreachable)?;
        Ok(self.control)
    }

    fn require_non_null(&mut self, object: NodeId) -> Step<NodeId> {
        let test = !self.is_null(object);
        let anchor = self.require(test)?;
        Ok(self.pi(object, ObjectStamp::NON_NULL, anchor))
    }

    /// The state for an allocation, if there is one.
    fn replay_state(&self) -> Option<NodeId> {
        self.caller.site.before.some()
    }

    fn side_effect(&mut self) {
        self.caller.site.before = NodeId::NONE;
    }
}
