//! Bytes to a [`ClassFile`]. `classfile-parser` reads the members and attributes; this resolves
//! their names and points them back into the file's bytes.

use std::fmt;

use classfile_parser::attribute_info::{
    AttributeInfo, attribute_parser, bootstrap_methods_attribute_parser, code_attribute_parser,
};
use classfile_parser::field_info::field_parser;
use classfile_parser::method_info::method_parser;

use super::reader::Reader;
use super::{Access, Attribute, BootstrapMethod, ClassFile, Code, ConstantPool, ExceptionHandler, Field, Method};
use super::{attribute, check, names};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatError {
    NotAClassFile,
    Truncated,
    Malformed(String),
}

impl fmt::Display for FormatError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            FormatError::NotAClassFile => "it does not start with the magic number 0xCAFEBABE",
            FormatError::Truncated => "truncated class file",
            FormatError::Malformed(fault) => fault,
        })
    }
}

impl std::error::Error for FormatError {}

/// Parses a class and checks its format (JVMS 4.8). The caller judges the version.
pub fn parse(bytes: &[u8]) -> Result<ClassFile<'_>, FormatError> {
    let class = parse_trusted(bytes)?;
    check::class(&class).map_err(FormatError::Malformed)?;
    Ok(class)
}

/// Parses a class of the JDK's own, and checks only what reading it needs.
pub fn parse_trusted(bytes: &[u8]) -> Result<ClassFile<'_>, FormatError> {
    let (major, minor) = version(bytes)?;
    let mut reader = Reader(&bytes[HEADER_SIZE..]);
    let constants = ConstantPool::read(&mut reader)?;
    Parser { reader, constants }.class(major, minor)
}

/// The major and minor version, which can be read even where the rest is too new.
pub fn version(bytes: &[u8]) -> Result<(u16, u16), FormatError> {
    let rest = bytes.strip_prefix(b"\xca\xfe\xba\xbe").ok_or(FormatError::NotAClassFile)?;
    let [minor, major] = Reader(rest).row().ok_or(FormatError::Truncated)?;
    Ok((major, minor))
}

/// The magic number and the version.
const HEADER_SIZE: usize = 8;
/// The name and the length.
const ATTRIBUTE_HEADER_SIZE: usize = 6;
/// The stack size, the number of locals and the length.
const CODE_HEADER_SIZE: usize = 8;

struct Parser<'a> {
    reader: Reader<'a>,
    constants: ConstantPool<'a>,
}

