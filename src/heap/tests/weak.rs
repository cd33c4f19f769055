//! The order in which references are cleared.

use super::*;

impl Vm {
    fn push_reference(&mut self, class: Class, referent: usize) -> usize {
        let reference = self.push(class, 0);
        self.roots.stack[reference].set_ref(FIELDS.referent as usize, self.roots.stack[referent]);
        reference
    }

    fn referent(&self, reference: usize) -> Ref {
        self.roots.stack[reference].get_ref(FIELDS.referent as usize)
    }

    /// Empties the pending list, and answers with where its references are on the stack.
    fn take_pending(&mut self) -> Vec<usize> {
        let mut pending = Vec::new();
        while let Some(reference) = self.roots.pending.non_null() {
            pending.push(self.roots.stack.iter().position(|&root| root == reference).unwrap());
            self.roots.pending = reference.get_ref(FIELDS.discovered as usize);
            reference.set_ref(FIELDS.discovered as usize, Ref::NULL);
        }
        pending.sort();
        pending
    }
}

#[test]
fn weak_references_clear_before_finalization_and_phantoms_after() {
    for request in [YOUNG, Collection::Full] {
        let mut vm = Vm::new(16 * MEGABYTE);
        let object = vm.push(Class::Pair, 0);
        vm.roots.stack[object].set(8, 42u32);
        vm.roots.weak.push(vm.roots.stack[object]);
        let [phantom, finalizer, second_finalizer, weak] =
            [Class::Phantom, Class::Final, Class::Final, Class::Weak].map(|class| vm.push_reference(class, object));
        assert!(!vm.collect(request).references_pending);
        assert_eq!(vm.referent(weak), vm.roots.stack[object]);

        vm.roots.stack[object] = Ref::NULL;
        assert!(vm.collect(request).references_pending);
        assert!(!vm.collect(request).references_pending);
        assert_eq!(vm.take_pending(), [finalizer, second_finalizer, weak]);
        assert!(vm.referent(weak).is_null());
        assert_eq!(vm.referent(finalizer).get::<u32>(8), 42);
        assert_eq!([vm.referent(phantom), vm.roots.weak[0]], [vm.referent(finalizer); 2]);

        for reference in [finalizer, second_finalizer] {
            vm.roots.stack[reference].set_ref(FIELDS.referent as usize, Ref::NULL);
        }
        vm.collect(request);
        assert_eq!(vm.take_pending(), [phantom]);
        assert_eq!([vm.referent(phantom), vm.roots.weak[0]], [Ref::NULL; 2]);
    }
}

#[test]
fn soft_references_clear_only_as_a_last_resort() {
    let mut vm = Vm::new(16 * MEGABYTE);
    let object = vm.push(Class::Leaf, 0);
    let [soft, weak] = [Class::Soft, Class::Weak].map(|class| vm.push_reference(class, object));
    vm.roots.stack[object] = Ref::NULL;
    for request in [YOUNG, Collection::Full] {
        vm.collect(request);
        assert_eq!(vm.referent(soft).get::<u32>(0) as usize, Class::Leaf.address());
        assert_eq!(vm.referent(weak), vm.referent(soft));
    }
    vm.collect(Collection::LastResort);
    assert_eq!(vm.take_pending(), [soft, weak]);
    assert!(vm.referent(soft).is_null());
}

#[test]
fn a_reference_reached_only_through_a_finalizable_object_is_settled() {
    for request in [YOUNG, Collection::Full] {
        let mut vm = Vm::new(16 * MEGABYTE);
        let (holder, lost) = (vm.push(Class::Pair, 0), vm.push(Class::Leaf, 0));
        let weak = vm.push_reference(Class::Weak, lost);
        vm.roots.stack[holder].set_ref(16, vm.roots.stack[weak]);
        let finalizer = vm.push_reference(Class::Final, holder);
        vm.roots.stack[..finalizer].fill(Ref::NULL);
        vm.collect(request);
        vm.roots.stack[weak] = vm.referent(finalizer).get_ref(16);
        assert!(vm.referent(weak).is_null());
        assert_eq!(vm.take_pending(), [weak, finalizer]);
    }
}
