//! Instructions on fields, arrays, allocation and types.

use super::{Parser, Step};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::RuntimeCall;
use crate::compiler::code::DeoptReason;
use crate::compiler::host::{ClassId, FieldInfo};
use crate::compiler::ir::{Access, Alias, Comparison, NodeId, ObjectStamp, Op, Stamp, TypeTest, decide_by_type};

/// A `multianewarray` that makes more arrays than this is left to the VM.
const MOST_INLINE_ARRAYS: i64 = 13;

impl Parser<'_, '_> {
    fn field(&mut self, index: u16, is_static: bool, is_store: bool) -> Step<(FieldInfo, Access)> {
        let host = self.build.host;
        let field = self.resolved(host.resolve_field(self.method.id, index, is_static, is_store))?;
        if is_static {
            self.initialize(field.holder)?;
        }
        // The collector clears this one, so each load must stay where it is.
        let is_referent = field.name == "referent" && host.class(field.holder).name == "java/lang/ref/Reference";
        let alias = if is_referent { Alias::Any } else { Alias::Field(self.build.field_id(&field)) };
        let access = Access { is_ordered: field.is_volatile, ..Access::at(field.kind, field.offset as i32, alias) };
        Ok((field, access))
    }

    fn field_address(&mut self, is_static: bool) -> Step<[NodeId; 3]> {
        Ok([if is_static { NodeId::NONE } else { self.pop_non_null()? }, NodeId::NONE, NodeId::NONE])
    }

    pub(super) fn load_field(&mut self, index: u16, is_static: bool) -> Step {
        let (field, access) = self.field(index, is_static, false)?;
        let address = self.field_address(is_static)?;
        let stamp = Stamp::declared(self.build.host, field.kind, field.class);
        let value = self.build.load(access, address, stamp);
        self.push(value);
        Ok(())
    }

    pub(super) fn store_field(&mut self, index: u16, is_static: bool) -> Step {
        let (field, access) = self.field(index, is_static, true)?;
        let value = self.frame.pop(field.kind);
        let value = if field.kind == Kind::Boolean { self.build.narrow(value, Kind::Boolean) } else { value };
        let address = self.field_address(is_static)?;
        self.build.store(access, address, value);
        if field.is_volatile {
            self.build.effect(Op::Fence { is_full: true }, &[]);
        }
        self.side_effect();
        Ok(())
    }

    fn element_address(&mut self) -> Step<[NodeId; 3]> {
        let index = self.frame.pop(Kind::Int);
        let array = self.pop_non_null()?;
        let length = self.build.value(Op::ArrayLength, &[array]);
        let test = self.build.compare(Comparison::Below, index, length);
        let anchor = self.check(test, DeoptReason::BoundsCheck, RuntimeCall::NewIndexException, &[index, length])?;
        Ok([array, index, anchor])
    }

    pub(super) fn load_element(&mut self, kind: Kind) -> Step {
        let address = self.element_address()?;
        let stamp = if kind == Kind::Reference { self.build.element_stamp(address[0]) } else { Stamp::of(kind) };
        let value = self.build.load(Access::element(kind), address, stamp);
        self.push(value);
        Ok(())
    }

    pub(super) fn store_element(&mut self, kind: Kind) -> Step {
        let mut value = self.frame.pop(kind);
        let address = self.element_address()?;
        self.count_tested_class(address[0]);
        match kind {
            Kind::Reference if !self.build.object_stamp(value).is_null => self.check_element(address[0], value)?,
            Kind::Byte if self.build.integer_stamp(value).bits & !1 != 0 => {
                // The same instruction serves arrays of booleans, which keep one bit.
                let (class, offset) = (self.class_of(address[0]), self.build.host.layout().class.element_kind);
                let element_kind = self.build.read(Kind::Byte, class, offset);
                let is_boolean = self.build.compare_with(Comparison::Equal, element_kind, Kind::Boolean as i64);
                let [one_bit, all_bits] = [1, -1].map(|mask| self.build.int(mask));
                let mask = self.build.select(is_boolean, one_bit, all_bits);
                value = self.build.binary(BinaryOp::And, value, mask);
            }
            _ => {}
        }
        self.build.store(Access::element(kind), address, value);
        self.side_effect();
        Ok(())
    }

    fn class_of(&mut self, object: NodeId) -> NodeId {
        self.build.value(Op::ClassOf, &[object])
    }

    /// Checks that an array of references may hold a value.
    fn check_element(&mut self, array: NodeId, value: NodeId) -> Step {
        let array = self.speculate_on_class(array)?;
        let (class, offset) = (self.class_of(array), self.build.host.layout().class.component);
        let component = self.build.read(Kind::Int, class, offset);
        let check = |parser: &mut Self, test| {
            parser.check(test, DeoptReason::ArrayStore, RuntimeCall::NewArrayStoreException, &[value]).map(drop)
        };
        if let Some(component) = self.build.as_class(component) {
            let test = self.build.instance_of(value, TypeTest::cast(component));
            return check(self, test);
        }
        let is_null = self.build.is_null(value);
        let [null, object] = self.build.branch(is_null, 0.1);
        self.build.control = object.expect("the value is not known to be null");
        let object = self.build.graph.pi(value, ObjectStamp::NON_NULL, self.build.control);
        let class = self.class_of(object);
        let test = self.build.test(Op::IsSubtype, &[class, component]);
        check(self, test)?;
        if let Some(null) = null {
            self.build.merge([null, self.build.control]);
        }
        Ok(())
    }

