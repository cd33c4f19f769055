//! BGV's primitives: big-endian numbers, properties, and a pool through which a repeated object is written once.

use rustc_hash::FxHashMap;

use super::classes::NodeClass;
use crate::classfile::{Access, descriptor, names};
use crate::compiler::host::{ClassId, MethodId};
use crate::compiler::ir::{FieldId, Graph, Position};

const POOL_NEW: u8 = 0;
const POOL_NULL: u8 = 5;
const PLAIN_CLASS: u8 = 0;
const ENUM_CLASS: u8 = 1;

const PROPERTY_POOL: u8 = 0;
const PROPERTY_INT: u8 = 1;
const PROPERTY_DOUBLE: u8 = 3;
const PROPERTY_TRUE: u8 = 5;
const PROPERTY_FALSE: u8 = 6;
const PROPERTY_ARRAY: u8 = 7;

/// What an input is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::VariantNames)]
pub enum InputType {
    Value,
    Condition,
    State,
    Guard,
    Association,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Pooled {
    Text(String),
    InputType(InputType),
    /// The enumeration itself.
    InputTypes,
    Class(String),
    Method(MethodId),
    NodeClass(NodeClass),
    Field(FieldId),
    Signature(&'static [u8]),
    Position(Position),
}

impl Pooled {
    fn tag(&self) -> u8 {
        match self {
            Pooled::Text(_) => 1,
            Pooled::InputType(_) => 2,
            Pooled::InputTypes | Pooled::Class(_) => 3,
            Pooled::Method(_) => 4,
            Pooled::NodeClass(_) => 6,
            Pooled::Field(_) => 7,
            Pooled::Signature(_) => 8,
            Pooled::Position(_) => 9,
        }
    }
}

pub enum Property {
    Object(Pooled),
    Int(i32),
    Double(f64),
    Boolean(bool),
    Ints(Vec<i32>),
}

impl Property {
    pub fn text(text: impl Into<String>) -> Property {
        Property::Object(Pooled::Text(text.into()))
    }
}

#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    pool: FxHashMap<Pooled, u16>,
}

impl Encoder {
    pub fn byte(&mut self, value: u8) {
        self.bytes.push(value);
    }

    pub fn short(&mut self, value: u16) {
        self.bytes.extend(value.to_be_bytes());
    }

    pub fn int(&mut self, value: i32) {
        self.bytes.extend(value.to_be_bytes());
    }

    pub fn ints(&mut self, values: &[i32]) {
        self.int(values.len() as i32);
        values.iter().for_each(|&value| self.int(value));
    }

    pub fn counted(&mut self, bytes: &[u8]) {
        self.int(bytes.len() as i32);
        self.bytes.extend(bytes);
    }

    pub fn properties(&mut self, graph: &Graph, properties: Vec<(&str, Property)>) {
        self.short(properties.len() as u16);
        for (key, value) in properties {
            self.text(graph, key);
            self.property(graph, value);
        }
    }

    pub fn property(&mut self, graph: &Graph, property: Property) {
        match property {
            Property::Object(object) => {
                self.byte(PROPERTY_POOL);
                self.object(graph, object);
            }
            Property::Int(value) => {
                self.byte(PROPERTY_INT);
                self.int(value);
            }
            Property::Double(value) => {
                self.byte(PROPERTY_DOUBLE);
                self.bytes.extend(value.to_be_bytes());
            }
            Property::Boolean(value) => self.byte(if value { PROPERTY_TRUE } else { PROPERTY_FALSE }),
            Property::Ints(values) => {
                self.bytes.extend([PROPERTY_ARRAY, PROPERTY_INT]);
                self.ints(&values);
            }
        }
    }

    pub fn text(&mut self, graph: &Graph, text: &str) {
        self.object(graph, Pooled::Text(text.into()));
    }

    pub fn object(&mut self, graph: &Graph, object: Pooled) {
        if let Some(&id) = self.pool.get(&object) {
            self.byte(object.tag());
            return self.short(id);
        }
        // An id has 16 bits, and may be given a new meaning.
        if self.pool.len() > usize::from(u16::MAX) {
            self.pool.clear();
        }
        let id = self.pool.len() as u16;
        self.pool.insert(object.clone(), id);
        self.byte(POOL_NEW);
        self.short(id);
        self.byte(object.tag());
        self.define(graph, object);
    }

    fn class(&mut self, graph: &Graph, class: ClassId) {
        self.object(graph, Pooled::Class(graph.host.class(class).name.replace('/', ".")));
    }

    fn define(&mut self, graph: &Graph, object: Pooled) {
        let modifiers = |is_static| if is_static { Access::STATIC.bits().into() } else { 0 };
        match object {
            Pooled::Text(text) => self.counted(text.as_bytes()),
            Pooled::InputType(value) => {
                self.object(graph, Pooled::InputTypes);
                self.int(value as i32);
            }
            Pooled::InputTypes => {
                let values = <InputType as strum::VariantNames>::VARIANTS;
                self.counted(b"org.graalvm.compiler.nodeinfo.InputType");
                self.byte(ENUM_CLASS);
                self.int(values.len() as i32);
                values.iter().for_each(|value| self.text(graph, value));
            }
            Pooled::Class(name) => {
                self.counted(name.as_bytes());
                self.byte(PLAIN_CLASS);
            }
            Pooled::Method(method) => {
                let info = graph.host.method(method);
                self.class(graph, info.holder);
                self.text(graph, &info.name);
                self.object(graph, Pooled::Signature(info.descriptor));
                self.int(modifiers(info.is_static));
                self.counted(info.code);
            }
            Pooled::NodeClass(class) => self.define_node_class(graph, class),
            Pooled::Field(field) => {
                let info = graph.field(field);
                self.class(graph, info.holder);
                self.text(graph, &info.name);
                self.text(graph, info.kind.name());
                self.int(modifiers(info.is_static));
            }
            Pooled::Signature(signature) => {
                self.short(descriptor::parameters(signature).count() as u16);
                for part in descriptor::parameters(signature).chain([descriptor::result(signature)]) {
                    self.text(graph, &names::display(part));
                }
            }
            Pooled::Position(position) => {
                self.object(graph, Pooled::Method(graph.method_at(position)));
                self.int(position.bci.into());
                // The end of an empty list of places in source files.
                self.byte(POOL_NULL);
                match graph.scope(position.scope).caller {
                    Some(caller) => self.object(graph, Pooled::Position(caller)),
                    None => self.byte(POOL_NULL),
                }
            }
        }
    }

    fn define_node_class(&mut self, graph: &Graph, class: NodeClass) {
        self.object(graph, Pooled::Class(class.name));
        self.counted(b"{p#label}");
        self.short(class.inputs.len() as u16);
        for (edge, purpose) in class.inputs {
            self.byte(edge.is_list.into());
            self.text(graph, edge.name);
            self.object(graph, Pooled::InputType(purpose));
        }
        self.short(class.successors.len() as u16);
        for edge in class.successors {
            self.byte(edge.is_list.into());
            self.text(graph, edge.name);
        }
    }
}
