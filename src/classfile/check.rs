//! Format checking (JVMS 4.8): pool references, names, descriptors, flags and known attributes.
//! The instructions are checked later, by `flow` and the verifier.

use rustc_hash::FxHashSet;

use super::attribute::{self, rows};
use super::names::{self, CLASS_INITIALIZER, CONSTRUCTOR, display};
use super::{Access, Attribute, ClassFile, Code, Constants, Field, Kind, Method, PoolEntry, descriptor};

type Check = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($fault:tt)+) => {
        if !$condition {
            return Err(format!($($fault)+));
        }
    };
}

const VISIBILITY: Access = Access::PUBLIC.union(Access::PRIVATE).union(Access::PROTECTED);

pub(super) fn class(class: &ClassFile) -> Check {
    let checker = Checker { class, constants: class.constants.view() };
    for (index, &entry) in class.constants.entries.iter().enumerate() {
        let index = index as u16;
        require!(checker.is_valid_entry(index, entry), "illegal constant {index}{}", checker.describe(index));
    }
    checker.header()?;
    // Field and method descriptors never agree, so one set serves both.
    let mut seen = FxHashSet::with_capacity_and_hasher(class.fields.len() + class.methods.len(), Default::default());
    let mut member = |kind, name, descriptor, check: Check| {
        let check = if seen.insert((name, descriptor)) { check } else { Err("duplicate name and type".into()) };
        check.map_err(|fault| format!("{fault} in {kind} {} {}", display(name), display(descriptor)))
    };
    class.fields.iter().try_for_each(|field| member("field", field.name, field.descriptor, checker.field(field)))?;
    for method in &class.methods {
        member("method", method.name, method.descriptor, checker.method(method))?;
    }
    if class.major < 49 {
        checker.identifiers()?;
    }
    for (index, bootstrap) in class.bootstrap_methods.iter().enumerate() {
        let is_handle = matches!(checker.constants.get(bootstrap.handle), PoolEntry::MethodHandle { .. });
        let loadable = bootstrap.arguments.iter().all(|&argument| checker.constants.loadable_type(argument).is_some());
        require!(is_handle && loadable, "illegal bootstrap method {index}");
    }
    attributes(&class.attributes, |attribute| checker.class_attribute(attribute))
}

/// `is_valid` answers `None` for an attribute that means nothing in this place. The others may not repeat.
fn attributes(attributes: &[Attribute], is_valid: impl Fn(Attribute) -> Option<bool>) -> Check {
    let mut seen = smallvec::SmallVec::<&[u8], 8>::new();
    for &attribute in attributes {
        let Some(valid) = is_valid(attribute) else { continue };
        require!(valid, "illegal {} attribute", display(attribute.name));
        if !matches!(attribute.name, b"LineNumberTable" | b"LocalVariableTable" | b"LocalVariableTypeTable") {
            require!(!seen.contains(&attribute.name), "more than one {} attribute", display(attribute.name));
            seen.push(attribute.name);
        }
    }
    Ok(())
}

/// Whether the bytes are a table of exactly the length that it states, with only valid rows.
fn is_table<const N: usize>(bytes: &[u8], is_valid: impl Fn([u16; N]) -> bool) -> bool {
    let count = bytes.get(..2).and_then(attribute::index);
    count.is_some_and(|count| bytes.len() == 2 + 2 * N * usize::from(count)) && rows(bytes).all(is_valid)
}

fn is_name_and_type((name, descriptor): (&[u8], &[u8])) -> bool {
    if descriptor.starts_with(b"(") {
        let has_right_result = name != CONSTRUCTOR || descriptor.ends_with(b")V");
        names::is_method_name(name) && names::is_method_descriptor(descriptor) && has_right_result
    } else {
        names::is_unqualified(name) && names::is_field_descriptor(descriptor)
    }
}

fn has_one_visibility(access: Access) -> bool {
    (access & VISIBILITY).bits().count_ones() <= 1
}

struct Checker<'a> {
    class: &'a ClassFile<'a>,
    constants: Constants<'a>,
}

