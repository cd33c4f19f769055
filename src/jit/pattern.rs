//! Method patterns, as HotSpot's `CompileCommand` spells them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use cesu8::to_java_cesu8 as encode;

use crate::runtime::{ClassRef, MethodRef, known};

/// `java.lang.String::indexOf`, `java/lang/String.indexOf` or `java/lang/String,indexOf`, then
/// optionally the start of a descriptor. `*` stands for any text in a name, and so does a name left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodPattern {
    /// With slashes.
    class: String,
    method: String,
    descriptor: String,
}

impl MethodPattern {
    /// Takes the names as the class file has them, such as `java/lang/String`, `indexOf` and `(I)I`.
    pub fn matches(&self, class: &[u8], method: &[u8], descriptor: &[u8]) -> bool {
        self.matches_method(method) && self.matches_class(class) && descriptor.starts_with(&encode(&self.descriptor))
    }

    pub fn matches_class(&self, name: &[u8]) -> bool {
        matches_wildcards(&encode(&self.class), name)
    }

    pub fn matches_method(&self, name: &[u8]) -> bool {
        matches_wildcards(&encode(&self.method), name)
    }

    /// The class's name, unless it has a wildcard.
    pub fn exact_class(&self) -> Option<Cow<'_, [u8]>> {
        (!self.class.contains('*')).then(|| encode(&self.class))
    }

    /// As in `java.lang.String::indexOf`.
    pub fn in_java_spelling(&self) -> String {
        format!("{}::{}{}", self.class.replace('/', "."), self.method, self.descriptor)
    }

    pub fn selects(&self, method: MethodRef) -> bool {
        self.matches(method.holder().name, method.name, method.descriptor)
    }

    /// The methods that it selects, among those of the classes that are loaded.
    pub fn loaded_methods(&self) -> Vec<MethodRef> {
        loaded_classes().iter().flat_map(|class| class.methods).filter(|method| self.selects(method)).collect()
    }
}

/// Each class is found through its superclass, which for an interface is `Object`.
pub(super) fn loaded_classes() -> Vec<ClassRef> {
    let mut classes = Vec::from_iter(known::OBJECT.loaded());
    let mut next = 0;
    while let Some(&class) = classes.get(next) {
        classes.extend(class.subtypes.iter().filter(|subtype| subtype.superclass == Some(class)));
        next += 1;
    }
    classes
}

pub fn matches_wildcards(pattern: &[u8], name: &[u8]) -> bool {
    let mut pieces = pattern.split(|&byte| byte == b'*');
    let Some(rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let after_inner_pieces =
        pieces.try_fold(rest, |rest, piece| (0..=rest.len()).find_map(|start| rest[start..].strip_prefix(piece)));
    after_inner_pieces.is_some_and(|rest| rest.ends_with(last))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternError(String);

impl fmt::Display for PatternError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "'{}' is not a method pattern", self.0)
    }
}

impl std::error::Error for PatternError {}

impl FromStr for MethodPattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        let (names, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
        let names = names.trim_matches([' ', ',']);
        let (class, method) = (names.split_once("::"))
            .or_else(|| names.split_once([',', ' ']))
            .or_else(|| names.rsplit_once('.'))
            .unwrap_or((names, ""));
        let separators = [':', ',', ' ', ';', '['];
        if names.is_empty() || class.contains(separators) || method.contains(separators) || method.contains(['.', '/'])
        {
            return Err(PatternError(text.into()));
        }
        let or_any = |name: &str| if name.is_empty() { "*".into() } else { name.replace('.', "/") };
        Ok(MethodPattern { class: or_any(class), method: or_any(method), descriptor: descriptor.replace('.', "/") })
    }
}

impl fmt::Display for MethodPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}{}", self.class, self.method, self.descriptor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str) -> bool {
        pattern.parse::<MethodPattern>().unwrap().matches(b"java/lang/String", b"indexOf", b"(Ljava/lang/String;)I")
    }

    #[test]
    fn every_spelling_matches() {
        let exact = ["java.lang.String::indexOf", "java/lang/String.indexOf", "java/lang/String,indexOf"];
        let partial = ["java.lang.String indexOf", "java/lang/String", "::indexOf", ".indexOf"];
        let wild = ["*", "*::*", "*.index*", "*String::*Of", "java.*.S*g::*dex*", "java/**::indexOf*"];
        let typed = ["*::indexOf(Ljava/lang/String;)I", "*::indexOf(Ljava.lang.String;)", "*,indexOf,(L"];
        for pattern in [&exact[..], &partial, &wild, &typed].concat() {
            assert!(matches(pattern), "{pattern}");
        }
    }

    #[test]
    fn a_name_matches_only_as_a_whole() {
        for pattern in ["String::indexOf", "*::index", "*::indexOf*Of", "*::*Of*dex*", "*::indexOf(I)I", "java.lang::*"]
        {
            assert!(!matches(pattern), "{pattern}");
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for pattern in ["", "(I)V", "Demo:run", "Demo::a::b", "Demo::a.b", "Demo,a,b"] {
            assert!(pattern.parse::<MethodPattern>().is_err(), "{pattern}");
        }
    }
}
