//! The code that small graphs get, read off its listing.

use super::*;
use crate::classfile::Kind::{self, Byte, Double, Int, Long, Reference};
use crate::classfile::arithmetic::BinaryOp::{self, Add, And, Div, Mul, Rem, Shl};
use crate::compiler::host::Constant;
use crate::compiler::ir::testing::empty_graph;
use crate::compiler::ir::{Access, Alias, Builder, Comparison, Op, Stamp};
use listing::{Line, Note};

const NONE: NodeId = NodeId::NONE;

/// `body` gets the parameters, and answers with what to return.
fn compile(cpu: Cpu, kinds: &[Kind], body: impl FnOnce(&mut Builder, &[NodeId]) -> NodeId) -> Vec<Line> {
    let mut graph = empty_graph();
    graph.parameters = kinds.to_vec();
    let parameter = |(&kind, index)| graph.unique(Op::Parameter(index), &[], |_| Stamp::of(kind));
    let parameters: Vec<_> = kinds.iter().zip(0..).map(parameter).collect();
    let mut build = Builder { graph: &mut graph, control: NodeId::START };
    let result = body(&mut build, &parameters);
    build.effect(Op::Return, &[result]);
    let settings = Settings { cpu, verify: true, records_origins: true };
    listing::lines(&graph, &generate(&graph, &Schedule::new(&graph), settings).unwrap())
}

fn code(kinds: &[Kind], body: impl FnOnce(&mut Builder, &[NodeId]) -> NodeId) -> String {
    let lines = compile(Cpu::default(), kinds, body);
    let texts = lines.iter().map(|line| line.text.as_str()).take_while(|&text| text != "int3");
    texts.collect::<Vec<_>>().join("; ")
}

fn field(kind: Kind, offset: i32) -> Access {
    Access::at(kind, offset, Alias::Any)
}

fn load(build: &mut Builder, kind: Kind, object: NodeId) -> NodeId {
    build.load(field(kind, 8), [object, NONE, NONE], Stamp::of(kind))
}

#[test]
fn a_leaf_has_no_frame_and_sums_by_lea() {
    let code = code(&[Int, Int], |build, at| {
        let scaled = build.binary_with(Shl, at[1], 2);
        build.binary(Add, at[0], scaled)
    });
    assert_eq!(code, "lea eax, [rdi+rsi*4]; ret");
}

#[test]
fn a_field_is_updated_in_place() {
    let code = code(&[Reference, Int], |build, at| {
        let old = load(build, Int, at[0]);
        let new = build.binary(Add, old, at[1]);
        build.effect(Op::Store(field(Int, 8)), &[at[0], NONE, NONE, new]);
        NONE
    });
    assert_eq!(code, "add [rdi*8+8], esi; ret");
}

#[test]
fn a_load_is_not_absorbed_across_a_store() {
    let code = code(&[Reference, Reference, Int], |build, at| {
        let old = load(build, Int, at[0]);
        build.effect(Op::Store(field(Int, 8)), &[at[1], NONE, NONE, at[2]]);
        build.binary(Mul, old, at[2])
    });
    assert_eq!(code, "mov eax, [rdi*8+8]; mov [rsi*8+8], edx; imul eax, edx; ret");
}

#[test]
fn a_masked_byte_is_loaded_without_its_sign() {
    let code = code(&[Reference], |build, at| {
        let byte = load(build, Byte, at[0]);
        build.binary_with(And, byte, 0xff)
    });
    assert_eq!(code, "movzx eax, byte ptr [rdi*8+8]; ret");
}

#[test]
fn a_card_is_marked_once_for_stores_that_nothing_can_interrupt() {
    let marks = |between: Option<Op>| {
        let code = code(&[Reference, Reference], |build, at| {
            for offset in [8, 12] {
                let access = Access { marks_card: true, ..field(Reference, offset) };
                build.effect(Op::Store(access), &[at[0], NONE, NONE, at[1]]);
                between.map(|op| build.effect(op, &[at[1]]));
            }
            NONE
        });
        code.matches("mov byte ptr").count()
    };
    assert_eq!((marks(None), marks(Some(Op::MonitorExit))), (1, 2));
}

#[test]
fn only_a_variable_divisor_takes_a_division() {
    let divides = |operation: BinaryOp, kind, divisor: Option<i64>| {
        let code = code(&[kind, kind], |build, at| {
            let divisor = divisor.map_or(at[1], |divisor| build.integer(kind, divisor));
            build.value(Op::Binary(operation), &[at[0], divisor, NONE])
        });
        code.contains("idiv")
    };
    assert!(divides(Div, Int, None) && !divides(Div, Int, Some(7)) && !divides(Rem, Long, Some(-10)));
}

#[test]
fn the_likely_branch_falls_through_and_each_computes_its_own_offset() {
    let lines = compile(Cpu::default(), &[Int, Int], |build, at| {
        let (test, next) = (build.value(Op::Compare(Comparison::Less), at), build.binary_with(Add, at[0], 1));
        let split = build.control;
        let [rare, usual] = build.append_if(split, test, 0.1);
        let product = build.binary(Mul, next, at[1]);
        build.append(rare, Op::Return, &[product], Stamp::Void);
        build.control = usual;
        next
    });
    let texts: Vec<_> = lines.iter().map(|line| line.text.as_str()).collect();
    assert_eq!(texts[..6], ["cmp edi, esi", "jl 8", "lea eax, [rdi+1]", "ret", "lea eax, [rdi+1]", "imul eax, esi"]);
    assert!(lines[1].target == Some(lines[4].offset) && lines[4].is_jumped_to && !lines[2].is_jumped_to);
}

#[test]
fn avx_is_used_only_where_the_processor_has_it() {
    let first_line = |cpu| {
        let lines = compile(cpu, &[Double], |build, at| {
            let factor = build.constant(Constant::Double(0.3f64.to_bits()));
            build.binary(Mul, at[0], factor)
        });
        (lines[0].text.clone(), lines[0].note)
    };
    let factor = Some(Note::Constant(0.3f64.to_bits()));
    assert_eq!(first_line(Cpu::default()), ("mulsd xmm0, [0x10]".into(), factor));
    assert_eq!(first_line(Cpu { avx: true, ..Cpu::default() }), ("vmulsd xmm0, xmm0, [0x10]".into(), factor));
}
