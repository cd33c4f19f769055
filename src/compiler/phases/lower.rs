//! Lowering: spells out type checks, dispatch and the layout of objects, as [`abi`] has them, in reads and comparisons.

use super::inline::bind_invoke;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi;
use crate::compiler::code::{DeoptReason, Request, Tier, Trap};
use crate::compiler::host::{Constant, Dispatch, MethodId};
use crate::compiler::ir::Comparison::{Equal, Less, LessOrEqual};
use crate::compiler::ir::{Access, Alias, Builder, Graph, Inputs, NodeId, ObjectStamp, Op, Stamp, Test, TypeTest};

/// How likely the operand of a type test is taken to be null.
const NULL_PROBABILITY: f32 = 0.05;

pub fn run(graph: &mut Graph) {
    // Lowering makes high-level nodes too, which come later in the arena.
    let mut done = 0;
    while done < graph.id_limit() {
        for node in graph.ids_since(std::mem::replace(&mut done, graph.id_limit())) {
            graph.origin = graph.position(node);
            lower(graph, node);
        }
    }
}

fn lower(graph: &mut Graph, node: NodeId) {
    let read = |graph: &mut Graph, kind, offset| {
        graph.set_op(node, Op::Read { kind, offset });
        graph.push_input(node, NodeId::NONE);
    };
    match graph.op(node) {
        Op::ArrayLength => read(graph, Kind::Int, abi::ARRAY_LENGTH_OFFSET),
        Op::ClassOf => read(graph, Kind::Int, abi::CLASS_OFFSET),
        Op::Mirror => {
            let slot = graph.read(Kind::Int, graph.input(node, 0), graph.host.layout().class.mirror_slot);
            graph.set_input(node, 0, slot);
            read(graph, Kind::Reference, 0);
        }
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Address(_) => {
            // Widening is safe for null too, so it need not wait for any check.
            let base = graph.unrefined(graph.input(node, 0));
            if graph.input(node, 1) != NodeId::NONE && graph.kind(base) == Kind::Reference {
                let wide = graph.value(Op::Uncompress, &[base]);
                graph.set_input(node, 0, wide);
            }
        }
        // x % y == x - x / y * y, which saves a division if the quotient is there anyway
        Op::Binary(BinaryOp::Rem) if let Some(quotient) = graph.find(Op::Binary(BinaryOp::Div), graph.inputs(node)) => {
            let multiple = graph.binary(BinaryOp::Mul, quotient, graph.input(node, 1));
            let remainder = graph.binary(BinaryOp::Sub, graph.input(node, 0), multiple);
            graph.set_stamp(remainder, graph.stamp(remainder).join(graph.stamp(node), graph.host));
            graph.replace(node, remainder);
        }
        Op::LoopEntry => graph.retire(node),
        Op::Invoke(_) => lower_invoke(graph, node),
        Op::ThreeWay { unordered } => lower_three_way(graph, node, unordered),
        Op::InstanceOf(test) => {
            for user in Inputs::from(graph.uses(node)) {
                lower_type_test(graph, user, graph.input(node, 0), test);
            }
            graph.delete(node);
        }
        Op::IsSubtype => {
            let test = is_in_supertypes(graph, graph.input(node, 0), graph.input(node, 1));
            Inputs::from(graph.uses(node)).into_iter().for_each(|user| graph.set_condition(user, test));
            graph.delete(node);
        }
        _ => {}
    }
}

fn lower_three_way(graph: &mut Graph, node: NodeId, unordered: i8) {
    let (x, y) = (graph.input(node, 0), graph.input(node, 1));
    // NaN fails both tests, and so gets the last of the three values.
    let (low, high, last) = if unordered < 0 { (y, x, -1) } else { (x, y, 1) };
    let is_first = graph.compare(Less, low, high);
    let is_second = graph.compare(if graph.kind(x).is_floating() { LessOrEqual } else { Equal }, low, high);
    let [first, second, last] = [-last, 0, last].map(|value| graph.int(value));
    let otherwise = graph.select(is_second, second, last);
    let value = graph.select(is_first, first, otherwise);
    graph.replace(node, value);
}

