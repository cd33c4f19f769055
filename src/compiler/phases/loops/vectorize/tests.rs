//! Kernels of each level are compiled and decoded, whatever this processor could run.

use iced_x86::{Decoder, DecoderOptions};

use crate::classfile::Kind::{self, Byte, Char, Double, Float, Int, Long, Short};
use crate::classfile::arithmetic::BinaryOp::{Add, Mul, Shr, Xor};
use crate::compiler::backend::Cpu;
use crate::compiler::ir::kernel::Level;
use crate::compiler::ir::testing::empty_graph;
use crate::compiler::ir::{Access, Builder, Comparison, NodeId, ObjectStamp, Op, Stamp, UnaryOp};
use crate::compiler::pipeline::{Options, compile_graph};

const EVEX_PREFIX: u8 = 0x62;

/// Makes one value of two.
type Operation = fn(&mut Builder, NodeId, NodeId) -> NodeId;

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// `a[i] = a[i] op b[i]`
    Map,
    /// `if (a[i] < b[i]) a[i] = a[i] op b[i]`
    Conditional,
    /// `total += a[i] op b[i]`
    Sum,
    /// `if ((a[i] op b[i]) == b[i]) return i`
    Search,
}

/// Whether the code of such a loop has any instruction of AVX-512, and whether it has a register of 64 bytes.
fn compile(level: Level, kind: Kind, shape: Shape, operation: Operation) -> [bool; 2] {
    let mut graph = empty_graph();
    graph.parameters = vec![Kind::Reference, Kind::Reference, Int];
    let array = Stamp::Object(ObjectStamp::NON_NULL);
    let [a, b, length] = [(0, array), (1, array), (2, Stamp::of(Int))]
        .map(|(index, stamp)| graph.unique(Op::Parameter(index), &[], |_| stamp));
    let (header, zero) = (graph.add(Op::LoopBegin, &[], Stamp::Void), graph.int(0));
    graph.append_end(NodeId::START, header);
    let none = graph.convert(zero, kind.on_stack());
    let [i, total] = [zero, none].map(|first| graph.add(Op::Phi, &[header, first], Stamp::of(graph.kind(first))));

    let mut build = Builder { graph: &mut graph, control: header };
    let goes_on = build.compare(Comparison::Less, i, length);
    let [inside, outside] = build.branch(goes_on, 0.9999).map(Option::unwrap);
    build.append(outside, Op::Return, &[total], Stamp::Void);
    build.control = inside;
    let [x, y] = [a, b].map(|array| build.load(Access::element(kind), [array, i, inside], Stamp::of(kind)));
    let (value, mut next_total) = (operation(&mut build, x, y), total);
    match shape {
        Shape::Map => build.store(Access::element(kind), [a, i, inside], value),
        Shape::Sum => next_total = build.binary(Add, total, value),
        Shape::Conditional => {
            let is_less = build.compare(Comparison::Less, x, y);
            let [yes, no] = build.branch(is_less, 0.5).map(Option::unwrap);
            build.control = yes;
            build.store(Access::element(kind), [a, i, yes], value);
            build.merge([build.control, no]);
        }
        Shape::Search => {
            let is_found = build.compare(Comparison::Equal, value, y);
            let [yes, no] = build.branch(is_found, 0.0001).map(Option::unwrap);
            let place = build.convert(i, kind.on_stack());
            build.append(yes, Op::Return, &[place], Stamp::Void);
            build.control = no;
        }
    }
    let (next, end) = (build.binary_with(Add, i, 1), build.control);
    graph.append_end(end, header);
    graph.push_input(i, next);
    graph.push_input(total, next_total);

    let cpu = Cpu { avx: true, fma: true, bmi: true, vectors: Some(level) };
    let (_, generated) = compile_graph(&mut graph, &Options { verify: true, cpu, ..Options::default() }).unwrap();
    assert_eq!(graph.kernels.len(), 1, "{shape:?} of {kind:?} at {level:?}");
    let code = &generated.code.bytes[..generated.code_size as usize];
    let instructions: Vec<_> = Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect();
    assert!(instructions.iter().all(|instruction| !instruction.is_invalid()), "{shape:?} of {kind:?} at {level:?}");
    let is_evex = instructions.iter().any(|instruction| code[instruction.ip() as usize] == EVEX_PREFIX);
    [is_evex, instructions.iter().any(|instruction| instruction.op0_register().is_zmm())]
}

#[test]
fn each_level_has_its_own_instructions() {
    let on_numbers: [Operation; 4] = [
        |build, x, y| build.binary(Add, x, y),
        |build, x, y| build.binary(Mul, x, y),
        |build, x, y| build.value(Op::Max, &[x, y]),
        |build, x, _| build.value(Op::Unary(UnaryOp::Abs), &[x]),
    ];
    let on_integers: [Operation; 2] =
        [|build, x, y| build.binary(Xor, x, y), |build, x, _| build.binary_with(Shr, x, 3)];
    for kind in [Byte, Char, Short, Int, Long, Float, Double] {
        for &operation in on_numbers.iter().chain(on_integers.iter().filter(|_| !kind.is_floating())) {
            let shapes = [Shape::Map, Shape::Conditional, Shape::Search, Shape::Sum];
            for &shape in &shapes[..if kind.is_floating() { 3 } else { 4 }] {
                let found = [Level::Avx2, Level::Avx512].map(|level| compile(level, kind, shape, operation));
                assert_eq!(found, [[false; 2], [true; 2]], "{shape:?} of {kind:?}");
            }
        }
    }
}
