//! The names of nodes, as Graal's users know them.

use super::words::{printable, shortened};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::{CLASS_OFFSET, LeafCall};
use crate::compiler::host::{ClassId, Constant, Dispatch, MethodId};
use crate::compiler::ir::{Access, Alias, Comparison, Graph, IntegerStamp, NodeId, ObjectStamp, Op, Stamp};

/// The letters of a string constant that are shown.
const LONGEST_STRING: usize = 40;

/// A class's name without its package.
pub fn class_name(graph: &Graph, class: ClassId) -> String {
    let info = graph.host.class(class);
    match info.component {
        Some(component) => class_name(graph, component) + "[]",
        None => {
            // The name of a hidden class ends in a slash and a number.
            let mut parts =
                info.name.rsplit('/').skip_while(|part| part.starts_with(|letter: char| letter.is_ascii_digit()));
            printable(parts.next().unwrap_or(&info.name))
        }
    }
}

/// As in `String.length`.
pub fn method_name(graph: &Graph, method: MethodId) -> String {
    let info = graph.host.method(method);
    format!("{}.{}", class_name(graph, info.holder), printable(&info.name))
}

/// As in `java.lang.String::length`.
pub fn qualified_name(graph: &Graph, method: MethodId) -> String {
    let info = graph.host.method(method);
    printable(&format!("{}::{}", graph.host.class(info.holder).name.replace('/', "."), info.name))
}

pub fn is_loop_end(graph: &Graph, node: NodeId) -> bool {
    graph.op(node) == Op::End && graph.op(graph.next(node)) == Op::LoopBegin && graph.end_index(node) > 0
}

pub fn label(graph: &Graph, node: NodeId) -> String {
    let op = graph.op(node);
    match op {
        Op::Begin(_) => "Begin".into(),
        Op::Catch => "ExceptionObject".into(),
        _ if is_loop_end(graph, node) => "LoopEnd".into(),
        Op::Switch(_) => "Switch".into(),
        Op::Deoptimize(trap) => format!("Deopt {:?}", trap.reason),
        Op::Guard { expected, trap } => format!("Guard{} {:?}", if expected { "" } else { " not" }, trap.reason),
        Op::Invoke(call) => {
            let call = graph.calls[call as usize];
            let dispatch = match call.dispatch {
                Dispatch::Direct => "",
                Dispatch::Virtual(_) => " virtual",
                Dispatch::Interface(_) => " interface",
            };
            format!("Invoke{dispatch} {}", method_name(graph, call.method))
        }
        Op::Call { .. } => match graph.as_integer(graph.input(node, 0)) {
            Some(method) => format!("Call {}", method_name(graph, MethodId(method as u32))),
            None => "Call".into(),
        },
        Op::Runtime(call) => format!("Runtime {call:?}"),
        Op::Leaf(LeafCall::Routine(routine)) => format!("Routine {}", method_name(graph, routine.method)),
        Op::Leaf(call) => format!("Leaf {call:?}"),
        Op::Poll => "Safepoint".into(),
        Op::Tick(_) => "Tick".into(),
        Op::Count(_) => "Count".into(),
        Op::CountClass { .. } => "CountClass".into(),
        Op::Load(access) => format!("Load{}", place(graph, access)),
        Op::Store(access) => format!("Store{}{}", place(graph, access), if access.marks_card { " +card" } else { "" }),
        Op::Atomic(op, access) => format!("{op:?} {}", access.kind.name()),
        Op::Address(_) => "Address".into(),
        Op::Fence { is_full } => if is_full { "Fence" } else { "CompilerFence" }.into(),
        Op::NewInstance { class, .. } => format!("New {}", class_name(graph, class)),
        Op::NewArray(kind) => match graph.object_stamp(node).class {
            Some(class) => format!("New {}", class_name(graph, class)),
            None => format!("New {}[]", kind.name()),
        },
        Op::Reserve { size, .. } => format!("Reserve {size}"),
        Op::Place { offset } => match graph.object_stamp(node).class {
            Some(class) => format!("New {} at {offset}", class_name(graph, class)),
            None => format!("New at {offset}"),
        },
        Op::Box(class) => format!("Box {}", class_name(graph, class)),
        Op::Vector { kernel, .. } => format!("VectorLoop x{}", graph.kernels[kernel as usize].lanes),
        Op::VectorResult { index, .. } => format!("VectorResult {index}"),
        Op::Constant(constant) => format!("C({})", constant_text(graph, constant)),
        Op::Parameter(index) => format!("P({index})"),
        Op::Pi(stamp) => format!("Pi {}", stamp_text(graph, stamp)),
        Op::Binary(op) => operator(op).into(),
        Op::Unary(op) => format!("{op:?}"),
        Op::Convert(kind) => format!("({})", kind.name()),
        Op::Reinterpret(kind) => format!("Reinterpret {}", kind.name()),
        Op::ThreeWay { .. } => "<=>".into(),
        Op::Select => "Conditional".into(),
        Op::Read { kind, offset } => format!("Read {} +{offset}", kind.name()),
        Op::Compare(Comparison::Equal) => "==".into(),
        Op::Compare(Comparison::Less) => "<".into(),
        Op::Compare(Comparison::LessOrEqual) => "<=".into(),
        Op::Compare(Comparison::Below) => "|<|".into(),
        Op::Compare(Comparison::NoCommonBits) => "& == 0".into(),
        Op::Truth(holds) => holds.to_string(),
        Op::InstanceOf(test) => format!("InstanceOf {}", stamp_text(graph, ObjectStamp::passing(test))),
        Op::FrameState(frame) => {
            format!("FrameState {}@{} {:?}", method_name(graph, frame.method), frame.bci, frame.resume)
        }
        Op::VirtualObject(shape) => format!("Virtual {}", class_name(graph, graph.shapes[shape as usize].class)),
        _ => format!("{op:?}"),
    }
}

