//! String concatenation: what `StringConcatFactory` does.
//!
//! The code turns objects and floating-point values into strings from left to right, adds up the lengths, and fills
//! one array of exactly that size from its end, which becomes the string's own. The steps are the JDK's
//! `StringConcatHelper`, which keeps a length or position and the encoding together in a long.

use super::writer::{ClassWriter, Code, Local, Op};
use super::{OBJECT, STRING, Site, accepted_type, define, first_method};
use crate::classfile::bytecode::InvokeKind::Static;
use crate::classfile::{Access, Kind, descriptor};
use crate::runtime::resolve::CallLink;
use crate::runtime::{Result, Thread, release, strings};

const HELPER: &str = "java/lang/StringConcatHelper";
/// Marks a length as that of a UTF-16 string.
const UTF16: i64 = 1 << 32;
/// The bootstrap method refuses more.
const MAX_SLOTS: usize = 200;
/// What a recipe has in place of an argument, and of a constant.
const ARGUMENT: u8 = 1;
const CONSTANT: u8 = 2;

#[derive(Clone, Copy)]
enum Piece {
    Text(&'static [u8]),
    Value(Local),
}

pub fn link(thread: &Thread, site: &Site) -> Result<Option<CallLink>> {
    let is_usual = descriptor::result(site.descriptor) == STRING.as_bytes()
        && descriptor::parameter_slots(site.descriptor) <= MAX_SLOTS;
    let Some(pieces) = pieces(site).filter(|_| is_usual) else { return Ok(None) };
    // The class is the boot loader's, which lets it call the helper but not name the site's classes.
    let erase = |parameter| {
        if parameter == STRING.as_bytes() || Kind::of(parameter) != Kind::Reference {
            parameter
        } else {
            OBJECT.as_bytes()
        }
    };
    let parameters: Vec<&[u8]> = descriptor::parameters(site.descriptor).map(erase).collect();
    let erased = [b"(", &parameters.concat()[..], b")", STRING.as_bytes()].concat();
    let mut class = ClassWriter::new(b"java/lang/String$$Concat");
    class.method(Access::STATIC, b"concat", &erased, |code| concatenate(code, pieces));
    Ok(define(thread, site, class, None)?.map(first_method))
}

fn pieces(site: &Site) -> Option<Vec<Piece>> {
    let (&recipe, constants) = site.arguments.split_first()?;
    let (mut constants, mut values) = (constants.iter(), Local::parameters(site.descriptor, 0));
    let is_text = |byte: &u8| !matches!(*byte, ARGUMENT | CONSTANT);
    let parts = site.string(recipe)?.chunk_by(|first, second| is_text(first) && is_text(second));
    let piece = |part: &'static [u8]| match part {
        [ARGUMENT] => values.next().map(Piece::Value),
        [CONSTANT] => site.string(*constants.next()?).map(Piece::Text),
        text => Some(Piece::Text(text)),
    };
    let pieces = parts.map(piece).collect::<Option<_>>()?;
    (constants.next().is_none() && values.next().is_none()).then_some(pieces)
}

fn concatenate(code: &mut Code, mut pieces: Vec<Piece>) {
    if let [Piece::Value(only)] = pieces[..] {
        let (class, name) =
            if only.kind == Kind::Reference { (HELPER, "newStringOf") } else { ("java/lang/String", "valueOf") };
        let descriptor = format!("({}){STRING}", accepted_type(only.kind, OBJECT));
        return code.load(only).invoke(Static, class, name, &descriptor).return_value(Kind::Reference);
    }
    pieces.iter_mut().for_each(|piece| stringify(code, piece));
    measure(code, &pieces);
    let buffer = code.op(Op::Dup2).invoke(Static, HELPER, "newArray", "(J)[B").store(Kind::Reference);
    while let Some(piece) = pieces.pop() {
        let (code, kind) = match piece {
            Piece::Text(&[ascii]) => (code.load(buffer).int(ascii.into()), Kind::Char),
            Piece::Text(text) => (code.load(buffer).string(text), Kind::Reference),
            Piece::Value(value) => (code.load(buffer).load(value), value.kind),
        };
        let mut parameters = accepted_type(kind, STRING);
        if release().prepend_takes_prefix {
            let prefix = pieces.pop_if(|piece| matches!(piece, Piece::Text(_)));
            code.string(if let Some(Piece::Text(text)) = prefix { text } else { b"" });
            parameters += STRING;
        }
        code.invoke(Static, HELPER, "prepend", &format!("(J[B{parameters})J"));
    }
    let encoding = code.store(Kind::Long);
    code.load(buffer).load(encoding).invoke(Static, HELPER, "newString", &format!("([BJ){STRING}"));
    code.return_value(Kind::Reference);
}

/// Replaces a value whose length cannot be told in advance by its string.
fn stringify(code: &mut Code, piece: &mut Piece) {
    let Piece::Value(value) = piece else { return };
    let (class, name) = match value.kind {
        Kind::Reference => (HELPER, "stringOf"),
        Kind::Float | Kind::Double => ("java/lang/String", "valueOf"),
        _ => return,
    };
    let descriptor = format!("({}){STRING}", accepted_type(value.kind, OBJECT));
    *value = code.load(*value).invoke(Static, class, name, &descriptor).replace(*value);
}

/// Pushes the result's length and encoding.
fn measure(code: &mut Code, pieces: &[Piece]) {
    let texts = pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
    let units = texts.flat_map(|text| strings::decode(text));
    code.long(units.fold(0, |known, unit| (known + 1) | if unit > 0xff { UTF16 } else { 0 }));
    for piece in pieces {
        if let Piece::Value(value) = *piece {
            code.load(value).invoke(Static, HELPER, "mix", &format!("(J{})J", accepted_type(value.kind, STRING)));
        }
    }
}
