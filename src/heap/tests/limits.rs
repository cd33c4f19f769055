//! The heap's bounds, and what it leaves alone.

use super::*;

const PAIR_BYTES: usize = 24;

#[test]
fn a_long_list_can_fill_the_heap_and_the_program_can_recover() {
    let mut vm = Vm::new(16 * MEGABYTE);
    vm.roots.stack.push(Ref::NULL);
    while vm.try_extend_list().is_some() {}
    assert!((15 * MEGABYTE..=16 * MEGABYTE).contains(&(vm.list_length() * PAIR_BYTES)));
    assert!(vm.count(CollectionKind::Full) < 12);
    assert!(vm.reports.iter().all(|report| report.bytes_before <= 16 * MEGABYTE));

    vm.roots.stack[0] = Ref::NULL;
    vm.push(Class::Bytes, 15 * MEGABYTE);
}

#[test]
fn one_array_can_take_nearly_all_of_the_heap() {
    let mut vm = Vm::new(32 * MEGABYTE);
    for _ in 0..3 {
        vm.push(Class::Bytes, 31 * MEGABYTE);
        assert!((0..100_000).all(|_| vm.try_make(Class::Pair, 0).is_some()));
        assert_eq!(vm.try_make(Class::Bytes, 2 * MEGABYTE), None);
        vm.roots.stack.clear();
    }
    assert_eq!(vm.try_make(Class::Objects, i32::MAX as usize), None);
}

#[test]
fn collections_that_keep_freeing_next_to_nothing_end_in_failure() {
    let mut vm = Vm::new(32 * MEGABYTE);
    vm.push(Class::Bytes, 32 * MEGABYTE - 200_000);
    assert!((0..100).any(|_| vm.try_make(Class::Bytes, 120_000).is_none()));
    assert!(vm.try_make(Class::Pair, 0).is_some());
}

#[test]
fn allocation_beyond_the_limit_succeeds_in_a_full_heap() {
    let mut vm = Vm::new(4 * MEGABYTE);
    vm.roots.stack.push(Ref::NULL);
    while vm.try_extend_list().is_some() {}
    let array = vm.heap.allocate_beyond_limit(Class::Bytes.shape().array_words(MEGABYTE), false).zeroed();
    assert_eq!(array.get::<u64>(MEGABYTE), 0);
    assert!(vm.heap.used_bytes() > vm.heap.max_bytes());
}

#[test]
fn a_full_collection_gives_memory_back() {
    let mut vm = Vm::new(256 * MEGABYTE);
    vm.push(Class::Bytes, 64 * MEGABYTE);
    assert!(vm.heap.committed_bytes() > 64 * MEGABYTE);
    vm.roots.stack.clear();
    assert!(vm.collect(Collection::Full).capacity < 8 * MEGABYTE);
}

#[test]
fn a_full_collection_does_not_write_to_objects_that_stay() {
    let mut vm = Vm::new(16 * MEGABYTE);
    vm.roots.stack.push(Ref::NULL);
    (0..10_000).for_each(|_| vm.try_extend_list().unwrap());
    vm.collect(Collection::Full);
    let old = vm.heap.old_bytes();
    // SAFETY: these are pages of this test's heap. A write to them crashes the test.
    assert_eq!(unsafe { libc::mprotect(old.as_ptr() as _, old.len(), libc::PROT_READ) }, 0);
    vm.collect(Collection::Full);
    assert_eq!(vm.list_length(), 10_000);
}

#[test]
fn a_little_garbage_at_the_bottom_does_not_move_what_lies_above() {
    let mut vm = Vm::new(64 * MEGABYTE);
    let [garbage, array] = [1000, 100_000].map(|length| vm.push(Class::Objects, length));
    vm.push(Class::Bytes, 10_000);
    vm.collect(Collection::Full);
    let place = vm.roots.stack[array];
    vm.roots.stack[garbage] = Ref::NULL;
    while vm.count(CollectionKind::Full) < 2 {
        vm.try_make(Class::Bytes, 4 * MEGABYTE).unwrap();
    }
    assert_eq!(vm.roots.stack[array], place);

    // The array's first card starts in the gap.
    let leaf = vm.push(Class::Leaf, 0);
    place.set_element(0, vm.roots.stack[leaf]);
    vm.collect(YOUNG);
    assert_eq!(place.element(0), vm.roots.stack[leaf]);
}

#[test]
fn stress_moves_old_objects_too_and_poisons_their_places() {
    let mut vm = Vm::new(16 * MEGABYTE);
    vm.heap.set_stress(true);
    let leaf = vm.push(Class::Leaf, 0);
    vm.collect(Collection::Full);
    for _ in 0..3 {
        let before = vm.roots.stack[leaf];
        while vm.collect(YOUNG).kind != CollectionKind::Full {}
        assert_eq!(vm.roots.stack[leaf].get::<u32>(0) as usize, Class::Leaf.address());
        assert_ne!(before.get::<u32>(0) as usize, Class::Leaf.address());
    }
}
