//! The grammar of names and descriptors (JVMS 4.2 to 4.4).

use super::{Kind, descriptor};

pub const CONSTRUCTOR: &[u8] = b"<init>";
pub const CLASS_INITIALIZER: &[u8] = b"<clinit>";
pub const OBJECT: &[u8] = b"java/lang/Object";
pub const MAX_DIMENSIONS: usize = 255;
pub const MAX_PARAMETER_SLOTS: usize = 255;

/// A name as text for a message.
pub fn display(name: &[u8]) -> std::borrow::Cow<'_, str> {
    cesu8::from_java_cesu8(name).unwrap_or_else(|_| String::from_utf8_lossy(name))
}

pub fn is_modified_utf8(text: &[u8]) -> bool {
    if text.is_ascii() {
        return !text.contains(&0);
    }
    let mut rest = text;
    loop {
        rest = match rest {
            [] => return true,
            [0x01..=0x7f, rest @ ..]
            | [0xc0..=0xdf, 0x80..=0xbf, rest @ ..]
            | [0xe0..=0xef, 0x80..=0xbf, 0x80..=0xbf, rest @ ..] => rest,
            _ => return false,
        };
    }
}

/// The name of a field, a variable or one part of a class's name.
pub fn is_unqualified(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

pub fn is_method_name(name: &[u8]) -> bool {
    let ordinary = is_unqualified(name) && !name.iter().any(|byte| matches!(byte, b'<' | b'>'));
    ordinary || name == CONSTRUCTOR || name == CLASS_INITIALIZER
}

/// The name of a class or an interface, such as `java/lang/String`.
pub fn is_class_name(name: &[u8]) -> bool {
    // Without an early exit, the loop has no branch to mispredict. The start counts as a slash.
    let (mut is_bad, mut last) = (false, b'/');
    for &byte in name {
        is_bad |= matches!(byte, b'.' | b';' | b'[') | ([last, byte] == *b"//");
        last = byte;
    }
    !is_bad && last != b'/'
}

/// Whether a valid name or field descriptor could come from Java source. All characters beyond ASCII count as letters.
pub fn has_only_identifiers(text: &[u8]) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$/;[".contains(byte);
    text.iter().all(is_part) && !text.first().is_some_and(u8::is_ascii_digit)
}

pub fn is_class_or_array_name(name: &[u8]) -> bool {
    if dimensions(name) > 0 { is_field_descriptor(name) } else { is_class_name(name) }
}

/// The part of a class's name before the last `/`, which is empty in the unnamed package.
pub fn package(class: &[u8]) -> &[u8] {
    &class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// The number of leading `[`.
pub fn dimensions(name: &[u8]) -> usize {
    name.iter().take_while(|&&byte| byte == b'[').count()
}

pub fn is_field_descriptor(descriptor: &[u8]) -> bool {
    let dimensions = dimensions(descriptor);
    dimensions <= MAX_DIMENSIONS
        && match &descriptor[dimensions..] {
            [b'L', name @ .., b';'] => is_class_name(name),
            letter @ [_] => !matches!(Kind::of(letter), Kind::Reference | Kind::Void),
            _ => false,
        }
}

pub fn is_method_descriptor(text: &[u8]) -> bool {
    let mut end = 1;
    text.starts_with(b"(")
        && descriptor::parameters(text).inspect(|parameter| end += parameter.len()).all(is_field_descriptor)
        && matches!(&text[end..], [b')', result @ ..] if result == b"V" || is_field_descriptor(result))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(is_valid: fn(&[u8]) -> bool, valid: &[&str], invalid: &[&str]) {
        valid.iter().for_each(|text| assert!(is_valid(text.as_bytes()), "{text}"));
        invalid.iter().for_each(|text| assert!(!is_valid(text.as_bytes()), "{text}"));
    }

    #[test]
    fn names() {
        check(is_class_or_array_name, &["A", "a/b/C$1", "[[I", "[La/B;"], &["", "a.B", "a//B", "a/", "LA;", "[", "[V"]);
        check(is_method_name, &["run", "<init>", "<clinit>", "a-b"], &["", "<run>", "a/b"]);
        check(has_only_identifiers, &["a_1$", "[La/B;"], &["<init>", "a-b", "1a", "()V", "La b;"]);
    }

    #[test]
    fn descriptors() {
        let (deepest, too_deep) = ("[".repeat(255) + "I", "[".repeat(256) + "I");
        check(is_field_descriptor, &["I", "La);", &deepest], &["", "V", "L", "L;", "II", "La;I", "La;;", &too_deep]);
        let invalid = ["", "(", "()", "(V)V", "([)V", "(La)V", "()VV", "()[V", "I)V"];
        check(is_method_descriptor, &["()V", "(I[JLa);)[La;"], &invalid);
    }

    #[test]
    fn modified_utf8_has_lone_surrogates_but_no_zero_byte_or_four_byte_form() {
        assert!(is_modified_utf8(b"a\xc0\x80\xed\xa0\x80"));
        for text in [&b"a\0"[..], b"\xc3", b"\x80", b"\xc3\xa9\0", "\u{1f600}".as_bytes()] {
            assert!(!is_modified_utf8(text), "{text:?}");
        }
    }
}
