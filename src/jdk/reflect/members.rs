//! `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent` objects, and what a class says of itself in
//! annotations. A member's `slot` is its index in its class.

use super::mirrors;
use crate::classfile::{Access, Attribute, Kind, attribute, descriptor, names};
use crate::heap::Ref;
use crate::jdk::natives::binding::{NonNull, Table};
use crate::runtime::exceptions::*;
use crate::runtime::known::{KnownClass, KnownField, KnownMethod};
use crate::runtime::{Class, ClassRef, Field, Handle, Hints, MethodKind, MethodRef, Slot, Thread};
use crate::runtime::{arrays, mirror, resolve, strings};

pub static NATIVES: Table = crate::natives! {
    "java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => declared_executables::<false>,
        "getDeclaredConstructors0" => declared_executables::<true>,
        "getRecordComponents0" => record_components,
        "getRawAnnotations" => |thread: &Thread, class: ClassRef| bytes(thread, class.attribute(ANNOTATIONS)),
        "getRawTypeAnnotations" => |thread: &Thread, class: ClassRef| bytes(thread, class.attribute(TYPE_ANNOTATIONS)),
    }
    "java/lang/reflect/Executable" {
        "getParameters0" => parameters,
        "getTypeAnnotationBytes0" => |thread: &Thread, this: Ref| {
            bytes(thread, method_of(this).attribute(TYPE_ANNOTATIONS))
        },
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => |thread: &Thread, this: Ref| {
            bytes(thread, field_of(this).attribute(TYPE_ANNOTATIONS))
        },
    }
};

const ANNOTATIONS: &str = "RuntimeVisibleAnnotations";
const TYPE_ANNOTATIONS: &str = "RuntimeVisibleTypeAnnotations";

crate::known_classes! {
    pub FIELD = "java/lang/reflect/Field";
    METHOD = "java/lang/reflect/Method";
    CONSTRUCTOR = "java/lang/reflect/Constructor";
    PARAMETER = "java/lang/reflect/Parameter";
    RECORD_COMPONENT = "java/lang/reflect/RecordComponent";
}

static NEW_PARAMETER: KnownMethod =
    KnownMethod::new(&PARAMETER, "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V");

/// The fields by which a reflection object names its member.
struct Identity {
    class: KnownField<Ref>,
    slot: KnownField<u32>,
}

static FIELD_IDENTITY: Identity = Identity::new(&FIELD);
static METHOD_IDENTITY: Identity = Identity::new(&METHOD);
static CONSTRUCTOR_IDENTITY: Identity = Identity::new(&CONSTRUCTOR);
static METHOD_PARAMETERS: KnownField<Ref> = KnownField::new(&METHOD, "parameterTypes");
static CONSTRUCTOR_PARAMETERS: KnownField<Ref> = KnownField::new(&CONSTRUCTOR, "parameterTypes");

impl Identity {
    const fn new(class: &'static KnownClass) -> Identity {
        Identity { class: KnownField::new(class, "clazz"), slot: KnownField::new(class, "slot") }
    }

    fn of(&self, reflected: Ref) -> (ClassRef, usize) {
        (mirror::class_of(self.class.get(reflected)), self.slot.get(reflected) as usize)
    }
}

/// The field of a `java.lang.reflect.Field`.
pub fn field_of(reflected: Ref) -> &'static Field {
    let (class, slot) = FIELD_IDENTITY.of(reflected);
    &class.fields[slot]
}

/// The method of a `Method` or a `Constructor`.
pub fn method_of(reflected: Ref) -> MethodRef {
    let (class, slot) =
        if METHOD.is_instance(reflected) { &METHOD_IDENTITY } else { &CONSTRUCTOR_IDENTITY }.of(reflected);
    &class.methods[slot]
}

pub(super) fn parameter_types(reflected: Ref) -> Vec<ClassRef> {
    let types = if METHOD.is_instance(reflected) { &METHOD_PARAMETERS } else { &CONSTRUCTOR_PARAMETERS }.get(reflected);
    (0..types.length()).map(|index| mirror::class_of(types.element(index))).collect()
}

/// A reflection object whose fields are being filled in.
struct Reflected<'t>(Handle<'t>);

impl<'t> Reflected<'t> {
    /// Sets the fields that all kinds have.
    fn new(thread: &'t Thread, kind: &KnownClass, holder: ClassRef, attributes: &[Attribute]) -> Result<Self> {
        let reflected = Reflected(thread.handle(thread.new_instance(kind.initialized(thread)?)?));
        let signature = attribute::find(attributes, "Signature").and_then(attribute::index);
        reflected.set("clazz", holder);
        reflected.set("signature", signature.map(|index| symbol(thread, holder, index)));
        reflected.set("annotations", bytes(thread, attribute::find(attributes, ANNOTATIONS))?);
        Ok(reflected)
    }

    fn set(&self, name: &str, value: impl Into<Slot>) {
        let (object, class) = (self.0.get(), Class::of(self.0.get()));
        let field = class.declared_field(name.as_bytes());
        field
            .unwrap_or_else(|| fatal(format_args!("this JDK has no field {class}.{name}")))
            .store(object, value.into());
    }
}

/// The interned text of a pool entry, or null for index 0.
fn symbol(thread: &Thread, class: ClassRef, index: u16) -> Ref {
    class.constants.utf8(index).map_or(Ref::NULL, |text| strings::literal(thread, text))
}

fn bytes(thread: &Thread, attribute: Option<&[u8]>) -> Result<Ref> {
    attribute.map_or(Ok(Ref::NULL), |bytes| arrays::from_slice(thread, Kind::Byte, bytes))
}

