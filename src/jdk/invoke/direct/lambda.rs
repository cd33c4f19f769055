//! Lambdas and method references: what `LambdaMetafactory` does.
//!
//! The class has a final field for each captured value, and a static factory for the call site. A lambda that captures
//! nothing is made once, and its factory returns the site's appendix.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::convert::{fits_parameter, fits_result};
use super::writer::{Callee, ClassOp, ClassWriter, Code, FieldOp, Local, Op};
use super::{OBJECT, STRING, Site, class_at, define, first_method};
use crate::classfile::bytecode::InvokeKind;
use crate::classfile::{Access, Kind, PoolEntry, descriptor, names};
use crate::jdk::invoke::link::Signature;
use crate::jdk::invoke::reference_kind::*;
use crate::runtime::resolve::{self, CallLink};
use crate::runtime::{Class, ClassRef, Result, Thread, access, known, polymorphic, release};

const FACTORY: &[u8] = b"get$Lambda";
const SERIALIZED: &[u8] = b"java/lang/invoke/SerializedLambda";
const IS_SERIALIZABLE: i32 = 1;
const HAS_MARKERS: i32 = 2;
const HAS_BRIDGES: i32 = 4;

/// `metafactory`.
pub fn link(thread: &Thread, site: &Site) -> Result<Option<CallLink>> {
    if site.arguments.len() == 3 { link_lambda(thread, site, Options::default()) } else { Ok(None) }
}

/// `altMetafactory`.
pub fn link_with_options(thread: &Thread, site: &Site) -> Result<Option<CallLink>> {
    options(site).map_or(Ok(None), |options| link_lambda(thread, site, options))
}

#[derive(Clone, Copy, Default)]
struct Options {
    is_serializable: bool,
    /// The pool indices of the marker interfaces.
    markers: &'static [u16],
    /// The pool indices of the bridges' types.
    bridges: &'static [u16],
}

fn options(site: &Site) -> Option<Options> {
    let next_int = |rest: &mut &[u16]| match site.from.constants.get(*rest.split_off_first()?) {
        PoolEntry::Int(value) => Some(value),
        _ => None,
    };
    let mut rest = site.arguments.get(3..)?;
    let flags = next_int(&mut rest).filter(|flags| flags & !(IS_SERIALIZABLE | HAS_MARKERS | HAS_BRIDGES) == 0)?;
    let mut list = |flag: i32| {
        let count = if flags & flag == 0 { 0 } else { next_int(&mut rest)? };
        rest.split_off(..usize::try_from(count).ok()?)
    };
    let (markers, bridges) = (list(HAS_MARKERS)?, list(HAS_BRIDGES)?);
    rest.is_empty().then_some(Options { is_serializable: flags & IS_SERIALIZABLE != 0, markers, bridges })
}

fn link_lambda(thread: &Thread, site: &Site, options: Options) -> Result<Option<CallLink>> {
    let Some(lambda) = Lambda::resolve(thread, site, options)? else { return Ok(None) };
    if !lambda.is_well_typed(thread)? {
        return Ok(None);
    }
    let Some(class) = define(thread, site, lambda.write(), Some(site.from))? else { return Ok(None) };
    let instance = lambda.captured.is_empty().then(|| thread.new_instance(class)).transpose()?;
    Ok(Some(CallLink::new(site.from, first_method(class).method, instance)))
}

struct Lambda<'a> {
    site: &'a Site,
    captured: Vec<ClassRef>,
    /// The functional interface, then the markers.
    interfaces: Vec<ClassRef>,
    /// The descriptor of the interface's method, then those of its bridges.
    methods: Vec<(&'static [u8], Signature)>,
    /// The types of the interface's method once its type variables are filled in.
    instantiated: Signature,
    /// Their descriptor, if the lambda is serializable.
    serial_type: Option<&'static [u8]>,
    body: Body,
}

/// The method or constructor that a lambda calls.
struct Body {
    callee: Callee<'static>,
    /// With the receiver, and with a constructor's class as its result.
    signature: Signature,
    is_static_in_named_class: bool,
}

