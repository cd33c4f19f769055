//! The VM as one compilation sees it. The compiler's thread is stopped, and holds off the collector only inside the
//! answers that read the heap.

use std::cell::RefCell;

use super::options::Options;
use super::stress::Stress;
use super::{boxes, hierarchy, jit, layout, profiles, sampling};
use crate::classfile::bytecode::{Bci, InvokeKind};
use crate::classfile::flow::{self, SlotKind};
use crate::classfile::{Access, Kind};
use crate::compiler::abi::{Layout, Routine};
use crate::compiler::code::Trap;
use crate::compiler::host::*;
use crate::compiler::profile::{Counters, MethodProfile, SiteProfile};
use crate::heap::{self, ARRAY_BASE_OFFSET, Ref};
use crate::interpreter::Translation;
use crate::routines::{self, ROUTINES};
use crate::runtime::known::{self, KnownField};
use crate::runtime::{self, Class, ClassRef, Field, Hints, Holds, MethodKind, MethodRef, Root, Slot, Thread};
use crate::runtime::{arena, mirror, polymorphic, resolve, strings, text};

crate::known_classes! {
    CONSTANT_CALL_SITE = "java/lang/invoke/ConstantCallSite";
}

static MEMBER_FLAGS: KnownField<u32> = KnownField::new(&known::MEMBER_NAME, "flags");

pub fn class_of(id: ClassId) -> ClassRef {
    // SAFETY: the compiler and its code only pass on the ids that a host gave them.
    unsafe { arena::at(id.0) }
}

pub fn method_of(id: MethodId) -> MethodRef {
    // SAFETY: as for a class.
    unsafe { arena::at(id.0) }
}

fn class_id(class: ClassRef) -> ClassId {
    ClassId(class.id())
}

fn method_id(method: MethodRef) -> MethodId {
    MethodId(method.id())
}

pub struct VmHost<'a> {
    thread: &'a Thread,
    options: &'a Options,
    layout: Layout,
    /// A root for each constant object, which the code is to own.
    constants: RefCell<Vec<Root>>,
    /// The compiled method, and the classes that were found through weak references. All others follow from these and
    /// from the constants.
    holds: RefCell<Holds>,
}

impl<'a> VmHost<'a> {
    pub fn new(thread: &'a Thread, options: &'a Options, method: MethodRef) -> VmHost<'a> {
        let holds = Holds::of(method).into();
        VmHost { thread, options, layout: layout::layout(), constants: RefCell::default(), holds }
    }

    pub fn finish(self) -> (Vec<Root>, Holds) {
        (self.constants.into_inner(), self.holds.into_inner())
    }

    /// The thread has held off the collector since it found this class or method.
    fn hold<T>(&self, metadata: &'static T) -> &'static T {
        self.holds.borrow_mut().add(metadata);
        metadata
    }

    fn with_object<T>(&self, id: ObjectId, read: impl FnOnce(Ref) -> T) -> T {
        self.thread.running(|| read(Root::at(id.0).get()))
    }

    fn object_id(&self, object: Ref) -> ObjectId {
        let mut constants = self.constants.borrow_mut();
        let known = constants.iter().copied().find(|root| root.get() == object);
        ObjectId(known.unwrap_or_else(|| *constants.push_mut(Root::new(object))).address())
    }

    fn constant(&self, value: Slot, kind: Kind) -> Constant {
        match kind.on_stack() {
            Kind::Long => Constant::Long(value.to()),
            Kind::Float => Constant::Float(value.to()),
            Kind::Double => Constant::Double(value.to()),
            Kind::Reference => {
                value.to::<Ref>().non_null().map_or(Constant::Null, |object| Constant::Object(self.object_id(object)))
            }
            _ => Constant::Int(value.to()),
        }
    }

    fn field_info(&self, field: &Field) -> FieldInfo {
        let holder = class_id(field.holder());
        FieldInfo {
            holder,
            name: text(field.name),
            kind: field.kind,
            class: (field.kind == Kind::Reference).then(|| self.find_class(holder, field.descriptor)).flatten(),
            offset: field.offset,
            is_static: field.is_static(),
            is_final: field.access.contains(Access::FINAL),
            is_volatile: field.access.contains(Access::VOLATILE),
        }
    }

    fn inline_hint(&self, method: MethodRef) -> InlineHint {
        match method.hints {
            hints if hints.contains(Hints::DONT_INLINE) => InlineHint::Never("don't inline by annotation"),
            _ if !self.options.may_inline(method.holder().name, method.name, method.descriptor) => {
                InlineHint::Never("disallowed by CompileCommand")
            }
            _ if !method.holder().is_trusted() && !method.holder().is_linked() => InlineHint::Never("not linked"),
            _ if !Translation::is_within_limits(method) => InlineHint::Never("its operand stack is too large"),
            hints if hints.intersects(Hints::FORCE_INLINE | Hints::LAMBDA_FORM) => InlineHint::Always,
            _ if sampling::is_part_of_streams(method) => InlineHint::Scaffolding,
            _ => InlineHint::None,
        }
    }
}