    /// Guards that an object, which is not null, has the one class that the profile saw here, if there is one.
    pub(super) fn speculate_on_class(&mut self, object: NodeId) -> Step<NodeId> {
        let Some(test) = self.method.only_class_at(self.bci()).filter(|_| !self.is_economy()).map(TypeTest::exact)
        else {
            return Ok(object);
        };
        if decide_by_type(test, self.build.object_stamp(object), self.build.host).is_some() {
            return Ok(object);
        }
        let is_exact = self.build.instance_of(object, test);
        let anchor = self.guard(is_exact, DeoptReason::TypeProfile)?;
        Ok(self.build.pi(object, ObjectStamp::passing(test), anchor))
    }

    /// The operand of a type test, with what the profile says of it if the test needs that.
    fn pop_tested(&mut self, class: ClassId) -> Step<NodeId> {
        let (object, bci) = (self.frame.pop(Kind::Reference), self.bci());
        self.count_tested_class(object);
        let is_decided =
            decide_by_type(TypeTest::cast(class), self.build.object_stamp(object), self.build.host).is_some();
        let never_null = self.method.types_at(bci).is_some_and(|types| !types.saw_null && types.total() > 0);
        if is_decided || self.is_economy() || !never_null || !self.method.trusts_profile(bci, DeoptReason::NullCheck) {
            return Ok(object);
        }
        let test = !self.build.is_null(object);
        let anchor = self.guard(test, DeoptReason::NullCheck)?;
        let object = self.build.pi(object, ObjectStamp::NON_NULL, anchor);
        if self.build.host.class(class).is_final { Ok(object) } else { self.speculate_on_class(object) }
    }

    /// The class of a type test. Null passes a cast to one that is unresolved, and is no instance of it.
    fn tested_class(&mut self, index: u16) -> Step<Option<ClassId>> {
        let class = self.build.host.resolve_class(self.method.id, index);
        if class.is_none() {
            let is_null = self.build.is_null(self.frame.slots[self.frame.top - 1]);
            self.guard(is_null, DeoptReason::Unresolved)?;
        }
        Ok(class)
    }

    pub(super) fn check_cast(&mut self, index: u16) -> Step {
        let Some(class) = self.tested_class(index)? else { return Ok(()) };
        let object = self.pop_tested(class)?;
        let test = self.build.instance_of(object, TypeTest::cast(class));
        let arguments = [object, self.build.class_constant(class)];
        self.push(object);
        self.check(test, DeoptReason::ClassCast, RuntimeCall::NewClassCastException, &arguments).map(drop)
    }

    pub(super) fn instance_of(&mut self, index: u16) -> Step {
        let test = match self.tested_class(index)? {
            Some(class) => {
                let object = self.pop_tested(class)?;
                self.build.instance_of(object, TypeTest::subtype(class))
            }
            None => {
                self.frame.pop(Kind::Reference);
                self.build.truth(false)
            }
        };
        let value = self.build.boolean(test);
        self.push(value);
        Ok(())
    }

    pub(super) fn new_instance(&mut self, index: u16) -> Step {
        let class = self.resolved(self.build.host.resolve_class(self.method.id, index))?;
        let info = self.build.host.class(class);
        if info.is_abstract || info.is_interface {
            return self.deoptimize(DeoptReason::Linkage);
        }
        self.initialize(class)?;
        let state = self.replay_state();
        let object = self.build.new_instance(class, state);
        self.push(object);
        Ok(())
    }

    pub(super) fn new_array(&mut self, element: Option<ClassId>) -> Step {
        let element = self.resolved(element)?;
        let length = self.frame.pop(Kind::Int);
        self.check_length(length)?;
        let state = self.replay_state();
        let array = self.build.new_array(element, length, state);
        self.push(array);
        Ok(())
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Step {
        let host = self.build.host;
        let class = self.resolved(host.resolve_class(self.method.id, index))?;
        let int = self.resolved(host.find_class(self.method.info.holder, b"I"))?;
        self.frame.top -= usize::from(dimensions);
        let lengths = self.frame.slots[self.frame.top..self.top_before].to_vec();
        lengths.iter().try_for_each(|&length| self.check_length(length))?;
        let state = self.replay_state();
        if self.array_count(&lengths).is_some_and(|count| count <= MOST_INLINE_ARRAYS) {
            let array = self.new_nested_arrays(class, &lengths, state);
            self.push(array);
            return Ok(());
        }
        let count = self.build.int(dimensions.into());
        let list = self.build.new_array(int, count, state);
        for (place, &length) in (0..).zip(&lengths) {
            let place = self.build.int(place);
            self.build.store(Access::element(Kind::Int), [list, place, NodeId::NONE], length);
        }
        let inputs = [self.build.class_constant(class), list, state];
        let stamp = Stamp::Object(ObjectStamp::exactly(class));
        let array = self.build.emit(Op::Runtime(RuntimeCall::NewMultiArray), &inputs, stamp);
        self.push(array);
        Ok(())
    }

    /// How many arrays these lengths call for, if that is known.
    fn array_count(&self, lengths: &[NodeId]) -> Option<i64> {
        let mut outer = lengths.iter().rev().skip(1);
        outer.try_fold(1i64, |inner, &length| inner.checked_mul(self.build.as_integer(length)?)?.checked_add(1))
    }

    /// Spells out a `multianewarray` whose lengths, but for the last, are constants.
    fn new_nested_arrays(&mut self, class: ClassId, lengths: &[NodeId], state: NodeId) -> NodeId {
        let element = self.build.host.class(class).component.expect("the verifier has counted the dimensions");
        let array = self.build.new_array(element, lengths[0], state);
        let rows = self.build.as_integer(lengths[0]).filter(|_| lengths.len() > 1);
        for index in 0..rows.unwrap_or(0) {
            let (row, index) = (self.new_nested_arrays(element, &lengths[1..], state), self.build.int(index as i32));
            self.build.store(Access::element(Kind::Reference), [array, index, NodeId::NONE], row);
        }
        array
    }
}
