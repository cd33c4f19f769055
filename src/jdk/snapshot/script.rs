//! Runs the calls of `warm_up.txt`. They are not Java, so that building jitvm needs no Java compiler.
//!
//! ```text
//! line       = [variable "="] expression
//! expression = atom {"." field | "." method "(" list ")"}      `new` is the name of constructors
//! atom       = "text" | integer | decimal | true | false | null | variable | a/class/Name | "[" list "]"
//! ```
//!
//! A call takes the first overload that fits the values, ignoring access. A class that is passed is its `Class`.

use rustc_hash::FxHashMap;

use crate::classfile::{Kind, descriptor};
use crate::heap::Ref;
use crate::jdk::reflect::boxing;
use crate::runtime::exceptions::*;
use crate::runtime::{Class, ClassRef, Loader, MethodRef, Root, Slot, Thread, arrays, strings};

#[derive(Clone)]
enum Value {
    Primitive(Kind, Slot),
    Object(Root),
    Class(ClassRef),
    /// It becomes an array of whatever type its parameter has.
    Array(Vec<Value>),
}

pub struct Script<'t> {
    thread: &'t Thread,
    variables: FxHashMap<&'static str, Value>,
    roots: Vec<Root>,
    /// What is left of the line.
    rest: &'static str,
}

impl Drop for Script<'_> {
    fn drop(&mut self) {
        self.roots.drain(..).for_each(Root::free);
    }
}

