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

/// Seeded copies of small classes, each with a few bytes changed.
pub fn corrupted_classes(count: usize) -> impl Iterator<Item = Vec<u8>> {
    let originals: Vec<_> = java_base().values().filter(|bytes| bytes.len() < 4000).collect();
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |_| {
        let mut bytes = originals[random.usize(..originals.len())].clone();
        for _ in 0..random.usize(1..4) {
            let position = random.usize(..bytes.len());
            bytes[position] = if random.bool() { random.u8(..) } else { bytes[position] ^ 1 };
        }
        bytes
    })
}
