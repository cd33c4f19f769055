use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::super::testing::opcodes::*;
use super::super::testing::{corrupted_classes, java_base};
use super::super::{Access, ClassFile, Constants, PoolEntry, attribute, parse};
use super::*;

static CLASSES: LazyLock<FxHashMap<&[u8], ClassFile>> =
    LazyLock::new(|| java_base().iter().map(|(name, bytes)| (name.as_bytes(), parse(bytes).unwrap())).collect());

/// The classes of java.base, as one of them sees them.
struct JavaBase<'a>(&'a ClassFile<'a>);

impl<'a> JavaBase<'a> {
    fn load(&self, name: &[u8]) -> Result<&'a ClassFile<'a>, LoadFailed> {
        if name == self.0.name { Ok(self.0) } else { CLASSES.get(name).ok_or(LoadFailed) }
    }

    fn ancestry(class: &'a ClassFile<'a>) -> impl Iterator<Item = &'a ClassFile<'a>> {
        std::iter::successors(Some(class), |class| CLASSES.get(class.super_name?))
    }
}

fn access_of(class: &ClassFile, member: Member) -> Option<Access> {
    let fields = class.fields.iter().map(|field| ((field.name, field.descriptor), field.access));
    let methods = class.methods.iter().map(|method| ((method.name, method.descriptor), method.access));
    fields.chain(methods).find_map(|(key, access)| (key == (member.name, member.descriptor)).then_some(access))
}

impl Hierarchy for JavaBase<'_> {
    fn is_interface(&mut self, class: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.load(class)?.access.contains(Access::INTERFACE))
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, LoadFailed> {
        Ok(Self::ancestry(self.load(class)?).any(|class| class.name == ancestor))
    }

    fn common_superclass(&mut self, one: &[u8], other: &[u8]) -> Result<&'static [u8], LoadFailed> {
        let names = |class| Self::ancestry(class).map(|class| class.name);
        let (one, other) = (self.load(one)?, self.load(other)?);
        let shared = names(one).find(|&name| names(other).any(|ancestor| ancestor == name));
        Ok(shared.and_then(|name| CLASSES.get(name)).map_or(names::OBJECT, |class| class.name))
    }

    fn is_protected_elsewhere(&mut self, class: &[u8], member: Member) -> bool {
        let mut searched = Self::ancestry(self.0).skip(1).skip_while(|ancestor| ancestor.name != class);
        let found = searched.find_map(|class| Some((class.name, access_of(class, member)?)));
        found.is_some_and(|(declarer, access)| {
            access.contains(Access::PROTECTED) && names::package(declarer) != names::package(self.0.name)
        })
    }

    fn holder_declares_field(&mut self, field: Member) -> bool {
        access_of(self.0, field).is_some()
    }
}

fn holder<'a>(class: &'a ClassFile) -> Holder<'a> {
    Holder { major: class.major, name: class.name, super_name: class.super_name, interfaces: &class.interfaces }
}

fn verify_class(class: &ClassFile) -> Result<(), VerifyError> {
    class.methods.iter().try_for_each(|method| {
        let Some((body, code)) = Body::of(method, class.constants.view()).zip(method.code.as_ref()) else {
            return Ok(());
        };
        let stack_map = attribute::find(&code.attributes, "StackMapTable");
        let outcome = verify(&holder(class), method.name, &body, stack_map, &mut JavaBase(class));
        outcome.inspect(|()| assert_eq!(flow::depths(&body).err(), None))
    })
}

#[test]
fn every_class_of_java_base_verifies() {
    for class in CLASSES.values() {
        verify_class(class).unwrap_or_else(|error| panic!("{}: {error}", names::display(class.name)));
    }
}

#[test]
fn the_types_in_java_base_can_be_inferred() {
    // Direct calls of the methods of interfaces came with version 52.
    let is_old_enough = |class: &&ClassFile| verify_class(&ClassFile { major: 51, ..(*class).clone() }).is_ok();
    for class in CLASSES.values().step_by(5).filter(is_old_enough) {
        let old = ClassFile { major: 49, ..class.clone() };
        verify_class(&old).unwrap_or_else(|error| panic!("{}: {error}", names::display(class.name)));
    }
}

#[test]
fn corruption_gives_errors_and_no_panic() {
    let is_ill_typed = |bytes: &Vec<u8>| {
        parse(bytes).is_ok_and(|class| matches!(verify_class(&class), Err(VerifyError::IllTyped { .. })))
    };
    assert!(corrupted_classes(30_000).filter(is_ill_typed).count() > 500);
}