impl<'a> Lambda<'a> {
    fn resolve(thread: &Thread, site: &'a Site, options: Options) -> Result<Option<Lambda<'a>>> {
        let &[erased, body, instantiated, ..] = site.arguments else { return Ok(None) };
        let descriptors: Option<Vec<_>> =
            [&erased].into_iter().chain(options.bridges).map(|&index| site.method_type(index)).collect();
        // No other class can name a hidden one.
        let (Some(descriptors), Some(instantiated), false) =
            (descriptors, site.method_type(instantiated), site.from.is_hidden)
        else {
            return Ok(None);
        };
        let signature = |descriptor| Signature::resolve(thread, site.from, descriptor);
        let Signature { parameters: captured, result: interface } = signature(site.descriptor)?;
        let methods = descriptors
            .into_iter()
            .map(|descriptor| Ok((descriptor, signature(descriptor)?)))
            .collect::<Result<_>>()?;
        let Some(body) = Body::resolve(thread, site, body)? else { return Ok(None) };
        let mut interfaces = vec![interface];
        for &index in options.markers {
            let Some(marker) = class_at(thread, site, index)? else { return Ok(None) };
            interfaces.extend((!interfaces.contains(&marker)).then_some(marker));
        }
        let serializable = known::SERIALIZABLE.load(thread)?;
        match (options.is_serializable, interfaces.iter().any(|interface| interface.is_subtype_of(serializable))) {
            // The JDK makes such a lambda refuse to be serialized.
            (false, true) => return Ok(None),
            // The serial form names any other body as the JDK's method handles see it.
            (true, _) if !body.is_static_in_named_class => return Ok(None),
            (true, false) => interfaces.push(serializable),
            _ => {}
        }
        let serial_type = options.is_serializable.then_some(instantiated);
        Ok(Some(Lambda {
            site,
            captured,
            interfaces,
            methods,
            instantiated: signature(instantiated)?,
            serial_type,
            body,
        }))
    }

    fn is_well_typed(&self, thread: &Thread) -> Result<bool> {
        let Lambda { captured, instantiated, body, .. } = self;
        let has_receiver = body.callee.kind.has_receiver() && body.callee.name != names::CONSTRUCTOR;
        let is_captured_as = |(index, (&given, &taken)): (usize, (&ClassRef, &ClassRef))| {
            given == taken || index == 0 && has_receiver && given.is_subtype_of(taken)
        };
        let mut is_valid = self.interfaces.iter().all(|interface| interface.is_interface())
            && names::is_method_name(self.site.name)
            && !self.site.name.starts_with(b"<")
            && captured.len() + instantiated.parameters.len() == body.signature.parameters.len()
            && captured.iter().zip(&body.signature.parameters).enumerate().all(is_captured_as)
            && !(has_receiver
                && captured.iter().chain(&instantiated.parameters).next().is_some_and(|first| first.is_primitive()))
            && fits_result(thread, body.signature.result, instantiated.result)?;
        for (given, taken) in instantiated.parameters.iter().zip(body.signature.parameters.iter().skip(captured.len()))
        {
            is_valid &= fits_parameter(thread, given, taken)?;
        }
        for (index, (descriptor, method)) in self.methods.iter().enumerate() {
            is_valid &= self.methods[..index].iter().all(|(earlier, _)| earlier != descriptor)
                && method.parameters.len() == instantiated.parameters.len()
                && instantiated
                    .parameters
                    .iter()
                    .zip(&method.parameters)
                    .all(|(own, erased)| own.is_subtype_of(erased))
                && instantiated.result.is_subtype_of(method.result);
        }
        Ok(is_valid)
    }

    fn write(&self) -> ClassWriter {
        static COUNT: AtomicU32 = AtomicU32::new(1);
        let number = release().numbers_lambdas.then(|| format!("${}", COUNT.fetch_add(1, Relaxed)));
        let name = [self.site.from.name, b"$$Lambda", number.unwrap_or_default().as_bytes()].concat();
        let mut class = ClassWriter::new(&name);
        self.interfaces.iter().for_each(|interface| class.implement(interface.name));
        self.write_factory(&mut class, &name);
        for (index, (descriptor, erased)) in self.methods.iter().enumerate() {
            let access = if index == 0 { Access::PUBLIC } else { Access::PUBLIC | Access::BRIDGE | Access::SYNTHETIC };
            class.method(access, self.site.name, descriptor, |code| self.forward(code, &name, descriptor, erased));
        }
        if let Some(instantiated) = self.serial_type {
            let write = |code: &mut Code| self.write_serial_form(code, &name, instantiated);
            class.method(Access::PRIVATE | Access::FINAL, b"writeReplace", b"()Ljava/lang/Object;", write);
        }
        class
    }

    /// Returns a `SerializedLambda`, from which the site's class can make the lambda again.
    fn write_serial_form(&self, code: &mut Code, name: &[u8], instantiated: &[u8]) {
        let callee = self.body.callee;
        code.class_op(ClassOp::New, SERIALIZED).op(Op::Dup).class_op(ClassOp::Literal, self.site.from.name);
        code.string(self.interfaces[0].name).string(self.site.name).string(self.methods[0].0);
        code.int(INVOKE_STATIC.into()).string(callee.class).string(callee.name).string(callee.descriptor);
        code.string(instantiated).int(self.captured.len() as i16).class_op(ClassOp::NewArray, names::OBJECT);
        for (index, (field, field_type)) in (0..).zip(self.fields()) {
            code.op(Op::Dup).int(index).load(Local::FIRST).field(FieldOp::Get, name, &field, field_type);
            code.boxed(Kind::of(field_type)).op(Op::StoreElement);
        }
        let constructor = format!("(Ljava/lang/Class;{0}I{0}{STRING}[{OBJECT})V", STRING.repeat(3));
        code.call(Callee::constructor(SERIALIZED, constructor.as_bytes())).return_value(Kind::Reference);
    }

    /// The name and descriptor of the field for each captured value.
    fn fields(&self) -> impl Iterator<Item = (Vec<u8>, &'static [u8])> {
        (1..).map(|number| format!("arg${number}").into_bytes()).zip(descriptor::parameters(self.site.descriptor))
    }

    fn write_factory(&self, class: &mut ClassWriter, name: &[u8]) {
        let (descriptor, factory) = (self.site.descriptor, Access::PRIVATE | Access::STATIC | Access::SYNTHETIC);
        let interface = descriptor::result(descriptor);
        let constructor = [&descriptor[..descriptor.len() - interface.len()], b"V"].concat();
        if self.captured.is_empty() {
            let identity = [b"(", interface, b")", interface].concat();
            class.method(factory, FACTORY, &identity, |code| code.load(Local::FIRST).return_value(Kind::Reference));
        } else {
            class.method(factory, FACTORY, descriptor, |code| {
                code.class_op(ClassOp::New, name).op(Op::Dup);
                Local::parameters(descriptor, 0).for_each(|value| _ = code.load(value));
                code.call(Callee::constructor(name, &constructor)).return_value(Kind::Reference);
            });
        }
        self.fields().for_each(|(field, descriptor)| class.field(Access::PRIVATE | Access::FINAL, &field, descriptor));
        // `Object`'s constructor does nothing, so it is not called.
        class.method(Access::PRIVATE, names::CONSTRUCTOR, &constructor, |code| {
            for ((field, field_type), value) in self.fields().zip(Local::parameters(descriptor, 1)) {
                code.load(Local::FIRST).load(value).field(FieldOp::Put, name, &field, field_type);
            }
            code.return_value(Kind::Void);
        });
    }

    fn forward(&self, code: &mut Code, name: &[u8], descriptor: &[u8], erased: &Signature) {
        let Body { callee, signature, .. } = &self.body;
        if callee.name == names::CONSTRUCTOR {
            code.class_op(ClassOp::New, callee.class).op(Op::Dup);
        }
        for (field, field_type) in self.fields() {
            code.load(Local::FIRST).field(FieldOp::Get, name, &field, field_type);
        }
        for (index, value) in Local::parameters(descriptor, 1).enumerate() {
            let (own, taken) = (self.instantiated.parameters[index], signature.parameters[self.captured.len() + index]);
            code.load(value).convert(erased.parameters[index], own).convert(own, taken);
        }
        code.call(*callee).convert(signature.result, erased.result).return_value(erased.result.kind);
    }
}

impl Body {
    /// `None` unless a nestmate of the site's class can make the call with an ordinary instruction.
    fn resolve(thread: &Thread, site: &Site, index: u16) -> Result<Option<Body>> {
        let Some((reference, member)) = site.handle(index) else { return Ok(None) };
        let (from, named) = (site.from, resolve::class(thread, site.from, member.class)?);
        let found = named.find_method(member.name, member.descriptor);
        let Some(method) =
            found.filter(|_| !named.is_array() && polymorphic::declaration(named, member.name).is_none())
        else {
            return Ok(None);
        };
        let (holder, is_in_interface) = (method.holder(), named.is_interface());
        let dispatched = if is_in_interface { InvokeKind::Interface } else { InvokeKind::Virtual };
        let kind = match reference {
            INVOKE_STATIC => InvokeKind::Static,
            INVOKE_VIRTUAL if !is_in_interface => dispatched,
            INVOKE_INTERFACE if is_in_interface => dispatched,
            INVOKE_SPECIAL if holder == from && method.access.contains(Access::PRIVATE) => dispatched,
            NEW_INVOKE_SPECIAL if holder == named && named.is_concrete() => InvokeKind::Special,
            _ => return Ok(None),
        };
        // The lambda's class is no subclass, so it has no more access to a protected member than the package has.
        let nest_host = |class: &'static Class| Some(class.nest_host(thread));
        let is_accessible = access::can_access_member(from, holder, method.access - Access::PROTECTED, nest_host);
        if !is_accessible || method.is_static() != (kind == InvokeKind::Static) {
            return Ok(None);
        }
        let mut signature = Signature::resolve(thread, from, member.descriptor)?;
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special => signature.result = named,
            _ => signature.parameters.insert(0, named),
        }
        // `invokeinterface` would check on each call that a default method's `this` has the method's interface.
        let is_own_default = is_in_interface && holder == from && method.access.contains(Access::PRIVATE);
        let kind = if is_own_default && kind.has_receiver() { InvokeKind::Special } else { kind };
        let callee =
            Callee { kind, class: named.name, is_in_interface, name: member.name, descriptor: member.descriptor };
        Ok(Some(Body { callee, signature, is_static_in_named_class: method.is_static() && holder == named }))
    }
}