impl<'a> Parser<'a> {
    fn class(mut self, major: u16, minor: u16) -> Result<ClassFile<'a>, FormatError> {
        let [flags, this_class, super_class] = self.reader.row().ok_or(FormatError::Truncated)?;
        let name = self.class_name(this_class)?;
        let super_name = (super_class != 0).then(|| self.class_name(super_class)).transpose()?;
        let interfaces = self.list(|parser| parser.u16().and_then(|index| parser.class_name(index)))?;
        let fields = self.list(Self::field)?;
        let methods = self.list(|parser| parser.method(major))?;
        let mut attributes = self.list(Self::class_attribute)?;
        if !self.reader.0.is_empty() {
            return Err(FormatError::Malformed("extra bytes at the end of the class file".into()));
        }
        attributes.retain(|attribute| major >= first_version_with(attribute.name));
        if major < 49 {
            attributes.iter_mut().filter(|attribute| attribute.name == b"InnerClasses").for_each(trim_inner_classes);
        }
        let bootstrap_methods =
            remove(&mut attributes, "BootstrapMethods").map_or(Ok(Vec::new()), bootstrap_methods)?;
        let mut access = Access::from_bits_retain(flags);
        // Older compilers left these two flags to chance.
        if major < 50 && access.contains(Access::INTERFACE) {
            access |= Access::ABSTRACT;
        }
        if major < 53 {
            access -= Access::MODULE;
        }
        Ok(ClassFile {
            major,
            minor,
            access,
            name,
            super_name,
            interfaces,
            this_class,
            constants: self.constants,
            fields,
            methods,
            bootstrap_methods,
            attributes,
        })
    }

    fn field(&mut self) -> Result<Field<'a>, FormatError> {
        let (info, source) = self.consume(field_parser)?;
        let access = Access::from_bits_retain(info.access_flags.bits()) - Access::ANNOTATION;
        let attributes = self.attributes(&info.attributes, source)?;
        let constant_value = attribute::find(&attributes, "ConstantValue")
            .filter(|_| access.contains(Access::STATIC))
            .map(|bytes| attribute::index(bytes).ok_or_else(|| wrong_length("ConstantValue")))
            .transpose()?;
        let (name, descriptor) = (self.utf8(info.name_index)?, self.utf8(info.descriptor_index)?);
        Ok(Field { access, name, descriptor, constant_value, attributes })
    }

    fn method(&mut self, major: u16) -> Result<Method<'a>, FormatError> {
        let (info, source) = self.consume(method_parser)?;
        let (name, descriptor) = (self.utf8(info.name_index)?, self.utf8(info.descriptor_index)?);
        let mut access = Access::from_bits_retain(info.access_flags.bits());
        if name == names::CLASS_INITIALIZER {
            // Its other flags mean nothing, and it need not say that it is static before version 51.
            access = if major < 51 { Access::STATIC } else { access & Access::STATIC };
        }
        let mut attributes = self.attributes(&info.attributes, source)?;
        let code = remove(&mut attributes, "Code").map(|bytes| self.code(bytes)).transpose()?;
        attributes.retain(|attribute| !describes_code(attribute));
        Ok(Method { access, name, descriptor, code, attributes })
    }

    fn code(&self, source: &'a [u8]) -> Result<Code<'a>, FormatError> {
        let Ok(([], info)) = code_attribute_parser(source) else { return Err(wrong_length("Code")) };
        let handlers = info.exception_table.iter().map(|row| ExceptionHandler {
            start: row.start_pc,
            end: row.end_pc,
            handler: row.handler_pc,
            catch_type: row.catch_type,
        });
        let mut attributes = self.attributes(&info.attributes, source)?;
        attributes.retain(describes_code);
        Ok(Code {
            max_stack: info.max_stack,
            max_locals: info.max_locals,
            bytes: &source[CODE_HEADER_SIZE..][..info.code.len()],
            handlers: handlers.collect(),
            attributes,
        })
    }

    fn class_attribute(&mut self) -> Result<Attribute<'a>, FormatError> {
        let (info, source) = self.consume(attribute_parser)?;
        Ok(Attribute { name: self.utf8(info.attribute_name_index)?, bytes: &source[ATTRIBUTE_HEADER_SIZE..] })
    }

    /// Finds parsed attributes in the bytes that they came from, which end with them.
    fn attributes(&self, parsed: &[AttributeInfo], source: &'a [u8]) -> Result<Vec<Attribute<'a>>, FormatError> {
        let size = |info: &AttributeInfo| ATTRIBUTE_HEADER_SIZE + info.info.len();
        let mut rest = &source[source.len() - parsed.iter().map(size).sum::<usize>()..];
        let mut attributes = Vec::with_capacity(parsed.len());
        for info in parsed {
            let bytes = &rest[ATTRIBUTE_HEADER_SIZE..size(info)];
            attributes.push(Attribute { name: self.utf8(info.attribute_name_index)?, bytes });
            rest = &rest[size(info)..];
        }
        Ok(attributes)
    }

    /// Runs one of the library's parsers, which fail only for lack of bytes. Also returns what it read.
    fn consume<T, E>(
        &mut self,
        parser: impl Fn(&'a [u8]) -> Result<(&'a [u8], T), E>,
    ) -> Result<(T, &'a [u8]), FormatError> {
        let start = self.reader.0;
        let (rest, parsed) = parser(start).map_err(|_| FormatError::Truncated)?;
        self.reader.0 = rest;
        Ok((parsed, &start[..start.len() - rest.len()]))
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, FormatError>) -> Result<Vec<T>, FormatError> {
        let count = self.u16()?;
        let mut items = Vec::with_capacity(count.into());
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn u16(&mut self) -> Result<u16, FormatError> {
        self.reader.u16().ok_or(FormatError::Truncated)
    }

    fn utf8(&self, index: u16) -> Result<&'a [u8], FormatError> {
        self.constants.utf8(index).ok_or_else(|| FormatError::Malformed(format!("constant {index} is not a name")))
    }

    fn class_name(&self, index: u16) -> Result<&'a [u8], FormatError> {
        let name = self.constants.class_name(index);
        name.ok_or_else(|| FormatError::Malformed(format!("constant {index} is not a class")))
    }
}

