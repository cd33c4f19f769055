//! Our nodes as Graal's node classes, with Graal's names for their edges. Viewers choose shapes and colours by both.

use super::encoding::InputType;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::dump::label::is_loop_end;
use crate::compiler::ir::{Access, Alias, Comparison, Graph, NodeId, Op, UnaryOp};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NodeClass {
    pub name: String,
    pub inputs: Vec<(Edge, InputType)>,
    pub successors: Vec<Edge>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge {
    pub name: &'static str,
    pub is_list: bool,
}

/// A node's class, and the nodes at the far end of each of that class's edges, inputs first.
pub fn classify(graph: &Graph, node: NodeId) -> (NodeClass, Vec<Vec<NodeId>>) {
    let (op, merge) = (graph.op(node), graph.successors(node).first().copied());
    // In Graal a loop's back edge is an input of its end, and no end has a successor.
    let (in_graal, operands) = match op {
        _ if is_loop_end(graph, node) => (Some(("nodes.LoopEndNode", "loopBegin")), merge.as_slice()),
        Op::LoopBegin => (name_and_inputs(graph, node), &graph.inputs(node)[..1]),
        _ => (name_and_inputs(graph, node), graph.operands(node)),
    };
    let (name, input_names) = match in_graal {
        Some((name, inputs)) => (format!("org.graalvm.compiler.{name}"), inputs),
        None => (own_name(op), "operands*"),
    };
    let successor_names = match (op, graph.successors(node).len()) {
        (Op::End, _) | (_, 0) => "",
        (Op::If, _) => "trueSuccessor falseSuccessor",
        (Op::Switch(_), _) => "successors*",
        (_, 1) => "next",
        _ => "next exceptionEdge",
    };
    let mut inputs = spread(input_names, operands);
    inputs.extend(graph.state(node).into_iter().flat_map(|state| spread("frameState", &[state])));
    let successors = spread(successor_names, graph.successors(node));
    let class = NodeClass {
        name,
        inputs: inputs.iter().map(|&(edge, _)| (edge, purpose(edge))).collect(),
        successors: successors.iter().map(|&(edge, _)| edge).collect(),
    };
    (class, inputs.into_iter().chain(successors).map(|(_, nodes)| nodes).collect())
}

/// Gives a node to each name, and all that remain to a last name with a `*`.
fn spread(names: &'static str, nodes: &[NodeId]) -> Vec<(Edge, Vec<NodeId>)> {
    let mut nodes = nodes.iter().copied();
    let take = |name: &'static str| match name.strip_suffix('*') {
        Some(name) => (Edge { name, is_list: true }, nodes.by_ref().collect()),
        None => (Edge { name, is_list: false }, vec![nodes.next().unwrap_or(NodeId::NONE)]),
    };
    names.split_whitespace().map(take).collect()
}

fn purpose(edge: Edge) -> InputType {
    match edge.name {
        "condition" => InputType::Condition,
        "frameState" | "outerFrameState" => InputType::State,
        "guard" => InputType::Guard,
        "ends" | "merge" | "loopBegin" => InputType::Association,
        _ => InputType::Value,
    }
}

/// As in `jitvm.RotateLeftNode`.
fn own_name(op: Op) -> String {
    let text = if let Op::Unary(op) = op { format!("{op:?}") } else { format!("{op:?}") };
    format!("jitvm.{}Node", text.split(['(', ' ']).next().unwrap_or_default())
}

