//! A record's `equals`, `hashCode` and `toString`: what `ObjectMethods` does.
//!
//! The code calls a component's `equals` and `hashCode` itself, so that each call has a profile of its own.

use super::writer::{Callee, ClassOp, ClassWriter, Code, FieldOp, Jump, Local, Op, When};
use super::{OBJECT, STRING, Site, accepted_type, class_at, define, first_method};
use crate::classfile::bytecode::InvokeKind::{Static, Virtual};
use crate::classfile::{Access, Kind};
use crate::jdk::invoke::reference_kind::GET_FIELD;
use crate::jdk::reflect::boxing::wrapper;
use crate::runtime::known::{self, KnownMethod};
use crate::runtime::resolve::CallLink;
use crate::runtime::{Field, Result, Thread, strings};

const BUILDER: &str = "java/lang/StringBuilder";
/// The room that `toString` starts with for the text of each component.
const TYPICAL_LENGTH: usize = 12;

static SIMPLE_NAME: KnownMethod = KnownMethod::new(&known::CLASS, "getSimpleName", "()Ljava/lang/String;");

pub fn link(thread: &Thread, site: &Site) -> Result<Option<CallLink>> {
    let record = site.from;
    let [subject, names, getters @ ..] = site.arguments else { return Ok(None) };
    let components: Option<Vec<&Field>> = getters.iter().map(|&getter| component(site, getter)).collect();
    let (Some(components), Some(names)) = (components, site.string(*names)) else { return Ok(None) };
    if record.is_hidden || class_at(thread, site, *subject)? != Some(record) {
        return Ok(None);
    }
    let names: Vec<&[u8]> = names.split(|&byte| byte == b';').filter(|name| !name.is_empty()).collect();
    let after_receiver = site.descriptor[1..].strip_prefix(&*record.descriptor()).unwrap_or_default();
    let mut class = ClassWriter::new(&[record.name, b"$$Record"].concat());
    let mut method = |write: &dyn Fn(&mut Code)| class.method(Access::STATIC, site.name, site.descriptor, write);
    match (site.name, after_receiver) {
        (b"equals", b"Ljava/lang/Object;)Z") => method(&|code| equals(code, site, &components)),
        (b"hashCode", b")I") => method(&|code| hash_code(code, &components)),
        (b"toString", b")Ljava/lang/String;") if names.len() == components.len() => {
            let title = strings::to_modified_utf8(SIMPLE_NAME.call(thread, &[record.into()])?.to());
            method(&|code| to_string(code, &title, &names, &components));
        }
        _ => return Ok(None),
    }
    Ok(define(thread, site, class, Some(record))?.map(first_method))
}

/// The field that a handle reads, if it is an instance field of the site's class.
fn component(site: &Site, getter: u16) -> Option<&'static Field> {
    let (GET_FIELD, member) = site.handle(getter)? else { return None };
    let field = site.from.find_field(member.name, member.descriptor)?;
    let is_own = field.holder() == site.from && site.from.constants.class_name(member.class) == Some(site.from.name);
    (is_own && !field.is_static()).then_some(field)
}

impl Code<'_> {
    fn component(&mut self, record: Local, field: &Field) -> &mut Self {
        self.load(record).field(FieldOp::Get, field.holder().name, field.name, field.descriptor)
    }
}

fn equals(code: &mut Code, site: &Site, components: &[&Field]) {
    let (this, other) =
        (Local::FIRST, Local::parameters(site.descriptor, 0).last().expect("equals has two parameters"));
    let same = code.load(this).load(other).branch(When::SameObject);
    let mut different = vec![code.load(other).class_op(ClassOp::InstanceOf, site.from.name).branch(When::Zero)];
    let other = code.load(other).class_op(ClassOp::CheckCast, site.from.name).store(Kind::Reference);
    // As in the JDK, the last component is compared first.
    for field in components.iter().rev() {
        compare(code.component(this, field).component(other, field), field.kind, &mut different);
    }
    code.land([same]).int(1).return_value(Kind::Int);
    code.land(different).int(0).return_value(Kind::Int);
}

/// Pops two values, and goes on if they are equal.
fn compare(code: &mut Code, kind: Kind, different: &mut Vec<Jump>) {
    match kind {
        Kind::Reference => {
            let (second, first) = (code.store(kind), code.store(kind));
            let same = code.load(first).load(second).branch(When::SameObject);
            different.push(code.load(first).branch(When::Null));
            code.load(first).load(second).invoke(Virtual, known::OBJECT.name, "equals", &format!("({OBJECT})Z"));
            different.push(code.branch(When::Zero));
            code.land([same]);
        }
        Kind::Float | Kind::Double => {
            let descriptor = format!("({0}{0})I", kind.letter() as char);
            different.push(code.invoke(Static, wrapper(kind).name, "compare", &descriptor).branch(When::NonZero));
        }
        Kind::Long => different.push(code.op(Op::CompareLongs).branch(When::NonZero)),
        _ => different.push(code.branch(When::IntsDiffer)),
    }
}

fn hash_code(code: &mut Code, components: &[&Field]) {
    code.int(0);
    for field in components {
        code.int(31).op(Op::MultiplyInts).component(Local::FIRST, field);
        match field.kind {
            Kind::Reference => {
                let null = code.op(Op::Dup).branch(When::Null);
                let hashed = code.invoke(Virtual, known::OBJECT.name, "hashCode", "()I").branch(When::Always);
                code.land([null]).op(Op::Pop).int(0).land([hashed]);
            }
            Kind::Byte | Kind::Char | Kind::Short | Kind::Int => {}
            kind => _ = code.invoke(Static, wrapper(kind).name, "hashCode", &format!("({})I", kind.letter() as char)),
        }
        code.op(Op::AddInts);
    }
    code.return_value(Kind::Int);
}

fn to_string(code: &mut Code, title: &[u8], names: &[&[u8]], components: &[&Field]) {
    let append = |code: &mut Code, parameter: &str| {
        _ = code.invoke(Virtual, BUILDER, "append", &format!("({parameter})L{BUILDER};"))
    };
    let capacity = title.len() + 2 + names.iter().map(|name| name.len() + 3 + TYPICAL_LENGTH).sum::<usize>();
    code.class_op(ClassOp::New, BUILDER.as_bytes()).op(Op::Dup).int(capacity.try_into().unwrap_or(i16::MAX));
    code.call(Callee::constructor(BUILDER.as_bytes(), b"(I)V"));
    append(code.string(&[title, b"["].concat()), STRING);
    for (index, (name, field)) in names.iter().zip(components).enumerate() {
        let separator: &[u8] = if index == 0 { b"" } else { b", " };
        append(code.string(&[separator, name, b"="].concat()), STRING);
        append(code.component(Local::FIRST, field), &accepted_type(field.kind, OBJECT));
    }
    append(code.int(b']'.into()), "C");
    code.invoke(Virtual, BUILDER, "toString", &format!("(){STRING}")).return_value(Kind::Reference);
}
