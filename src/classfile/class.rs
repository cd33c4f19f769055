//! A parsed class. It borrows from the file's bytes, and its names are raw modified UTF-8.

use super::{ConstantPool, ExceptionHandler};

bitflags::bitflags! {
    /// The flags of a class, field or method. Some bits mean one thing for each.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SYNCHRONIZED = 0x0020;
        const SUPER = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
    }
}

#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    pub major: u16,
    pub minor: u16,
    pub access: Access,
    pub name: &'a [u8],
    pub super_name: Option<&'a [u8]>,
    pub interfaces: Vec<&'a [u8]>,
    pub this_class: u16,
    pub constants: ConstantPool<'a>,
    pub fields: Vec<Field<'a>>,
    pub methods: Vec<Method<'a>>,
    pub bootstrap_methods: Vec<BootstrapMethod>,
    /// All but `BootstrapMethods`.
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Clone, Debug)]
pub struct Field<'a> {
    pub access: Access,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    /// The pool index of a static field's initial value.
    pub constant_value: Option<u16>,
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Clone, Debug)]
pub struct Method<'a> {
    pub access: Access,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub code: Option<Code<'a>>,
    /// All but `Code`.
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Clone, Debug)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    pub handlers: Vec<ExceptionHandler>,
    pub attributes: Vec<Attribute<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BootstrapMethod {
    pub handle: u16,
    pub arguments: Vec<u16>,
}

/// An attribute as it is in the file. [`attribute`](super::attribute) decodes the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute<'a> {
    pub name: &'a [u8],
    pub bytes: &'a [u8],
}