/// `None` for an op that Graal has no class for.
fn name_and_inputs(graph: &Graph, node: NodeId) -> Option<(&'static str, &'static str)> {
    const LOAD: &str = "object index guard";
    const STORE: &str = "object index guard value";
    let is_integer = |index| graph.is_integer(graph.input(node, index));
    Some(match graph.op(node) {
        Op::Start => ("nodes.StartNode", ""),
        Op::Begin(_) => ("nodes.BeginNode", ""),
        Op::Catch => ("nodes.java.ExceptionObjectNode", ""),
        Op::Merge => ("nodes.MergeNode", "ends*"),
        Op::LoopBegin => ("nodes.LoopBeginNode", "ends*"),
        Op::End => ("nodes.EndNode", ""),
        Op::If => ("nodes.IfNode", "condition"),
        Op::Switch(_) => ("nodes.extended.IntegerSwitchNode", "value"),
        Op::Return => ("nodes.ReturnNode", "result"),
        Op::Throw => ("nodes.UnwindNode", "exception"),
        Op::Deoptimize(_) => ("nodes.DeoptimizeNode", ""),
        Op::Invoke(_) | Op::Call { .. } if graph.successors(node).len() == 2 => {
            ("nodes.InvokeWithExceptionNode", "arguments*")
        }
        Op::Invoke(_) | Op::Call { .. } => ("nodes.InvokeNode", "arguments*"),
        Op::Runtime(_) | Op::Leaf(_) => ("nodes.extended.ForeignCallNode", "arguments*"),
        Op::Guard { .. } => ("nodes.FixedGuardNode", "condition"),
        Op::Poll => ("nodes.SafepointNode", ""),
        Op::Anchor => ("nodes.extended.ValueAnchorNode", ""),
        Op::Load(Access { alias: Alias::Field(_), .. }) => ("nodes.java.LoadFieldNode", LOAD),
        Op::Load(Access { alias: Alias::Array(_), .. }) => ("nodes.java.LoadIndexedNode", LOAD),
        Op::Load(_) => ("nodes.memory.ReadNode", LOAD),
        Op::Store(Access { alias: Alias::Field(_), .. }) => ("nodes.java.StoreFieldNode", STORE),
        Op::Store(Access { alias: Alias::Array(_), .. }) => ("nodes.java.StoreIndexedNode", STORE),
        Op::Store(_) => ("nodes.memory.WriteNode", STORE),
        Op::Address(_) => ("nodes.memory.address.OffsetAddressNode", "base offset"),
        Op::Fence { .. } => ("nodes.extended.MembarNode", ""),
        Op::NewInstance { .. } => ("nodes.java.NewInstanceNode", ""),
        Op::NewArray(_) => ("nodes.java.NewArrayNode", "hub length"),
        Op::Box(_) => ("nodes.extended.BoxNode", "value"),
        Op::MonitorEnter => ("nodes.java.MonitorEnterNode", "object"),
        Op::MonitorExit => ("nodes.java.MonitorExitNode", "object"),
        Op::KeepAlive => ("nodes.java.ReachabilityFenceNode", "object"),
        Op::Pause => ("nodes.PauseNode", ""),
        Op::Constant(_) => ("nodes.ConstantNode", ""),
        Op::Parameter(_) => ("nodes.ParameterNode", ""),
        Op::Phi => ("nodes.ValuePhiNode", "merge values*"),
        Op::Pi(_) => ("nodes.PiNode", "object guard"),
        Op::Binary(op) => (binary_name(op, graph.is_integer(node)), "x y guard"),
        Op::Unary(op) => (unary_name(op)?, "value"),
        Op::Min => ("nodes.calc.MinNode", "x y"),
        Op::Max => ("nodes.calc.MaxNode", "x y"),
        Op::MultiplyHigh => ("nodes.calc.IntegerMulHighNode", "x y"),
        Op::FusedMultiplyAdd => ("replacements.nodes.FusedMultiplyAddNode", "x y z"),
        Op::Convert(_) if !is_integer(0) || !graph.is_integer(node) => ("nodes.calc.FloatConvertNode", "value"),
        Op::Convert(Kind::Long) => ("nodes.calc.SignExtendNode", "value"),
        Op::Convert(_) => ("nodes.calc.NarrowNode", "value"),
        Op::ZeroExtend => ("nodes.calc.ZeroExtendNode", "value"),
        Op::Reinterpret(_) => ("nodes.calc.ReinterpretNode", "value"),
        Op::ThreeWay { .. } if is_integer(0) => ("nodes.calc.IntegerNormalizeCompareNode", "x y"),
        Op::ThreeWay { .. } => ("nodes.calc.FloatNormalizeCompareNode", "x y"),
        Op::Select => ("nodes.calc.ConditionalNode", "condition trueValue falseValue"),
        Op::Uncompress => ("nodes.CompressionNode", "value"),
        Op::Read { .. } => ("nodes.memory.FloatingReadNode", "address guard"),
        Op::ArrayLength => ("nodes.java.ArrayLengthNode", "array"),
        Op::ClassOf => ("nodes.extended.LoadHubNode", "value"),
        Op::Mirror => ("hotspot.replacements.HubGetClassNode", "hub"),
        Op::SpareAddress => ("jitvm.SpareAddressNode", ""),
        Op::CurrentThread => ("hotspot.nodes.CurrentJavaThreadNode", ""),
        Op::Compare(comparison) => (comparison_name(comparison, graph.kind(graph.input(node, 0)))?, "x y"),
        Op::Truth(_) => ("nodes.LogicConstantNode", ""),
        Op::InstanceOf(_) => ("nodes.java.InstanceOfNode", "value"),
        Op::IsSubtype => ("nodes.java.ClassIsAssignableFromNode", "otherClass thisClass"),
        Op::FrameState(_) => ("nodes.FrameState", "outerFrameState values*"),
        Op::VirtualObject(_) => ("nodes.virtual.VirtualInstanceNode", ""),
        Op::VirtualState => ("virtual.nodes.VirtualObjectState", "object values*"),
        _ => return None,
    })
}