fn call_info(method: MethodRef, dispatch: runtime::Dispatch, named_class: ClassRef) -> CallInfo {
    let dispatch = match dispatch {
        runtime::Dispatch::Direct => Dispatch::Direct,
        runtime::Dispatch::Virtual(index) => Dispatch::Virtual(index),
        runtime::Dispatch::Interface(index) => Dispatch::Interface(index),
    };
    CallInfo { method: method_id(method), dispatch, named_class: class_id(named_class), appendix: None }
}

/// Whether a final field keeps its value, in this object or as a static.
fn is_constant(field: &Field, object: Ref) -> bool {
    const TRUSTED: [&[u8]; 5] =
        [b"java/lang", b"java/lang/invoke", b"java/util", b"java/util/stream", b"java/util/concurrent/atomic"];
    let holder = field.holder();
    match (holder.name, field.name) {
        _ if !field.access.contains(Access::FINAL) => false,
        // The VM itself writes these.
        (b"java/lang/System", b"in" | b"out" | b"err") => false,
        (b"java/lang/invoke/CallSite", b"target") => {
            CONSTANT_CALL_SITE.is_instance(object) && !field.load(object).to::<Ref>().is_null()
        }
        _ if field.is_static() => holder.is_initialized(),
        _ => field.is_trusted_final() || holder.is_trusted() && TRUSTED.contains(&holder.package()),
    }
}

