//! Fields, and where they lie in an object.

use super::arena::{self, Arena, Link};
use super::release::MemberPath;
use super::{Class, ClassRef, Hints, Slot, release, unloading};
use crate::classfile::{self, Access, Attribute, ClassFile, Kind, attribute};
use crate::heap::{HEADER_SIZE, Layout, Ref, Shape, Strength, WORD};

pub struct Field {
    pub(super) holder: Link<Class>,
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
    pub attributes: &'static [Attribute<'static>],
    /// The offset in an instance, or the address of a static field.
    pub offset: u32,
    pub constant_value: Option<u16>,
    pub access: Access,
    pub hints: Hints,
    pub kind: Kind,
}

impl Field {
    pub fn holder(&self) -> ClassRef {
        self.holder.get().expect("a field gets its holder when its class is defined")
    }

    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    /// Whether nothing, not even reflection, may change the field once it is initialized.
    pub fn is_trusted_final(&self) -> bool {
        let holder = self.holder();
        self.access.contains(Access::FINAL)
            && (self.is_static() || holder.is_hidden || holder.attribute("Record").is_some())
    }

    pub fn attribute(&self, name: &str) -> Option<&'static [u8]> {
        attribute::find(self.attributes, name)
    }

    /// `object` is null for a static field.
    pub fn load(&self, object: Ref) -> Slot {
        Slot::load(object, self.offset as usize, self.kind)
    }

    /// `object` is null for a static field.
    pub fn store(&self, object: Ref, value: Slot) {
        value.truncated(self.kind).store(object, self.offset as usize, self.kind);
    }
}

/// The fields that the VM adds to JDK classes, by class. Reflection must hide them: they have [`Hints::HIDDEN`].
const INJECTED: &[(&str, &str, &str)] = &[
    ("java/lang/Class", "vmClass", "I"),
    ("java/lang/Class", "vmModifiers", "C"),
    ("java/lang/Class", "vmProtectionDomain", "Ljava/lang/Object;"),
    ("java/lang/Class", "vmSigners", "Ljava/lang/Object;"),
    ("java/lang/ClassLoader", "vmLoader", "I"),
    ("java/lang/Module", "vmVersion", "Ljava/lang/String;"),
    ("java/lang/StackFrameInfo", "vmMethod", "I"),
    ("java/lang/Thread", "vmScopedValues", "[Ljava/lang/Object;"),
    ("java/lang/invoke/MemberName", "vmTarget", "I"),
];

pub(super) struct InstanceLayout {
    pub fields: &'static [Field],
    pub shape: Shape,
    pub end: u32,
}

/// Gives each field its place: the widest first, and narrow ones in the gap that the superclass leaves.
pub(super) fn lay_out(
    arena: Arena,
    file: &ClassFile<'static>,
    superclass: Option<ClassRef>,
    is_trusted: bool,
) -> InstanceLayout {
    let mut fields: Vec<Field> = file.fields.iter().map(|field| declared(arena, file, field, is_trusted)).collect();
    let own = INJECTED.iter().filter(|(class, ..)| is_trusted && class.as_bytes() == file.name);
    let own = own.filter(|&&(class, name, _)| release().moved(MemberPath { class, name, descriptor: "" }).is_none());
    fields.extend(own.map(|(_, name, descriptor)| injected(name, descriptor)));

    let mut waiting: Vec<&mut Field> = fields.iter_mut().filter(|field| !field.is_static()).collect();
    waiting.sort_by_key(|field| (std::cmp::Reverse(field.kind.size_shift()), field.kind != Kind::Reference));
    let mut waiting = std::collections::VecDeque::from(waiting);
    let mut end = superclass.map_or(HEADER_SIZE as u32, |superclass| superclass.fields_end);
    let mut references = superclass.map_or(Vec::new(), |superclass| superclass.shape.references.to_vec());
    while !waiting.is_empty() {
        let aligned = waiting.iter().position(|field| end.trailing_zeros() >= field.kind.size_shift());
        let Some(field) = aligned.and_then(|index| waiting.remove(index)) else {
            end += 1;
            continue;
        };
        field.offset = end;
        end += 1 << field.kind.size_shift();
        let is_referent = is_trusted && file.name == b"java/lang/ref/Reference" && field.name == b"referent";
        if field.kind == Kind::Reference && !is_referent {
            references.push(field.offset);
        }
    }

    let inherited = superclass.map_or(Layout::Instance, |superclass| superclass.shape.layout);
    let layout = strength(file.name).filter(|_| is_trusted).map_or(inherited, Layout::Weak);
    let keeps_classes = arena != Arena::PERMANENT
        || unloading::refers_to_metadata(if is_trusted { file.name } else { b"" }, superclass);
    let (words, references) = (end.div_ceil(WORD as u32), arena.copy(&references));
    let shape = Shape { layout, element_shift: 0, keeps_classes, words, references };
    InstanceLayout { fields: arena.collect(fields), shape, end }
}

fn strength(class: &[u8]) -> Option<Strength> {
    Some(match class.strip_prefix(b"java/lang/ref/")? {
        b"SoftReference" => Strength::Soft,
        b"WeakReference" => Strength::Weak,
        b"FinalReference" => Strength::Final,
        b"PhantomReference" => Strength::Phantom,
        _ => return None,
    })
}

fn declared(arena: Arena, file: &ClassFile<'static>, field: &classfile::Field<'static>, is_trusted: bool) -> Field {
    let kind = Kind::of(field.descriptor);
    let offset = match kind {
        _ if !field.access.contains(Access::STATIC) => 0,
        Kind::Reference => arena.root(Ref::NULL).address(),
        _ => arena::address(arena.keep(0u64)),
    };
    Field {
        holder: Link::default(),
        name: field.name,
        descriptor: field.descriptor,
        attributes: arena.copy(&field.attributes),
        offset,
        constant_value: field.constant_value,
        access: field.access,
        hints: if is_trusted { Hints::annotated(&field.attributes, file.constants.view()) } else { Hints::empty() },
        kind,
    }
}

fn injected(name: &str, descriptor: &str) -> Field {
    Field {
        holder: Link::default(),
        name: arena::copy(name.as_bytes()),
        descriptor: arena::copy(descriptor.as_bytes()),
        attributes: arena::empty(),
        offset: 0,
        constant_value: None,
        access: Access::PRIVATE | Access::SYNTHETIC,
        hints: Hints::HIDDEN | Hints::STABLE,
        kind: Kind::of(descriptor.as_bytes()),
    }
}