// The methods below are checked as if they were in `java.util.Stack`, a subclass of Vector.
const OBJECT: u8 = 2;
const VECTOR: u8 = 4;
const OBJECT_INIT: u8 = 8;
const VECTOR_INIT: u8 = 9;
const CLONE: u8 = 13;
const ELEMENT_COUNT: u8 = 17;
const POOL: &[PoolEntry] = &[
    PoolEntry::Unused,
    PoolEntry::Utf8(b"java/lang/Object"),
    PoolEntry::Class(1),
    PoolEntry::Utf8(b"java/util/Vector"),
    PoolEntry::Class(3),
    PoolEntry::Utf8(b"<init>"),
    PoolEntry::Utf8(b"()V"),
    PoolEntry::NameAndType { name: 5, descriptor: 6 },
    PoolEntry::Method { class: 2, name_and_type: 7 },
    PoolEntry::Method { class: 4, name_and_type: 7 },
    PoolEntry::Utf8(b"clone"),
    PoolEntry::Utf8(b"()Ljava/lang/Object;"),
    PoolEntry::NameAndType { name: 10, descriptor: 11 },
    PoolEntry::Method { class: 2, name_and_type: 12 },
    PoolEntry::Utf8(b"elementCount"),
    PoolEntry::Utf8(b"I"),
    PoolEntry::NameAndType { name: 14, descriptor: 15 },
    PoolEntry::Field { class: 4, name_and_type: 16 },
];

/// `signature` is an instance method's name and descriptor. `expected` is part of the error, or `OK`.
#[track_caller]
fn check_with(signature: &str, code: &[u8], stack_map: Option<&[u8]>, handlers: &[ExceptionHandler], expected: &str) {
    let (name, descriptor) = signature.as_bytes().split_at(signature.find('(').unwrap());
    let body = Body {
        code,
        handlers,
        max_locals: 4,
        max_stack: 4,
        descriptor,
        is_static: false,
        constants: Constants::Decoded(POOL),
    };
    let class = &CLASSES[&b"java/util/Stack"[..]];
    let outcome = verify(&holder(class), name, &body, stack_map, &mut JavaBase(class));
    let verdict = outcome.map_or_else(|error| error.to_string(), |()| OK.into());
    assert!(verdict.contains(expected), "{signature}: {verdict}");
}

const OK: &str = "verified";

#[track_caller]
fn check(signature: &str, code: &[u8], expected: &str) {
    check_with(signature, code, None, &[], expected);
}

#[test]
fn references_are_assignable_as_the_hierarchy_says() {
    let check = |from, to, expected| check(&format!("f({from}){to}"), &[ALOAD_1, ARETURN], expected);
    check("Ljava/lang/Integer;", "Ljava/lang/Number;", OK);
    check("[[Ljava/lang/Integer;", "[[Ljava/lang/Number;", OK);
    check("Ljava/lang/Integer;", "Ljava/util/List;", OK);
    check("[[I", "[Ljava/io/Serializable;", OK);
    check("Ljava/lang/Number;", "Ljava/lang/Integer;", "java/lang/Number where java/lang/Integer is expected at bci 1");
    check("[I", "[Ljava/lang/Object;", "int[] where java/lang/Object[]");
    check("[B", "[Z", "byte[] where boolean[]");
    check("[I", "Ljava/util/List;", "Bad type");
    check("Ljava/lang/Object;", "[Ljava/lang/Object;", "Bad type");
    check("LMissing;", "Ljava/lang/Object;", OK);
    check("LMissing;", "Ljava/lang/Number;", "cannot be loaded");
}

#[test]
fn primitives_and_references_do_not_mix() {
    check("f(I)V", &[ALOAD_1, POP, RETURN], "in local 1: int where object");
    check("f()V", &[ICONST_0, ATHROW], "int where java/lang/Throwable");
    check("f([J)V", &[ALOAD_1, ICONST_0, AALOAD, RETURN], "long[] where an array");
    check("f()I", &[ACONST_NULL, ARETURN], "Wrong return instruction");
}

#[test]
fn a_long_stays_whole() {
    check("f()V", &[LCONST_0, POP, RETURN], "half of a long");
    check("f()V", &[LCONST_0, ICONST_0, DUP_X1, RETURN], "half of a long");
    check("f(IJ)V", &[LLOAD_2, RETURN], OK);
    check("f(IJ)V", &[ICONST_0, ISTORE_3, LLOAD_2, RETURN], "in local 2: top where long");
}