/// The class of an object as a `Read`, so that no rule turns its comparison back into a type test.
fn class_of(graph: &mut Graph, object: NodeId) -> NodeId {
    graph.read(Kind::Int, object, abi::CLASS_OFFSET)
}

/// The address of the entry that `supertype` would have in a class's table of supertypes.
fn supertype_entry(graph: &mut Graph, class: NodeId, supertype: NodeId) -> NodeId {
    let layout = graph.host.layout().class;
    let [table, mask] = [layout.supertypes, layout.supertype_mask].map(|offset| graph.read(Kind::Int, class, offset));
    let scattered = graph.binary_with(BinaryOp::Mul, supertype, layout.supertype_group.0.into());
    let group = graph.binary_with(BinaryOp::UShr, scattered, layout.supertype_group.1.into());
    let multiplier = match graph.as_integer(group) {
        Some(group) => graph.read(Kind::Int, class, layout.supertype_multipliers + 4 * group as i32),
        None => {
            let distance = graph.binary_with(BinaryOp::Shl, group, 2);
            let base = graph.binary(BinaryOp::Add, class, distance);
            graph.read(Kind::Int, base, layout.supertype_multipliers)
        }
    };
    let product = graph.binary(BinaryOp::Mul, multiplier, supertype);
    let hash = graph.binary_with(BinaryOp::UShr, product, 16);
    let offset = graph.binary(BinaryOp::And, hash, mask);
    graph.binary(BinaryOp::Add, table, offset)
}

fn is_in_supertypes(graph: &mut Graph, class: NodeId, supertype: NodeId) -> Test {
    let entry = supertype_entry(graph, class, supertype);
    let found = graph.read(Kind::Int, entry, 0);
    graph.compare(Equal, found, supertype)
}

/// A type test of an object that is not null.
fn has_type(graph: &mut Graph, object: NodeId, test: TypeTest) -> Test {
    let (class, expected) = (class_of(graph, object), graph.class_constant(test.class));
    let found = match graph.host.class(test.class).display_depth {
        _ if test.is_exact => class,
        Some(depth) => graph.read(Kind::Int, class, graph.host.layout().class.display + 4 * i32::from(depth)),
        None => return is_in_supertypes(graph, class, expected),
    };
    graph.compare(Equal, found, expected)
}

/// Gives one user of an `InstanceOf` a test for null, if it needs one, and a test of the class.
fn lower_type_test(graph: &mut Graph, user: NodeId, object: NodeId, test: TypeTest) {
    let is_null = graph.is_null(object);
    let object = match graph.op(user) {
        _ if graph.object_stamp(object).is_non_null => object,
        Op::Select => {
            // A value cannot branch, so some other object stands in for null, and its outcome is ignored.
            let stand_in = graph.constant(Constant::Object(graph.host.mirror(test.class)));
            let safe = graph.select(is_null, stand_in, object);
            let (passes, [x, y]) = (has_type(graph, safe, test), [1, 2].map(|index| graph.input(user, index)));
            let for_object = graph.select(passes, x, y);
            let value = graph.select(is_null, if test.allows_null { x } else { y }, for_object);
            return graph.replace(user, value);
        }
        op => {
            // Where null goes: to the successor that it shares with some objects, or past the guard.
            let target = match op {
                Op::Guard { expected, .. } if expected != test.allows_null => None,
                Op::Guard { .. } => Some(graph.merge_after(user)),
                _ => Some(graph.merge_after(graph.successors(user)[usize::from(!test.allows_null)])),
            };
            let mut build = Builder::before(graph, user);
            let expected = !is_null.is_negated;
            if let Some(target) = target {
                let [null, non_null] = build.graph.append_if(build.control, is_null.node, NULL_PROBABILITY);
                build.append_end(if expected { null } else { non_null }, target);
                build.control = if expected { non_null } else { null };
            } else if let Op::Guard { trap, .. } = op {
                build.effect(Op::Guard { expected: !expected, trap }, &[is_null.node, build.input(user, 1)]);
            }
            let anchor = build.control;
            build.continue_with(user);
            graph.pi(object, ObjectStamp::NON_NULL, anchor)
        }
    };
    let passes = has_type(graph, object, test);
    graph.set_condition(user, passes);
}

