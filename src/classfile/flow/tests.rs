use super::super::testing::opcodes::*;
use super::super::testing::{corrupted_classes, java_base};
use super::super::{Kind, parse};
use super::SlotKind::{Other, Primitive, Reference, ReturnAddress};
use super::*;

const INT: SlotKind = Primitive(Kind::Int);

fn body(code: &[u8]) -> Body<'_> {
    Body {
        code,
        handlers: &[],
        max_locals: 3,
        max_stack: 3,
        descriptor: b"(I)V",
        is_static: true,
        constants: Constants::Decoded(&[]),
    }
}

/// Checks that the two analyses agree at the last instruction that is reached.
fn analyze(body: &Body) -> Result<(), FlowError> {
    let depths = depths(body)?;
    let last = depths.iter().rposition(|&depth| depth != UNREACHABLE).unwrap();
    let states = slot_kinds(body, last as Bci);
    assert!(!states.is_empty() || !body.handlers.is_empty());
    states.iter().for_each(|state| assert_eq!(state.len(), usize::from(body.max_locals) + usize::from(depths[last])));
    Ok(())
}

#[test]
fn every_method_of_java_base_is_sound() {
    for (name, bytes) in java_base() {
        let class = parse(bytes).unwrap();
        for body in class.methods.iter().filter_map(|method| Body::of(method, class.constants.view())) {
            analyze(&body).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
    }
}

#[test]
fn corruption_gives_errors_and_no_panic() {
    let (mut malformed, mut unsound) = (0, 0);
    for bytes in corrupted_classes(30_000) {
        let Ok(class) = parse(&bytes).inspect_err(|_| malformed += 1) else { continue };
        let bodies = class.methods.iter().filter_map(|method| Body::of(method, class.constants.view()));
        unsound += bodies.filter(|body| analyze(body).is_err()).count();
    }
    assert!(malformed > 10_000 && unsound > 300, "{malformed} {unsound}");
}

#[test]
fn unsound_code_is_named() {
    let cases: [(&[u8], FlowError); 9] = [
        (&[ICONST_0, 0xff], Fault::Instruction.at(1)),
        (&[LDC, 1, RETURN], Fault::Constant.at(0)),
        (&[LLOAD_2, RETURN], Fault::Local.at(0)),
        (&[GOTO, 0, 4, BIPUSH, RETURN, RETURN], Fault::Target.at(0)),
        (&[POP, RETURN], Fault::Underflow.at(0)),
        (&[ICONST_0, ICONST_0, ICONST_0, ICONST_0, RETURN], Fault::Overflow.at(3)),
        (&[ICONST_0, GOTO, 0xff, 0xff], Fault::UnequalDepths.at(0)),
        (&[ICONST_0], Fault::FallsOffEnd.at(0)),
        (&[RET, 0], Fault::ReturnAddress.at(0)),
    ];
    for (code, expected) in cases {
        assert_eq!(depths(&body(code)), Err(expected));
    }
    let handlers = &[ExceptionHandler { start: 0, end: 2, handler: 1, catch_type: 0 }];
    assert_eq!(depths(&Body { handlers, ..body(&[BIPUSH, 0, RETURN]) }), Err(Fault::Handler.at(1)));
}

#[test]
fn kinds_move_with_the_stack() {
    let body = body(&[ICONST_0, ACONST_NULL, DUP_X1, RETURN, RETURN]);
    assert_eq!(depths(&body).unwrap(), [0, 1, 2, 3, UNREACHABLE]);
    assert_eq!(slot_kinds(&body, 3), [[INT, Other, Other, Reference, INT, Reference]]);
    assert!(slot_kinds(&body, 4).is_empty());
}

#[test]
fn a_local_is_a_reference_only_if_it_is_on_every_path() {
    let code = [ACONST_NULL, ASTORE_1, ACONST_NULL, ASTORE_2, ILOAD_0, IFEQ, 0, 5, ICONST_0, ISTORE_1, RETURN];
    assert_eq!(slot_kinds(&body(&code), 8), [[INT, Reference, Reference]]);
    assert_eq!(slot_kinds(&body(&code), 10), [[INT, Other, Reference]]);
}

#[test]
fn a_handler_sees_every_store_in_its_range() {
    let code = [ACONST_NULL, ASTORE_1, ICONST_0, ISTORE_1, ACONST_NULL, ASTORE_1, RETURN, RETURN];
    for (end, local) in [(4, Reference), (7, Other)] {
        let handlers = &[ExceptionHandler { start: 2, end, handler: 7, catch_type: 0 }];
        assert_eq!(slot_kinds(&Body { handlers, ..body(&code) }, 7), [[INT, local, Other, Reference]]);
    }
}

#[test]
fn a_subroutine_keeps_its_callers_apart() {
    let body = body(&[ICONST_0, ISTORE_1, JSR, 0, 9, ACONST_NULL, ASTORE_1, JSR, 0, 4, RETURN, ASTORE_2, RET, 2]);
    assert_eq!([5, 10, 11].map(|bci| depths(&body).unwrap()[bci]), [0, 0, 1]);
    let states = slot_kinds(&body, 12);
    assert_eq!(states, [[INT, INT, ReturnAddress(5)], [INT, Reference, ReturnAddress(10)]]);
    assert_eq!(references(&states, |_, address| address == 5).count(), 0);
    assert_eq!(references(&states, |_, address| address == 10).collect::<Vec<_>>(), [1]);
    assert_eq!(slot_kinds(&body, 10), [[INT, Reference, Other]]);
}

#[test]
fn time_has_a_limit() {
    let code = [[ICONST_0, ISTORE_1].repeat(30_000), vec![RETURN]].concat();
    let handlers = &vec![ExceptionHandler { start: 0, end: 60_000, handler: 60_000, catch_type: 0 }; 60_000];
    assert_eq!(depths(&Body { handlers, ..body(&code) }).unwrap_err().fault, Fault::TooComplex);
}

#[test]
fn memory_depends_on_the_locals_that_are_used_and_has_a_limit() {
    let blocks = [[GOTO, 0, 3].repeat(20_000), vec![RETURN]].concat();
    assert_eq!(analyze(&Body { max_locals: u16::MAX, ..body(&blocks) }), Ok(()));
    let far_store = [&[ICONST_0, WIDE, ISTORE, 0xff, 0xfe], &blocks[..]].concat();
    assert_eq!(depths(&Body { max_locals: u16::MAX, ..body(&far_store) }).unwrap_err().fault, Fault::TooComplex);
}