#[test]
fn objects_are_constructed_once_and_before_use() {
    check("f()V", &[NEW, 0, VECTOR, DUP, INVOKESPECIAL, 0, VECTOR_INIT, GETFIELD, 0, ELEMENT_COUNT, RETURN], OK);
    check("f()V", &[NEW, 0, VECTOR, GETFIELD, 0, ELEMENT_COUNT, RETURN], "uninitialized object of bci 0");
    check("f()V", &[NEW, 0, VECTOR, INVOKESPECIAL, 0, OBJECT_INIT, RETURN], "constructor of another class");
    check("f()V", &[ALOAD_0, INVOKESPECIAL, 0, VECTOR_INIT, RETURN], "where an uninitialized object");
    check("<init>()V", &[ALOAD_0, INVOKESPECIAL, 0, VECTOR_INIT, RETURN], OK);
    check("<init>()V", &[ALOAD_0, INVOKESPECIAL, 0, OBJECT_INIT, RETURN], "direct superclass");
    check("<init>()V", &[RETURN], "must call super() or this()");
    check("<init>()V", &[ALOAD_0, ICONST_0, PUTFIELD, 0, ELEMENT_COUNT, RETURN], "uninitialized this where");
    check_with("<init>()V", &[GOTO, 0, 3, RETURN], Some(&[0, 1, 250, 0, 3]), &[], "forgets");
}

#[test]
fn protected_members_need_a_receiver_of_this_class() {
    let code = [ALOAD_1, INVOKEVIRTUAL, 0, CLONE, RETURN];
    check("f(Ljava/util/Stack;)V", &code, OK);
    check("f([I)V", &code, OK);
    check("f(Ljava/lang/String;)V", &code, "protected member");
    check("f(Ljava/util/Vector;)V", &[ALOAD_1, INVOKESPECIAL, 0, CLONE, RETURN], "where java/util/Stack");
}

#[test]
fn jumps_must_suit_their_frames() {
    let code = [ICONST_0, ISTORE_1, GOTO, 0, 3, RETURN];
    let check = |stack_map, expected| check_with("f()V", &code, stack_map, &[], expected);
    check(Some(&[0, 1, 252, 0, 5, 1]), OK);
    check(Some(&[0, 1, 252, 0, 5, 7, 0, OBJECT]), "in local 1 for the frame at 5: int where java/lang/Object");
    check(Some(&[0, 1, 64 + 5, 1]), "Inconsistent stack height");
    check(Some(&[0, 2, 5, 0]), "not at an instruction");
    check(Some(&[0, 1, 248, 0, 5]), "drops more locals");
    check(Some(&[0, 1, 128]), "Malformed");
    check(None, "Expecting a stack map frame at 5");
    check_with("f()V", &[RETURN, RETURN], None, &[], "Expecting a stack map frame at bci 1");
}

#[test]
fn operands_must_suit_their_instructions() {
    check("f()V", &[ALOAD_0, GETFIELD, 0, CLONE, RETURN], "Illegal constant");
    check("f()V", &[NEW, 0, CLONE, RETURN], "Illegal constant");
    check("f()V", &[ICONST_0, ISTORE, 4, RETURN], "Illegal local variable number");
    check("f()V", &[ICONST_0, 0xff], "Bad instruction at bci 1");
}

#[test]
fn the_work_on_a_method_is_limited() {
    let code = [[ICONST_0, ISTORE_1].repeat(30_000), vec![RETURN, ATHROW]].concat();
    let handlers = vec![ExceptionHandler { start: 0, end: 60_000, handler: 60_001, catch_type: 0 }; 60_000];
    let [high, low] = 60_001_u16.to_be_bytes();
    check_with("f()V", &code, Some(&[0, 1, 247, high, low, 7, 0, OBJECT]), &handlers, "than jitvm can check");
}

#[test]
fn handlers_must_suit_every_instruction_that_they_cover() {
    let code = [ACONST_NULL, ASTORE_1, RETURN, RETURN];
    let check = |end, catch_type, expected| {
        let handlers = [ExceptionHandler { start: 0, end, handler: 3, catch_type }];
        check_with("f(I)V", &code, Some(&[0, 1, 64 + 3, 7, 0, OBJECT]), &handlers, expected);
    };
    check(2, 0, OK);
    check(3, 0, "in local 1 for the frame at 3: null where int is expected at bci 2");
    check(2, VECTOR.into(), "in exception table");
}