/// Loads the method that a call through a method handle comes to, so that it need not go through the VM.
fn linked_method(graph: &mut Graph, invoke: NodeId, callee: MethodId) -> Option<NodeId> {
    let host = graph.host;
    let info = Some(host.method(callee)).filter(|info| info.is_native && info.is_trusted)?;
    let (input, mut class, path): (_, _, &[&str]) = match (&*host.class(info.holder).name, &*info.name) {
        ("java/lang/invoke/MethodHandle", "invokeBasic") => (0, info.holder, &["form", "vmentry", "vmTarget"]),
        ("java/lang/invoke/MethodHandle", "linkToStatic" | "linkToSpecial") => (
            graph.operands(invoke).len() - 1,
            host.find_class(info.holder, b"Ljava/lang/invoke/MemberName;")?,
            &["vmTarget"],
        ),
        _ => return None,
    };
    let follow = |name: &&str| {
        let field = host.instance_fields(class).into_iter().find(|field| field.name == *name)?;
        class = field.class.unwrap_or(class);
        Some(field)
    };
    let fields: Vec<_> = path.iter().map(follow).collect::<Option<_>>()?;
    let (start, mut builder) = (graph.input(invoke, input), Builder::before(graph, invoke));
    let method = fields.iter().fold(start, |object, field| {
        let load = Op::Load(Access::at(field.kind, field.offset as i32, Alias::Any));
        builder.emit(load, &[object, NodeId::NONE, NodeId::NONE], Stamp::of(field.kind))
    });
    builder.continue_with(invoke);
    if info.is_static {
        graph.remove_input(invoke, input);
    }
    Some(method)
}

fn lower_invoke(graph: &mut Graph, invoke: NodeId) {
    let (call, layout) = (bind_invoke(graph, invoke), graph.host.layout().class);
    let receiver = graph.input(invoke, 0);
    let mut anchor = NodeId::NONE;
    if call.dispatch != Dispatch::Direct && call.is_as_written && graph.host.class(call.named_class).is_interface {
        let test = graph.instance_of(receiver, TypeTest::subtype(call.named_class));
        let (arguments, during) =
            (Inputs::from(graph.operands(invoke)), graph.state(invoke).expect("a call has a state"));
        let state = graph.state_before_call(during, &arguments);
        let trap = Trap { reason: DeoptReason::Linkage, method: graph.method_at(graph.origin), bci: graph.origin.bci };
        anchor = graph.add(Op::Guard { expected: !test.is_negated, trap }, &[test.node, state], Stamp::Void);
        graph.insert_before(invoke, anchor);
    }
    let (table, offset) = match call.dispatch {
        Dispatch::Direct => (NodeId::NONE, 0),
        Dispatch::Virtual(index) => (class_of(graph, receiver), layout.vtable + 4 * i32::from(index)),
        Dispatch::Interface(index) => {
            let (class, holder) =
                (class_of(graph, receiver), graph.class_constant(graph.host.method(call.method).holder));
            let entry = supertype_entry(graph, class, holder);
            (graph.read(Kind::Int, entry, 4), 4 * i32::from(index))
        }
    };
    let method = match table.some() {
        Some(table) => graph.value(Op::Read { kind: Kind::Int, offset }, &[table, anchor]),
        None => linked_method(graph, invoke, call.method).unwrap_or_else(|| graph.int(call.method.0 as i32)),
    };
    // Economy code goes through the method's entry, where better code will take its place.
    let is_recursive = call.dispatch == Dispatch::Direct
        && graph.request == Request { method: call.method, osr: None, tier: Tier::Optimizing };
    graph.insert_input(invoke, 0, method);
    graph.set_op(invoke, Op::Call { is_recursive });
}
