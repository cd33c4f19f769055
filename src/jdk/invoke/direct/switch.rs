//! Switches on patterns: what `SwitchBootstraps` does.
//!
//! The site takes a value and the index of a label to start from, which is above zero after a guard has failed. It
//! answers with the index of the first label from there that matches, their count if none does, or -1 for null.

use super::writer::{ClassOp, ClassWriter, Code, FieldOp, Jump, Local, Op, When};
use super::{OBJECT, Site, class_at, define, first_method};
use crate::classfile::bytecode::InvokeKind::{Static, Virtual};
use crate::classfile::{Access, Kind, PoolEntry};
use crate::jdk::invoke::link::Signature;
use crate::runtime::resolve::CallLink;
use crate::runtime::{ClassRef, Field, Result, Thread, known};

const NUMBER: &str = "java/lang/Number";
const CHARACTER: &str = "java/lang/Character";

enum Label {
    Type(ClassRef),
    Text(&'static [u8]),
    Number(i32),
    Constant(&'static Field),
}

/// `typeSwitch`.
pub fn link_on_type(thread: &Thread, site: &Site) -> Result<Option<CallLink>> {
    link(thread, site, |_, index, class| match site.from.constants.get(index) {
        PoolEntry::Int(value) => Some(Label::Number(value)),
        _ => class.map(Label::Type).or_else(|| site.string(index).map(Label::Text)),
    })
}

/// `enumSwitch`, where a string is the name of a constant.
pub fn link_on_enum(thread: &Thread, site: &Site) -> Result<Option<CallLink>> {
    link(thread, site, |selector, index, class| {
        let extends_enum = selector.superclass.is_some_and(|superclass| superclass.name == b"java/lang/Enum");
        if !extends_enum || !selector.access.contains(Access::ENUM) {
            return None;
        }
        let constant = || selector.declared_field(site.string(index)?);
        let is_constant = |field: &&Field| field.access.contains(Access::PUBLIC | Access::STATIC | Access::ENUM);
        let whole = class.filter(|&class| class == selector);
        whole.map(Label::Type).or_else(|| constant().filter(is_constant).map(Label::Constant))
    })
}

/// `read_label` gets the type that is switched on, an argument's pool index, and the class there if it is one.
fn link(
    thread: &Thread,
    site: &Site,
    read_label: impl Fn(ClassRef, u16, Option<ClassRef>) -> Option<Label>,
) -> Result<Option<CallLink>> {
    let Signature { parameters, result } = Signature::resolve(thread, site.from, site.descriptor)?;
    let &[selector, start] = &parameters[..] else { return Ok(None) };
    let is_usual = [selector.kind, start.kind, result.kind] == [Kind::Reference, Kind::Int, Kind::Int];
    // No other class can name a hidden one.
    if !is_usual || site.from.is_hidden || !(1..i16::MAX as usize).contains(&site.arguments.len()) {
        return Ok(None);
    }
    let labels = site.arguments.iter().map(|&index| Ok(read_label(selector, index, class_at(thread, site, index)?)));
    let Some(labels) = labels.collect::<Result<Option<Vec<Label>>>>()? else { return Ok(None) };
    let start = Local::parameters(site.descriptor, 0).last().expect("there are two parameters");
    let mut class = ClassWriter::new(&[site.from.name, b"$$Switch"].concat());
    class.method(Access::STATIC, b"select", site.descriptor, |code| select(code, &labels, start));
    Ok(define(thread, site, class, Some(site.from))?.map(first_method))
}

fn select(code: &mut Code, labels: &[Label], start: Local) {
    let count = labels.len() as i16;
    code.load(start).int(count + 1).invoke(Static, "java/util/Objects", "checkIndex", "(II)I").op(Op::Pop);
    let null = code.load(Local::FIRST).branch(When::Null);
    for (index, label) in (0..).zip(labels) {
        let mut misses = test(code, label);
        misses.push(code.load(start).int(index).branch(When::IntIsGreater));
        code.int(index).return_value(Kind::Int);
        code.land(misses);
    }
    code.int(count).return_value(Kind::Int);
    code.land([null]).int(-1).return_value(Kind::Int);
}

/// Goes on if the value matches, and answers with the branches that are taken if not.
fn test(code: &mut Code, label: &Label) -> Vec<Jump> {
    let value = Local::FIRST;
    let unless_instance =
        |code: &mut Code, class: &[u8]| code.load(value).class_op(ClassOp::InstanceOf, class).branch(When::Zero);
    match *label {
        Label::Type(class) => vec![unless_instance(code, class.name)],
        Label::Text(text) => {
            code.string(text).load(value).invoke(Virtual, known::STRING.name, "equals", &format!("({OBJECT})Z"));
            vec![code.branch(When::Zero)]
        }
        Label::Constant(field) => {
            code.load(value).field(FieldOp::GetStatic, field.holder().name, field.name, field.descriptor);
            vec![code.branch(When::ObjectsDiffer)]
        }
        Label::Number(number) => {
            let unbox = |code: &mut Code, class: &str, method, descriptor| {
                code.load(value).class_op(ClassOp::CheckCast, class.as_bytes());
                code.invoke(Virtual, class, method, descriptor);
            };
            let no_number = unless_instance(code, NUMBER.as_bytes());
            unbox(code, NUMBER, "intValue", "()I");
            let unboxed = code.branch(When::Always);
            let neither = unless_instance(code.land([no_number]), CHARACTER.as_bytes());
            unbox(code, CHARACTER, "charValue", "()C");
            code.land([unboxed]).widen(Kind::Int, Kind::Long).long(number.into()).op(Op::CompareLongs);
            vec![neither, code.branch(When::NonZero)]
        }
    }
}