impl Host for VmHost<'_> {
    fn has_started_threads(&self) -> bool {
        crate::runtime::threads::has_started_any()
    }

    fn catches_null_accesses(&self) -> bool {
        true
    }

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn stress_countdown(&self) -> Option<i32> {
        Stress::get().map(Stress::countdown_address)
    }

    fn class(&self, class: ClassId) -> ClassInfo {
        let class = class_of(class);
        ClassInfo {
            name: text(class.name),
            kind: class.kind,
            superclass: class.superclass.map(class_id),
            component: class.component.get().map(class_id),
            is_interface: class.is_interface(),
            is_abstract: !class.is_concrete(),
            is_final: class.innermost_element().access.contains(Access::FINAL),
            is_initialized: class.is_initialized(),
            is_plain: !class.has_finalizer && !matches!(class.shape.layout, heap::Layout::Weak(_)),
            has_finalizer: class.has_finalizer,
            instance_size: class.shape.words * heap::WORD as u32,
            display_depth: class.supertypes.depth_of(class),
        }
    }

    fn method(&self, method: MethodId) -> MethodInfo {
        let method = method_of(method);
        MethodInfo {
            holder: class_id(method.holder()),
            name: text(method.name),
            descriptor: method.descriptor,
            code: method.code,
            handlers: method.handlers,
            max_locals: method.max_locals,
            max_stack: method.max_stack,
            is_static: method.is_static(),
            is_synchronized: method.is_synchronized(),
            is_native: method.access.contains(Access::NATIVE),
            is_abstract: matches!(method.kind, MethodKind::Abstract | MethodKind::Conflict),
            is_trusted: method.holder().is_trusted(),
            numeric_function: runtime::services::library().numeric_function(method),
            routine: routines::index(method).map(|index| Routine {
                method: method_id(method),
                index,
                writes: ROUTINES[usize::from(index)].writes,
            }),
            inlining: self.inline_hint(method),
            compiled_size: method.has_compiled_code().then(|| jit().cache.optimized_size(method)).flatten(),
        }
    }

    fn profile(&self, method: MethodId) -> MethodProfile {
        self.thread.running(|| {
            let profile = profiles::copy(method_of(method));
            for site in profile.sites.values() {
                if let SiteProfile::Types(types) = site {
                    types.classes.iter().for_each(|&(class, _)| _ = self.hold(class_of(class)));
                }
            }
            profile
        })
    }

    fn counters(&self, method: MethodId) -> Option<Counters> {
        profiles::counters(method_of(method))
    }

    fn has_failed(&self, trap: Trap) -> bool {
        profiles::has_failed(method_of(trap.method), trap.bci, trap.reason)
    }

    fn slot_kinds(&self, method: MethodId, bci: Bci) -> Vec<Option<Kind>> {
        let slots = flow::slot_kinds(&method_of(method).body(), bci).into_iter().next().unwrap_or_default();
        slots.into_iter().map(SlotKind::value).collect()
    }

    fn source_line(&self, method: MethodId, bci: Bci) -> Option<u16> {
        method_of(method).line_number(bci)
    }

    fn instance_fields(&self, class: ClassId) -> Vec<FieldInfo> {
        let fields = class_of(class).ancestry().flat_map(|class| class.fields);
        fields.filter(|field| !field.is_static()).map(|field| self.field_info(field)).collect()
    }

    fn find_class(&self, context: ClassId, descriptor: &[u8]) -> Option<ClassId> {
        match descriptor {
            [b'[', element @ ..] => self.find_class(context, element).map(|element| self.array_class(element)),
            [b'L', name @ .., b';'] => resolve::known_by_name(class_of(context).loader, name).map(class_id),
            _ => Some(class_id(Class::primitive(Kind::of(descriptor)))),
        }
    }

    fn boot_class(&self, name: &[u8]) -> Option<ClassId> {
        runtime::Loader::boot().find_loaded(name).map(class_id)
    }

    fn array_class(&self, element: ClassId) -> ClassId {
        let element = class_of(element);
        let make =
            || self.thread.running(|| element.array_class(self.thread)).expect("checked code has few dimensions");
        class_id(element.array.get().unwrap_or_else(make))
    }

    fn is_subtype(&self, sub: ClassId, of: ClassId) -> bool {
        class_of(sub).is_subtype_of(class_of(of))
    }

    fn resolve_class(&self, method: MethodId, index: u16) -> Option<ClassId> {
        resolve::known_class(method_of(method).holder(), index).map(class_id)
    }

    fn resolve_constant(&self, method: MethodId, index: u16) -> Option<Constant> {
        self.thread.running(|| {
            let (value, kind) = resolve::known_constant(self.thread, method_of(method).holder(), index)?;
            Some(self.constant(value, kind))
        })
    }

    fn resolve_field(&self, method: MethodId, index: u16, is_static: bool, is_store: bool) -> Option<FieldInfo> {
        resolve::known_field(method_of(method), index, is_static, is_store).map(|field| self.field_info(field))
    }

    fn resolve_call(&self, method: MethodId, bci: Bci, kind: InvokeKind, index: u16) -> Option<CallInfo> {
        let call = resolve::known_call(method_of(method), bci, kind, index)?;
        let appendix = call.appendix.map(|root| self.thread.running(|| self.object_id(root.get())));
        Some(CallInfo { appendix, ..call_info(call.method, call.dispatch, call.named_class) })
    }

    fn select_method(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        hierarchy::select(class_of(receiver), method_of(method)).map(method_id)
    }

    fn unique_method(&self, context: ClassId, method: MethodId) -> Option<MethodId> {
        self.thread
            .running(|| Some(method_id(self.hold(hierarchy::unique_method(class_of(context), method_of(method))?))))
    }

    fn unique_class(&self, context: ClassId) -> Option<ClassId> {
        self.thread.running(|| Some(class_id(self.hold(hierarchy::unique_class(class_of(context))?))))
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        self.thread.running(|| self.object_id(class_of(class).mirror()))
    }

    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        self.with_object(object, |object| known::CLASS.is_instance(object).then(|| class_id(mirror::class_of(object))))
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        self.with_object(object, |object| class_id(Class::of(object)))
    }

    fn array_length(&self, array: ObjectId) -> Option<i32> {
        self.with_object(array, |array| Class::of(array).is_array().then(|| array.length() as i32))
    }

    fn stable_field(&self, object: Option<ObjectId>, holder: ClassId, offset: u32) -> Option<StableValue> {
        self.thread.running(|| {
            let object = object.map_or(Ref::NULL, |object| Root::at(object.0).get());
            let mut fields =
                object.non_null().map_or(class_of(holder), Class::of).ancestry().flat_map(|class| class.fields);
            let field = fields.find(|field| field.offset == offset && field.is_static() == object.is_null())?;
            // The class's state is read before the value.
            let (is_constant, is_stable) = (is_constant(field, object), field.hints.contains(Hints::STABLE));
            let value = field.load(object);
            let dimensions = field.descriptor.iter().take_while(|&&byte| is_stable && byte == b'[').count();
            let stable =
                || StableValue { value: self.constant(value, field.kind), stable_dimensions: dimensions as u8 };
            (is_constant || is_stable && value != Slot(0)).then(stable)
        })
    }

    fn stable_element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        self.with_object(array, |array| {
            let kind = Class::of(array).element_kind;
            let index = usize::try_from(index).ok().filter(|&index| kind != Kind::Void && index < array.length())?;
            let value = Slot::load(array, ARRAY_BASE_OFFSET + (index << kind.size_shift()), kind);
            (value != Slot(0)).then(|| self.constant(value, kind))
        })
    }

    fn handle_target(&self, object: ObjectId) -> Option<CallInfo> {
        const INVOKE_VIRTUAL: u32 = 5;
        const INVOKE_INTERFACE: u32 = 9;
        let (method, is_dispatched) = self.with_object(object, |object| {
            if known::METHOD_HANDLE.is_instance(object) {
                return Some((self.hold(polymorphic::handle_method(object)?), false));
            }
            let kind = known::MEMBER_NAME.is_instance(object).then(|| MEMBER_FLAGS.get(object) >> 24 & 0xf);
            let kind = kind.filter(|&kind| kind >= INVOKE_VIRTUAL)?;
            Some((polymorphic::member_method(object)?, matches!(kind, INVOKE_VIRTUAL | INVOKE_INTERFACE)))
        })?;
        Some(call_info(
            method,
            if is_dispatched { method.dispatch } else { runtime::Dispatch::Direct },
            method.holder(),
        ))
    }

    fn box_cache(&self, class: ClassId) -> Option<(ObjectId, i32)> {
        self.thread.running(|| boxes::cache(class_of(class)).map(|(array, lowest)| (self.object_id(array), lowest)))
    }

    fn describe(&self, object: ObjectId) -> String {
        self.with_object(object, |object| match object {
            _ if known::STRING.is_instance(object) => strings::to_rust(object),
            _ if known::CLASS.is_instance(object) => mirror::class_of(object).to_string(),
            _ => Class::of(object).to_string(),
        })
    }
}