impl<'t> Script<'t> {
    /// A script in which one variable is a string.
    pub fn new(thread: &'t Thread, variable: &'static str, text: &str) -> Result<Script<'t>> {
        let mut script = Script { thread, variables: FxHashMap::default(), roots: Vec::new(), rest: "" };
        let value = script.keep(Kind::Reference, strings::new(thread, text)?.into());
        script.variables.insert(variable, value);
        Ok(script)
    }

    pub fn run(&mut self, text: &'static str) -> Result<()> {
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (variable, expression) = line.split_once(" = ").unwrap_or(("_", line));
            self.rest = expression;
            let value = self.expression().or_else(|_| self.thread.throw_caused(&INTERNAL_ERROR, line))?;
            assert!(self.rest.is_empty(), "{line}");
            self.variables.insert(variable, value);
        }
        Ok(())
    }

    fn keep(&mut self, kind: Kind, value: Slot) -> Value {
        if kind != Kind::Reference {
            return Value::Primitive(kind, value);
        }
        Value::Object(*self.roots.push_mut(Root::new(value.to())))
    }

    fn accept(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'static str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        taken
    }

    fn word(&mut self) -> &'static str {
        let is_number = self.rest.starts_with(|first: char| first.is_ascii_digit());
        self.take_until(|next| ",()]".contains(next) || next == '.' && !is_number)
    }

    fn list(&mut self, close: &str) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        while !self.accept(close) {
            values.push(self.expression()?);
            self.accept(", ");
        }
        Ok(values)
    }

    fn expression(&mut self) -> Result<Value> {
        let mut value = self.atom()?;
        while self.accept(".") {
            let name = self.word();
            value = match self.accept("(") {
                true => self.list(")").and_then(|arguments| self.call(value, name, arguments))?,
                false => self.static_field(value, name)?,
            };
        }
        Ok(value)
    }

    fn atom(&mut self) -> Result<Value> {
        if self.accept("\"") {
            let text = self.take_until(|next| next == '"');
            self.accept("\"");
            return Ok(self.keep(Kind::Reference, strings::new(self.thread, text)?.into()));
        }
        if self.accept("[") {
            return self.list("]").map(Value::Array);
        }
        Ok(match self.word() {
            "null" => self.keep(Kind::Reference, Ref::NULL.into()),
            word if let Ok(truth) = word.parse::<bool>() => Value::Primitive(Kind::Boolean, truth.into()),
            word if let Ok(integer) = word.parse::<u32>() => Value::Primitive(Kind::Int, integer.into()),
            word if let Ok(decimal) = word.parse::<f64>() => Value::Primitive(Kind::Double, decimal.into()),
            word if let Some(value) = self.variables.get(word) => value.clone(),
            word => Value::Class(Loader::boot().load(self.thread, word.as_bytes())?),
        })
    }

    fn static_field(&mut self, holder: Value, name: &str) -> Result<Value> {
        let field = if let Value::Class(class) = holder { class.declared_field(name.as_bytes()) } else { None };
        let Some(field) = field else { return self.thread.throw(&NO_SUCH_FIELD_ERROR, name) };
        field.holder().initialize(self.thread)?;
        Ok(self.keep(field.kind, field.load(Ref::NULL)))
    }

    fn call(&mut self, target: Value, name: &str, arguments: Vec<Value>) -> Result<Value> {
        let (class, receiver) = match target {
            Value::Class(class) => (class, None),
            Value::Object(root) if !root.get().is_null() => (Class::of(root.get()), Some(root)),
            _ => return throw_null_pointer(self.thread),
        };
        let (method, types) = self.overload(class, name, receiver.is_some(), &arguments)?;
        let arguments = arguments.into_iter().zip(types).map(|(value, class)| self.convert(value, class));
        let arguments = arguments.collect::<Result<Vec<Value>>>()?;
        let slots: Vec<Slot> = receiver.map(Value::Object).iter().chain(&arguments).map(slot).collect();
        Ok(match method.is_constructor() {
            true => self.keep(Kind::Reference, self.thread.construct_with(method, &slots)?.into()),
            false => self.keep(method.result, self.thread.invoke(method, &slots)?),
        })
    }

    /// The method, with the types of its parameters.
    fn overload(
        &self,
        class: ClassRef,
        name: &str,
        has_receiver: bool,
        arguments: &[Value],
    ) -> Result<(MethodRef, Vec<ClassRef>)> {
        let name = if name == "new" { "<init>" } else { name };
        let holders = class.ancestry().chain(class.supertypes.iter().filter(|other| other.is_interface()));
        for method in holders.flat_map(|holder| holder.methods).filter(|method| method.name == name.as_bytes()) {
            let load = |parameter| Loader::boot().load_type(self.thread, parameter);
            let types = descriptor::parameters(method.descriptor).map(load).collect::<Result<Vec<_>>>()?;
            let is_callable = has_receiver != (method.is_static() || method.is_constructor());
            if is_callable && types.len() == arguments.len() && arguments.iter().zip(&types).all(|(v, t)| fits(v, t)) {
                return Ok((method, types));
            }
        }
        self.thread.throw(&NO_SUCH_METHOD_ERROR, format_args!("{class}.{name}"))
    }

    /// Boxes a primitive, or makes an array, if the type calls for it.
    fn convert(&mut self, value: Value, class: ClassRef) -> Result<Value> {
        let object = match (value, class.component.get()) {
            (Value::Primitive(kind, value), _) if !class.is_primitive() => boxing::boxed(self.thread, kind, value)?,
            (Value::Array(values), Some(element)) => arrays::collect(self.thread, element, values, |value| {
                self.convert(value, element).map(|value| slot(&value).to())
            })?,
            (value, _) => return Ok(value),
        };
        Ok(self.keep(Kind::Reference, object.into()))
    }
}

fn fits(value: &Value, class: ClassRef) -> bool {
    match value {
        Value::Primitive(Kind::Int, _) if class.kind == Kind::Long => true,
        Value::Primitive(kind, _) => class.kind == *kind || class.name == b"java/lang/Object",
        Value::Array(values) => {
            let element = class.component.get().filter(|element| !element.is_primitive());
            element.is_some_and(|element| values.iter().all(|value| fits(value, element)))
        }
        _ => {
            !class.is_primitive()
                && slot(value).to::<Ref>().non_null().is_none_or(|it| Class::of(it).is_subtype_of(class))
        }
    }
}

fn slot(value: &Value) -> Slot {
    match *value {
        Value::Primitive(_, value) => value,
        Value::Object(root) => root.get().into(),
        Value::Class(class) => class.into(),
        Value::Array(_) => unreachable!("an array is converted before it is passed"),
    }
}