fn slot_of<T>(members: &[T], member: &T) -> u32 {
    members.element_offset(member).expect("a member lies in its holder") as u32
}

/// A new `java.lang.reflect.Field`.
pub fn reflect_field(thread: &Thread, field: &'static Field) -> Result<Ref> {
    let holder = field.holder();
    let reflected = Reflected::new(thread, &FIELD, holder, field.attributes)?;
    reflected.set("slot", slot_of(holder.fields, field));
    reflected.set("name", strings::literal(thread, field.name));
    reflected.set("type", holder.loader.load_type(thread, field.descriptor)?);
    reflected.set("modifiers", field.access.bits());
    reflected.set("trustedFinal", field.is_trusted_final());
    Ok(reflected.0.get())
}

/// A new `Method` or `Constructor`.
pub fn reflect_method(thread: &Thread, method: MethodRef) -> Result<Ref> {
    let holder = method.holder();
    let kind = if method.is_constructor() { &CONSTRUCTOR } else { &METHOD };
    let load = |descriptor| holder.loader.load_type(thread, descriptor);
    let parameters: Vec<ClassRef> = descriptor::parameters(method.descriptor).map(load).collect::<Result<_>>()?;
    let thrown = method.attribute("Exceptions").into_iter().flat_map(attribute::indices);
    let thrown: Vec<ClassRef> = thrown.map(|index| resolve::class(thread, holder, index)).collect::<Result<_>>()?;

    let reflected = Reflected::new(thread, kind, holder, method.attributes)?;
    // A method that stands for a conflict of defaults is reflected as the one of them that it was named after.
    let declared =
        if method.kind == MethodKind::Conflict { holder.declared_method(method.name, method.descriptor) } else { None };
    reflected.set("slot", slot_of(holder.methods, declared.unwrap_or(method)));
    reflected.set("modifiers", method.access.bits());
    reflected.set("parameterTypes", mirrors(thread, &parameters)?);
    reflected.set("exceptionTypes", mirrors(thread, &thrown)?);
    reflected.set("parameterAnnotations", bytes(thread, method.attribute("RuntimeVisibleParameterAnnotations"))?);
    if !method.is_constructor() {
        reflected.set("name", strings::literal(thread, method.name));
        reflected.set("returnType", load(descriptor::result(method.descriptor))?);
        reflected.set("annotationDefault", bytes(thread, method.attribute("AnnotationDefault"))?);
    }
    Ok(reflected.0.get())
}

fn declared_fields(thread: &Thread, class: ClassRef, public_only: bool) -> Result<Ref> {
    class.link(thread)?;
    let is_wanted = |field: &&Field| {
        !field.hints.contains(Hints::HIDDEN) && (!public_only || field.access.contains(Access::PUBLIC))
    };
    let fields: Vec<&Field> = class.fields.iter().filter(is_wanted).collect();
    arrays::collect(thread, FIELD.load(thread)?, fields, |field| reflect_field(thread, field))
}

fn declared_executables<const CONSTRUCTORS: bool>(thread: &Thread, class: ClassRef, public_only: bool) -> Result<Ref> {
    class.link(thread)?;
    let methods = class
        .methods
        .iter()
        .filter(|method| method.is_constructor() == CONSTRUCTORS && method.name != names::CLASS_INITIALIZER);
    let methods: Vec<MethodRef> =
        methods.filter(|method| !public_only || method.access.contains(Access::PUBLIC)).collect();
    let element = if CONSTRUCTORS { &CONSTRUCTOR } else { &METHOD };
    arrays::collect(thread, element.load(thread)?, methods, |method| reflect_method(thread, method))
}

fn record_components(thread: &Thread, class: ClassRef) -> Result<Ref> {
    let Some(components) = class.attribute("Record").and_then(attribute::record_components) else {
        return Ok(Ref::NULL);
    };
    let utf8 = |index| class.constants.utf8(index).unwrap_or_default();
    arrays::collect(thread, RECORD_COMPONENT.load(thread)?, components, |component| {
        let (name, descriptor) = (utf8(component.name), utf8(component.descriptor));
        let attributes: Vec<Attribute> =
            component.attributes.iter().map(|&(name, bytes)| Attribute { name: utf8(name), bytes }).collect();
        let accessor = class.declared_method(name, &[b"()", descriptor].concat());
        let reflected = Reflected::new(thread, &RECORD_COMPONENT, class, &attributes)?;
        reflected.set("name", strings::literal(thread, name));
        reflected.set("type", class.loader.load_type(thread, descriptor)?);
        reflected.set("accessor", accessor.map(|accessor| reflect_method(thread, accessor)).transpose()?);
        reflected.set("typeAnnotations", bytes(thread, attribute::find(&attributes, TYPE_ANNOTATIONS))?);
        Ok(reflected.0.get())
    })
}

fn parameters(thread: &Thread, NonNull(executable): NonNull) -> Result<Ref> {
    let method = method_of(executable);
    let Some(table) = method.attribute("MethodParameters") else { return Ok(Ref::NULL) };
    let (holder, executable) = (method.holder(), thread.handle(executable));
    let rows: Vec<(u16, u16)> = attribute::method_parameters(table).collect();
    arrays::collect(thread, PARAMETER.load(thread)?, rows.into_iter().enumerate(), |(index, (name, flags))| {
        if name != 0 && holder.constants.utf8(name).is_none() {
            return thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "Wrong type at constant pool index");
        }
        let name = symbol(thread, holder, name);
        thread.construct(&NEW_PARAMETER, &[name.into(), flags.into(), executable.get().into(), (index as u32).into()])
    })
}
