//! Real classes for tests: java.base of the JDK that jitvm would run on.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ristretto_jimage::Image;

use crate::jdk::Jdk;

pub fn java_base() -> &'static BTreeMap<String, Vec<u8>> {
    static CLASSES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| {
        let image = Image::from_file(&Jdk::locate().unwrap().home.join("lib/modules")).unwrap();
        let resources = image.iter().map(Result::unwrap).filter(|resource| resource.module() == "java.base");
        resources
            .filter_map(|resource| Some((resource.name().strip_suffix(".class")?.to_owned(), resource.data().to_vec())))
            .collect()
    });
    &CLASSES
}

pub fn jdk_class(name: &str) -> &'static [u8] {
    &java_base()[name]
}

/// Seeded copies of small classes, each with a byte or two changed. Half are changed only in
/// instructions and stack maps, which are too small a part of a file to be hit often by chance.
pub fn corrupted_classes(count: usize) -> impl Iterator<Item = Vec<u8>> {
    let originals: Vec<_> = java_base().values().filter(|bytes| bytes.len() < 4000).collect();
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |_| {
        let original = originals[random.usize(..originals.len())];
        let codes = super::parse_trusted(original).unwrap().methods.into_iter().filter_map(|method| method.code);
        let parts =
            codes.flat_map(|code| [Some(code.bytes), super::attribute::find(&code.attributes, "StackMapTable")]);
        let part = random.choice(parts.flatten().collect::<Vec<_>>()).filter(|_| random.bool()).unwrap_or(original);
        let start = part.as_ptr().addr() - original.as_ptr().addr();
        let mut bytes = original.clone();
        for _ in 0..random.usize(1..=2) {
            let byte = &mut bytes[start + random.usize(..part.len())];
            *byte = if random.bool() { random.u8(..) } else { *byte ^ 1 };
        }
        bytes
    })
}

/// For methods written by hand.
pub mod opcodes {
    pub const ACONST_NULL: u8 = 1;
    pub const ICONST_0: u8 = 3;
    pub const LCONST_0: u8 = 9;
    pub const BIPUSH: u8 = 16;
    pub const LDC: u8 = 18;
    pub const ILOAD_0: u8 = 26;
    pub const LLOAD_2: u8 = 32;
    pub const ALOAD_0: u8 = 42;
    pub const ALOAD_1: u8 = 43;
    pub const AALOAD: u8 = 50;
    pub const ISTORE: u8 = 54;
    pub const ISTORE_1: u8 = 60;
    pub const ISTORE_3: u8 = 62;
    pub const ASTORE_1: u8 = 76;
    pub const ASTORE_2: u8 = 77;
    pub const POP: u8 = 87;
    pub const DUP: u8 = 89;
    pub const DUP_X1: u8 = 90;
    pub const IFEQ: u8 = 153;
    pub const GOTO: u8 = 167;
    pub const JSR: u8 = 168;
    pub const RET: u8 = 169;
    pub const ARETURN: u8 = 176;
    pub const RETURN: u8 = 177;
    pub const GETFIELD: u8 = 180;
    pub const PUTFIELD: u8 = 181;
    pub const INVOKEVIRTUAL: u8 = 182;
    pub const INVOKESPECIAL: u8 = 183;
    pub const NEW: u8 = 187;
    pub const ATHROW: u8 = 191;
    pub const WIDE: u8 = 196;
}