impl Checker<'_> {
    fn is_valid_entry(&self, index: u16, entry: PoolEntry) -> bool {
        let since = |major| self.class.major >= major;
        let member = self.constants.member(index);
        // A member's name and type are checked as an entry of their own.
        let is_field = || member.is_some_and(|member| !member.descriptor.starts_with(b"("));
        let is_method =
            || member.is_some_and(|member| member.descriptor.starts_with(b"(") && member.name != CLASS_INITIALIZER);
        let has_bootstrap = |bootstrap| usize::from(bootstrap) < self.class.bootstrap_methods.len();
        match entry {
            PoolEntry::Unused | PoolEntry::Int(_) | PoolEntry::Float(_) | PoolEntry::Long(_) | PoolEntry::Double(_) => {
                true
            }
            PoolEntry::Utf8(text) => names::is_modified_utf8(text),
            PoolEntry::Class(name) => self.is(name, names::is_class_or_array_name),
            PoolEntry::String(text) => self.is_utf8(text),
            PoolEntry::Field { class, .. } => self.is_class(class) && is_field(),
            PoolEntry::Method { class, .. } | PoolEntry::InterfaceMethod { class, .. } => {
                self.is_class(class) && is_method()
            }
            PoolEntry::NameAndType { .. } => self.constants.name_and_type(index).is_some_and(is_name_and_type),
            PoolEntry::MethodHandle { kind, member } => since(51) && self.is_handle(kind, member),
            PoolEntry::MethodType(descriptor) => since(51) && self.is(descriptor, names::is_method_descriptor),
            PoolEntry::Dynamic { bootstrap, .. } => since(55) && has_bootstrap(bootstrap) && is_field(),
            PoolEntry::InvokeDynamic { bootstrap, .. } => since(51) && has_bootstrap(bootstrap) && is_method(),
            PoolEntry::Module(name) | PoolEntry::Package(name) => self.has(Access::MODULE) && self.is_utf8(name),
        }
    }

    /// The kinds are those of JVMS table 5.4.3.5-A.
    fn is_handle(&self, kind: u8, member: u16) -> bool {
        let is_constructor = self.constants.member(member).is_some_and(|member| member.name == CONSTRUCTOR);
        match (kind, self.constants.get(member)) {
            (1..=4, PoolEntry::Field { .. }) => true,
            (5..=7, PoolEntry::Method { .. }) | (9, PoolEntry::InterfaceMethod { .. }) => !is_constructor,
            (6..=7, PoolEntry::InterfaceMethod { .. }) => self.class.major >= 52 && !is_constructor,
            (8, PoolEntry::Method { .. }) => is_constructor,
            _ => false,
        }
    }

    fn describe(&self, index: u16) -> String {
        match (self.constants.class_name(index), self.constants.member(index)) {
            (Some(name), _) => format!(" (class {})", display(name)),
            (_, Some(member)) => format!(" ({} {})", display(member.name), display(member.descriptor)),
            _ => String::new(),
        }
    }

    fn header(&self) -> Check {
        let ClassFile { access, name, super_name, ref interfaces, .. } = *self.class;
        let legal_flags = if self.has(Access::MODULE) { access == Access::MODULE } else { self.suits_a_class(access) };
        require!(legal_flags, "illegal class modifiers {access:#x}");
        for &name in interfaces.iter().chain(&super_name).chain([&name]) {
            require!(names::dimensions(name) == 0, "the array type {} is used as a class", display(name));
        }
        require!(super_name.is_some() || name == names::OBJECT || self.has(Access::MODULE), "no superclass");
        require!(!self.has(Access::INTERFACE) || super_name == Some(names::OBJECT), "an interface has a superclass");
        require!(interfaces.iter().collect::<FxHashSet<_>>().len() == interfaces.len(), "duplicate interface");
        Ok(())
    }

    /// The flags are those of this class, or of one in its `InnerClasses`.
    fn suits_a_class(&self, access: Access) -> bool {
        let (major, is_interface) = (self.class.major, access.contains(Access::INTERFACE));
        let is_abstract = access.contains(Access::ABSTRACT) || is_interface && major < 50;
        let unsuitable = if is_interface { Access::SUPER | Access::ENUM } else { Access::ANNOTATION };
        (if is_abstract { !access.contains(Access::FINAL) } else { !is_interface })
            && (major < 49 || !access.intersects(unsuitable))
            && (major < 53 || !access.contains(Access::MODULE))
    }

    /// Old class files may have only the names that Java source can.
    fn identifiers(&self) -> Check {
        let indices = || (0..self.class.constants.entries.len()).map(|index| index as u16);
        let fields = self.class.fields.iter().map(|field| (field.name, field.descriptor));
        let methods = self.class.methods.iter().map(|method| (method.name, method.descriptor));
        let named = indices().filter_map(|index| self.constants.name_and_type(index));
        let members = fields.chain(methods).chain(named).flat_map(|(name, descriptor)| match descriptor {
            [b'(', ..] => {
                let name = Some(name).filter(|name| !matches!(*name, CONSTRUCTOR | CLASS_INITIALIZER));
                descriptor::parameters(descriptor).chain([descriptor::result(descriptor)]).chain(name).collect()
            }
            _ => vec![name, descriptor],
        });
        let mut texts = members.chain(indices().filter_map(|index| self.constants.class_name(index)));
        let illegal = texts.find(|text| !names::has_only_identifiers(text));
        illegal.map_or(Ok(()), |text| {
            Err(format!("illegal name {} for a class file older than version 49", display(text)))
        })
    }

    fn field(&self, field: &Field) -> Check {
        require!(names::is_unqualified(field.name), "illegal name");
        require!(names::is_field_descriptor(field.descriptor), "illegal descriptor");
        let access = field.access;
        let legal_flags = if self.has(Access::INTERFACE) {
            access - Access::SYNTHETIC == Access::PUBLIC | Access::STATIC | Access::FINAL
        } else {
            has_one_visibility(access) && !access.contains(Access::FINAL | Access::VOLATILE)
        };
        require!(legal_flags, "illegal modifiers {access:#x}");
        let fits = |index| match (self.constants.get(index), Kind::of(field.descriptor).on_stack()) {
            (PoolEntry::Int(_), Kind::Int) | (PoolEntry::Long(_), Kind::Long) => true,
            (PoolEntry::Float(_), Kind::Float) | (PoolEntry::Double(_), Kind::Double) => true,
            (PoolEntry::String(_), _) => field.descriptor == b"Ljava/lang/String;",
            _ => false,
        };
        attributes(&field.attributes, |attribute| match attribute.name {
            b"ConstantValue" => field.constant_value.map(fits),
            _ => self.shared_attribute(attribute),
        })
    }

    fn method(&self, method: &Method) -> Check {
        let Method { access, name, descriptor, .. } = *method;
        require!(names::is_method_name(name), "illegal name");
        require!(names::is_method_descriptor(descriptor), "illegal descriptor");
        let is_special = name == CONSTRUCTOR || name == CLASS_INITIALIZER;
        require!(!is_special || descriptor::result(descriptor) == b"V", "illegal descriptor");
        require!(name != CLASS_INITIALIZER || self.class.major < 51 || descriptor == b"()V", "illegal descriptor");
        require!(self.has_legal_flags(method), "illegal modifiers {access:#x}");
        let slots = descriptor::parameter_slots(descriptor) + usize::from(!access.contains(Access::STATIC));
        require!(slots <= names::MAX_PARAMETER_SLOTS, "too many parameters");
        let needs_code = !access.intersects(Access::NATIVE | Access::ABSTRACT);
        require!(method.code.is_some() == needs_code, "{} Code attribute", if needs_code { "no" } else { "a" });
        if let Some(code) = &method.code {
            require!(slots <= code.max_locals.into(), "the parameters do not fit in the local variables");
            self.code(code)?;
        }
        attributes(&method.attributes, |attribute @ Attribute { name, bytes }| match name {
            // The parser has taken out the first.
            b"Code" => Some(false),
            b"Exceptions" => Some(is_table(bytes, |[class]| self.is_class(class))),
            // Reflection reports a bad name here, as MalformedParametersException.
            b"MethodParameters" => Some(bytes.first().is_some_and(|&count| bytes.len() == 1 + 4 * usize::from(count))),
            _ => self.shared_attribute(attribute),
        })
    }

    fn has_legal_flags(&self, method: &Method) -> bool {
        let (access, major) = (method.access, self.class.major);
        if method.name == CLASS_INITIALIZER {
            return access.contains(Access::STATIC);
        }
        if method.name == CONSTRUCTOR {
            let mut allowed = VISIBILITY | Access::VARARGS | Access::STRICT | Access::SYNTHETIC;
            // The flag had no meaning yet.
            allowed.set(Access::BRIDGE, major < 49);
            return !self.has(Access::INTERFACE) && has_one_visibility(access) && allowed.contains(access);
        }
        let mut needs_body = Access::PRIVATE | Access::STATIC | Access::FINAL | Access::NATIVE;
        needs_body.set(Access::SYNCHRONIZED, major >= 49);
        needs_body.set(Access::STRICT, (49..61).contains(&major));
        let fits_interface = || match major {
            ..52 => access.contains(Access::PUBLIC | Access::ABSTRACT),
            _ => {
                access.intersects(Access::PUBLIC | Access::PRIVATE)
                    && !access.intersects(Access::FINAL | Access::SYNCHRONIZED | Access::NATIVE)
            }
        };
        has_one_visibility(access)
            && !(access.contains(Access::ABSTRACT) && access.intersects(needs_body))
            && (!self.has(Access::INTERFACE) || fits_interface())
    }

    fn code(&self, code: &Code) -> Check {
        let length = u16::try_from(code.bytes.len()).unwrap_or(0);
        require!(length > 0, "illegal code length {}", code.bytes.len());
        for row in &code.handlers {
            require!(row.start < row.end && row.end <= length && row.handler < length, "illegal exception table range");
            require!(row.catch_type == 0 || self.is_class(row.catch_type), "illegal catch type");
        }
        let are_variables = |bytes: &[u8], is_type: fn(&[u8]) -> bool| {
            is_table(bytes, |[start, extent, name, descriptor, slot]| {
                let in_range = start < length && extent <= length - start && slot < code.max_locals;
                in_range && self.is(name, names::is_unqualified) && self.is(descriptor, is_type)
            })
        };
        attributes(&code.attributes, |Attribute { name, bytes }| match name {
            b"StackMapTable" if self.class.major >= 50 => Some(true),
            b"LineNumberTable" => Some(is_table(bytes, |[start, _]| start < length)),
            b"LocalVariableTable" => Some(are_variables(bytes, names::is_field_descriptor)),
            b"LocalVariableTypeTable" if self.class.major >= 49 => Some(are_variables(bytes, |_signature| true)),
            _ => None,
        })
    }

    fn class_attribute(&self, attribute: Attribute) -> Option<bool> {
        let bytes = attribute.bytes;
        Some(match attribute.name {
            // The parser has taken out the first.
            b"BootstrapMethods" => false,
            b"SourceFile" => attribute::index(bytes).is_some_and(|name| self.is_utf8(name)),
            b"NestHost" => attribute::index(bytes).is_some_and(|host| self.is_class(host)),
            b"NestMembers" if attribute::find(&self.class.attributes, "NestHost").is_some() => false,
            b"PermittedSubclasses" if self.has(Access::FINAL) => false,
            b"NestMembers" | b"PermittedSubclasses" => is_table(bytes, |[class]| self.is_class(class)),
            b"InnerClasses" => self.are_inner_classes(bytes),
            b"EnclosingMethod" => attribute::enclosing_method(bytes).is_some_and(|(class, method)| {
                self.is_class(class) && (method == 0 || self.constants.name_and_type(method).is_some())
            }),
            b"Record" => attribute::record_components(bytes)
                .is_some_and(|components| components.iter().all(|component| self.is_component(component))),
            _ => return self.shared_attribute(attribute),
        })
    }

    fn are_inner_classes(&self, bytes: &[u8]) -> bool {
        let is_outer = |index| self.constants.class_name(index).is_some_and(|name| names::dimensions(name) == 0);
        is_table(bytes, |[inner, outer, name, flags]| {
            self.is_class(inner)
                && (outer == 0 || outer != inner && is_outer(outer))
                && (name == 0 || self.is_utf8(name))
                && self.suits_a_class(Access::from_bits_retain(flags))
        })
    }

    fn is_component(&self, component: &attribute::RecordComponent) -> bool {
        let is_valid = |&(name, bytes): &(u16, &[u8])| {
            self.constants
                .utf8(name)
                .is_some_and(|name| self.shared_attribute(Attribute { name, bytes }) != Some(false))
        };
        self.is(component.name, names::is_unqualified)
            && self.is(component.descriptor, names::is_field_descriptor)
            && component.attributes.iter().all(is_valid)
    }

    /// Annotations are exempt from format checking: reflection reports their faults.
    fn shared_attribute(&self, attribute: Attribute) -> Option<bool> {
        (attribute.name == b"Signature")
            .then(|| attribute::index(attribute.bytes).is_some_and(|text| self.is_utf8(text)))
    }

    fn has(&self, flags: Access) -> bool {
        self.class.access.contains(flags)
    }

    fn is(&self, index: u16, is_valid: fn(&[u8]) -> bool) -> bool {
        self.constants.utf8(index).is_some_and(is_valid)
    }

    fn is_utf8(&self, index: u16) -> bool {
        self.constants.utf8(index).is_some()
    }

    fn is_class(&self, index: u16) -> bool {
        self.constants.class_name(index).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse;
    use super::super::testing::jdk_class;
    use super::*;

    #[track_caller]
    fn check(damage: fn(&mut ClassFile), expected: &str) {
        let mut damaged = parse(jdk_class("java/lang/Integer")).unwrap();
        damage(&mut damaged);
        let fault = class(&damaged).unwrap_err();
        assert!(fault.contains(expected), "{fault}");
    }

    #[test]
    fn rejects_bad_constants() {
        let unused_with_bad_type = |class: &mut ClassFile| {
            let name = class.constants.entries.len() as u16;
            class.constants.entries.extend([PoolEntry::Utf8(b"x"), PoolEntry::NameAndType { name, descriptor: name }]);
        };
        check(unused_with_bad_type, "illegal constant");
        check(|class| class.constants.entries.push(PoolEntry::String(class.this_class)), "illegal constant");
        check(|class| class.constants.entries.push(PoolEntry::Utf8(b"\xff")), "illegal constant");
        check(|class| class.constants.entries.push(PoolEntry::MethodHandle { kind: 6, member: 0 }), "illegal constant");
    }

    #[test]
    fn rejects_bad_headers() {
        check(|class| class.access |= Access::ABSTRACT, "illegal class modifiers");
        check(|class| class.access |= Access::MODULE, "illegal class modifiers");
        check(|class| class.super_name = None, "no superclass");
        check(|class| class.interfaces.push(class.interfaces[0]), "duplicate interface");
        const NO_HOST: Attribute = Attribute { name: b"NestHost", bytes: &[0, 0] };
        check(|class| class.attributes = vec![NO_HOST], "illegal NestHost");
        check(|class| class.attributes.push(NO_HOST), "illegal NestMembers");
        check(|class| class.attributes.extend(class.attributes.clone()), "more than one");
    }

    #[test]
    fn rejects_bad_inner_classes() {
        let abstract_and_final = |class: &mut ClassFile| {
            let row = [1, class.this_class, 0, 0, (Access::ABSTRACT | Access::FINAL).bits()];
            let bytes = Vec::from_iter(row.into_iter().flat_map(u16::to_be_bytes)).leak();
            class.attributes = vec![Attribute { name: b"InnerClasses", bytes }];
        };
        check(abstract_and_final, "illegal InnerClasses");
    }

    #[test]
    fn a_constructor_is_no_bridge_once_there_are_bridges() {
        let mut object = parse(jdk_class("java/lang/Object")).unwrap();
        object.methods.iter_mut().find(|method| method.name == CONSTRUCTOR).unwrap().access |= Access::BRIDGE;
        let is_legal = |major| {
            let class = &ClassFile { major, ..object.clone() };
            let checker = Checker { class, constants: class.constants.view() };
            class.methods.iter().all(|method| checker.has_legal_flags(method))
        };
        assert_eq!([48, 49].map(is_legal), [true, false]);
    }

    #[test]
    fn rejects_bad_members() {
        check(|class| class.fields[0].descriptor = b"J", "illegal ConstantValue attribute in field MIN_VALUE J");
        check(|class| class.fields[0].access |= Access::PRIVATE, "illegal modifiers");
        check(|class| class.methods.push(class.methods[0].clone()), "duplicate name and type");
        check(|class| class.methods[0].descriptor = b"(", "illegal descriptor");
        check(|class| class.methods[0].code = None, "no Code attribute");
        check(|class| class.methods[0].code.as_mut().unwrap().max_locals = 0, "do not fit");
        check(|class| class.methods[0].code.as_mut().unwrap().bytes = &[], "illegal code length");
    }
}
