//! Expands the boxes that escape analysis has left, as `valueOf` would make them: from the cache, or new.

use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::host::{ClassId, Constant};
use crate::compiler::ir::{Access, Alias, Builder, Comparison, Graph, NodeId, Op};

pub fn run(graph: &mut Graph) {
    for node in graph.ids_since(0) {
        if let Op::Box(class) = graph.op(node) {
            let (value, mut builder) = (graph.input(node, 0), Builder::before(graph, node));
            let object = expand(&mut builder, node, class, value);
            builder.continue_with(node);
            graph.remove_fixed(node, object);
        }
    }
}

fn expand(builder: &mut Builder, node: NodeId, class: ClassId, value: NodeId) -> NodeId {
    let host = builder.host;
    let (cache, lowest) = host.box_cache(class).expect("the intrinsic has asked");
    let index = builder.binary_with(BinaryOp::Add, value, -i64::from(lowest));
    let is_cached = builder.compare_with(Comparison::Below, index, host.array_length(cache).unwrap_or(0).into());
    let [cached, new] = builder.branch(is_cached, 0.5);
    let cached = cached.map(|control| {
        builder.control = control;
        let (cache, index, stamp) =
            (builder.constant(Constant::Object(cache)), builder.convert(index, Kind::Int), builder.stamp(node));
        let object = builder.load(Access::element(Kind::Reference), [cache, index, control], stamp);
        builder.path(object)
    });
    let new = new.map(|control| {
        builder.control = control;
        let (object, field) = (builder.new_instance(class, NodeId::NONE), &host.instance_fields(class)[0]);
        let access = Access::at(field.kind, field.offset as i32, Alias::Field(builder.field_id(field)));
        builder.store(access, [object, NodeId::NONE, NodeId::NONE], value);
        builder.path(object)
    });
    builder.join(&cached.into_iter().chain(new).collect::<Vec<_>>()).expect("a value is cached or it is not")
}