/// What an input is to its node, where that is not plain from the picture.
pub fn input_role(graph: &Graph, node: NodeId, index: usize) -> Option<String> {
    let names: &[&str] = match graph.op(node) {
        Op::Binary(BinaryOp::Add | BinaryOp::Mul | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => &[],
        Op::Binary(_) | Op::ThreeWay { .. } | Op::RotateLeft | Op::IsSubtype => &["x", "y"],
        Op::Compare(Comparison::Less | Comparison::LessOrEqual | Comparison::Below) => &["x", "y"],
        Op::Select => &["?", "true", "false"],
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) => &["object", "index", "", "value", "value"],
        Op::NewArray(_) => &["class", "length"],
        Op::Place { .. } => &["room", "class", "length"],
        Op::Phi | Op::Call { .. } => return index.checked_sub(1).map(|place| place.to_string()),
        Op::Invoke(_) | Op::Leaf(_) | Op::Merge => return Some(index.to_string()),
        _ => &[],
    };
    names.get(index).map(|&name| name.into())
}

fn operator(op: BinaryOp) -> &'static str {
    ["+", "-", "*", "/", "%", "<<", ">>", ">>>", "&", "|", "^"][op as usize]
}

fn place(graph: &Graph, access: Access) -> String {
    match access.alias {
        Alias::Field(field) => {
            format!("Field {}.{}", class_name(graph, graph.field(field).holder), printable(&graph.field(field).name))
        }
        Alias::Array(_) => format!("Indexed {}", access.kind.name()),
        Alias::Raw(_) | Alias::Foreign | Alias::Any => format!("Raw {}", access.kind.name()),
    }
}

pub fn constant_text(graph: &Graph, constant: Constant) -> String {
    match constant {
        Constant::Int(value) => value.to_string(),
        Constant::Long(value) => format!("{value}L"),
        Constant::Float(bits) => format!("{:?}f", f32::from_bits(bits)),
        Constant::Double(bits) => format!("{:?}", f64::from_bits(bits)),
        Constant::Null => "null".into(),
        Constant::Object(object) => match &*graph.host.class(graph.host.class_of(object)).name {
            "java/lang/String" => format!("{:?}", shortened(&graph.host.describe(object), LONGEST_STRING)),
            "java/lang/Class" => printable(&graph.host.describe(object)) + ".class",
            _ => class_name(graph, graph.host.class_of(object)),
        },
    }
}

/// As in `int 0..255` or `non-null String`.
pub fn stamp_label(graph: &Graph, stamp: Stamp) -> String {
    let kind = stamp.kind();
    match stamp {
        Stamp::Int(range) | Stamp::Long(range) => {
            let (name, all, IntegerStamp { min, max, .. }) = (kind.name(), IntegerStamp::of(kind), range);
            match (min > all.min, max < all.max) {
                (true, true) => format!("{name} {min}..{max}"),
                (true, false) => format!("{name} ≥ {min}"),
                (false, true) => format!("{name} ≤ {max}"),
                (false, false) => name.into(),
            }
        }
        Stamp::Object(object) if object.is_null => "null".into(),
        Stamp::Object(object) if object == ObjectStamp::default() => "Object".into(),
        Stamp::Object(object) => stamp_text(graph, object),
        Stamp::Wide => "address".into(),
        Stamp::Void | Stamp::Float | Stamp::Double => kind.name().into(),
    }
}

fn stamp_text(graph: &Graph, stamp: ObjectStamp) -> String {
    let class = stamp.class.map(|class| class_name(graph, class));
    let words = [stamp.is_non_null.then_some("non-null"), stamp.is_exact.then_some("exact"), class.as_deref()];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The label of an input that is a constant. Where it is plainly a class or a method, it is not shown as an address.
pub fn constant_label(graph: &Graph, user: NodeId, index: usize) -> Option<String> {
    let input = graph.input(user, index);
    graph.as_constant(input)?;
    let holds_class = |node: NodeId| graph.op(node) == Op::Read { kind: Kind::Int, offset: CLASS_OFFSET };
    let is_class = match (graph.op(user), index) {
        (Op::Call { .. }, 0) => return Some("C(method)".into()),
        (Op::NewArray(_) | Op::IsSubtype, 0) | (Op::IsSubtype | Op::Place { .. }, 1) => true,
        (Op::Compare(Comparison::Equal), 1) => holds_class(graph.input(user, 0)),
        _ => false,
    };
    Some(match graph.as_class(input).filter(|_| is_class) {
        Some(class) => format!("C({})", class_name(graph, class)),
        None => label(graph, input),
    })
}