fn binary_name(op: BinaryOp, is_integer: bool) -> &'static str {
    match op {
        BinaryOp::Add => "nodes.calc.AddNode",
        BinaryOp::Sub => "nodes.calc.SubNode",
        BinaryOp::Mul => "nodes.calc.MulNode",
        BinaryOp::Div if is_integer => "nodes.calc.SignedDivNode",
        BinaryOp::Div => "nodes.calc.FloatDivNode",
        BinaryOp::Rem => "nodes.calc.SignedRemNode",
        BinaryOp::Shl => "nodes.calc.LeftShiftNode",
        BinaryOp::Shr => "nodes.calc.RightShiftNode",
        BinaryOp::UShr => "nodes.calc.UnsignedRightShiftNode",
        BinaryOp::And => "nodes.calc.AndNode",
        BinaryOp::Or => "nodes.calc.OrNode",
        BinaryOp::Xor => "nodes.calc.XorNode",
    }
}

fn unary_name(op: UnaryOp) -> Option<&'static str> {
    Some(match op {
        UnaryOp::Negate => "nodes.calc.NegateNode",
        UnaryOp::Abs => "nodes.calc.AbsNode",
        UnaryOp::Sqrt => "nodes.calc.SqrtNode",
        UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint => "nodes.calc.RoundNode",
        UnaryOp::LeadingZeros => "replacements.nodes.CountLeadingZerosNode",
        UnaryOp::TrailingZeros => "replacements.nodes.CountTrailingZerosNode",
        UnaryOp::BitCount => "replacements.nodes.BitCountNode",
        UnaryOp::ReverseBytes => "replacements.nodes.ReverseBytesNode",
        #[allow(unreachable_patterns, reason = "a new op needs no entry")]
        _ => return None,
    })
}

fn comparison_name(comparison: Comparison, kind: Kind) -> Option<&'static str> {
    Some(match (comparison, kind) {
        (Comparison::Equal, Kind::Reference) => "nodes.calc.ObjectEqualsNode",
        (Comparison::Equal, Kind::Float | Kind::Double) => "nodes.calc.FloatEqualsNode",
        (Comparison::Equal, _) => "nodes.calc.IntegerEqualsNode",
        (Comparison::Less, Kind::Float | Kind::Double) => "nodes.calc.FloatLessThanNode",
        (Comparison::Less, _) => "nodes.calc.IntegerLessThanNode",
        (Comparison::LessOrEqual, _) => return None,
        (Comparison::Below, _) => "nodes.calc.IntegerBelowNode",
        (Comparison::NoCommonBits, _) => "nodes.calc.IntegerTestNode",
    })
}