/// In old class files, the table may be followed by bytes that mean nothing.
fn trim_inner_classes(attribute: &mut Attribute) {
    let count = Reader(attribute.bytes).u16().unwrap_or(0);
    attribute.bytes = attribute.bytes.get(..2 + 8 * usize::from(count)).unwrap_or(attribute.bytes);
}

/// These count only inside a `Code` attribute, and no others do, so the VM can keep both levels in one list.
fn describes_code(attribute: &Attribute) -> bool {
    matches!(attribute.name, b"StackMapTable" | b"LineNumberTable" | b"LocalVariableTable" | b"LocalVariableTypeTable")
}

/// In older class files, a class's attribute of this name means nothing.
fn first_version_with(attribute: &[u8]) -> u16 {
    match attribute {
        b"Signature" | b"EnclosingMethod" => 49,
        b"BootstrapMethods" => 51,
        b"NestHost" | b"NestMembers" => 55,
        b"Record" => 60,
        b"PermittedSubclasses" => 61,
        _ => 0,
    }
}

fn bootstrap_methods(bytes: &[u8]) -> Result<Vec<BootstrapMethod>, FormatError> {
    let Ok(([], table)) = bootstrap_methods_attribute_parser(bytes) else {
        return Err(wrong_length("BootstrapMethods"));
    };
    let rows = table.bootstrap_methods.into_iter();
    Ok(rows
        .map(|row| BootstrapMethod { handle: row.bootstrap_method_ref, arguments: row.bootstrap_arguments })
        .collect())
}

fn remove<'a>(attributes: &mut Vec<Attribute<'a>>, name: &str) -> Option<&'a [u8]> {
    let position = attributes.iter().position(|attribute| attribute.name == name.as_bytes())?;
    Some(attributes.remove(position).bytes)
}

fn wrong_length(attribute: &str) -> FormatError {
    FormatError::Malformed(format!("the {attribute} attribute has the wrong length"))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{java_base, jdk_class};
    use super::*;

    #[test]
    fn constants_read_from_the_file_are_the_decoded_ones() {
        let pool = parse(jdk_class("java/lang/Long")).unwrap().constants;
        let in_file = super::super::Constants::InFile { bytes: pool.bytes, offsets: &pool.offsets };
        assert_eq!(in_file.count(), pool.view().count());
        for index in 0..=in_file.count() as u16 {
            assert_eq!(in_file.get(index), pool.view().get(index));
        }
    }

    #[test]
    fn reads_members_and_attributes() {
        let class = parse(jdk_class("java/lang/Integer")).unwrap();
        let constants = class.constants.view();
        assert_eq!(class.super_name, Some(&b"java/lang/Number"[..]));
        assert_eq!(class.access, Access::PUBLIC | Access::FINAL | Access::SUPER);
        let source = attribute::find(&class.attributes, "SourceFile").and_then(attribute::index).unwrap();
        assert_eq!(constants.utf8(source), Some(&b"Integer.java"[..]));
        let field = class.fields.iter().find(|field| field.name == b"MAX_VALUE").unwrap();
        assert_eq!(constants.get(field.constant_value.unwrap()), super::super::PoolEntry::Int(i32::MAX));
        let sum = class.methods.iter().find(|method| method.name == b"sum").unwrap();
        // iload_0, iload_1, iadd, ireturn
        assert_eq!(sum.code.as_ref().unwrap().bytes, [26, 27, 96, 172]);
    }

    #[test]
    fn every_class_of_java_base_is_well_formed() {
        assert!(java_base().len() > 5000);
        for (name, bytes) in java_base() {
            let class = parse(bytes).unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_eq!(class.name, name.as_bytes());
        }
    }

    #[test]
    fn tells_other_files_from_cut_and_padded_ones() {
        assert_eq!(parse(b"").unwrap_err(), FormatError::NotAClassFile);
        assert_eq!(parse(b"class Demo {}").unwrap_err(), FormatError::NotAClassFile);
        let bytes = jdk_class("java/util/function/Function");
        for length in 4..bytes.len() {
            assert_eq!(parse(&bytes[..length]).unwrap_err(), FormatError::Truncated);
        }
        assert!(matches!(parse(&[bytes, &[0]].concat()), Err(FormatError::Malformed(_))));
    }
}
