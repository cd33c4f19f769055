//! Mutates a random graph of objects beside a model of it, and compares the two.

use std::collections::HashMap;
use std::io::Write;
use std::os::fd::AsRawFd;

use super::*;
use crate::heap::address_space::OLD;

/// Free in instances and arrays alike.
const ID_OFFSET: usize = 12;
const ROOT_COUNT: usize = 64;
const COLLECTOR_BITS: u32 = 0b111_1100;

struct Node {
    class: Class,
    length: usize,
    mark: u32,
    /// By slot number; 0 is null.
    children: Vec<usize>,
}

impl Node {
    fn offset(&self, slot: usize) -> usize {
        match self.class {
            Class::Objects => ARRAY_BASE_OFFSET + slot * size_of::<Ref>(),
            Class::Weak => FIELDS.referent as usize,
            class => class.shape().references[slot] as usize,
        }
    }
}

struct World {
    vm: Vm,
    random: fastrand::Rng,
    /// By id.
    nodes: Vec<Node>,
    root_ids: [usize; ROOT_COUNT],
    weak_ids: [usize; ROOT_COUNT],
}

fn id_of(object: Ref) -> usize {
    object.non_null().map_or(0, |object| object.get::<u32>(ID_OFFSET) as usize)
}

impl World {
    fn new(seed: u64, max_bytes: usize) -> World {
        let mut vm = Vm::new(max_bytes);
        vm.roots.stack = vec![Ref::NULL; ROOT_COUNT / 2];
        vm.roots.table = vec![Ref::NULL; ROOT_COUNT / 2];
        vm.roots.weak = vec![Ref::NULL; ROOT_COUNT];
        let null = Node { class: Class::Leaf, length: 0, mark: 0, children: Vec::new() };
        let random = fastrand::Rng::with_seed(seed);
        World { vm, random, nodes: vec![null], root_ids: [0; ROOT_COUNT], weak_ids: [0; ROOT_COUNT] }
    }

    fn root(&mut self, index: usize) -> &mut Ref {
        let roots = &mut self.vm.roots;
        let slots = if index.is_multiple_of(2) { &mut roots.stack } else { &mut roots.table };
        &mut slots[index / 2]
    }

    /// The end of a short random walk from a root.
    fn pick(&mut self) -> Ref {
        let index = self.random.usize(..ROOT_COUNT);
        let mut object = *self.root(index);
        for _ in 0..self.random.usize(..8) {
            let node = &self.nodes[id_of(object)];
            if node.children.is_empty() || node.class == Class::Weak {
                break;
            }
            let child = object.get_ref(node.offset(self.random.usize(..node.children.len())));
            object = child.non_null().unwrap_or(object);
        }
        object
    }

    fn make(&mut self) -> Ref {
        let (class, length) = match self.random.usize(..2000) {
            0 => (Class::Objects, self.random.usize(..20_000)),
            1 => (Class::Bytes, self.random.usize(..400_000)),
            2..200 => (Class::Objects, self.random.usize(..100)),
            200..400 => (Class::Bytes, self.random.usize(..100)),
            400..450 => (Class::Wide, 0),
            450..500 => (Class::Weak, 0),
            500..800 => (Class::Leaf, 0),
            _ => (Class::Pair, 0),
        };
        let object = self.vm.try_make(class, length).unwrap();
        let mark = self.random.u32(..) & !COLLECTOR_BITS;
        object.set(MARK_OFFSET, mark);
        object.set(ID_OFFSET, self.nodes.len() as u32);
        let slots = match class {
            Class::Objects => length,
            Class::Weak => 1,
            _ => class.shape().references.len(),
        };
        if class == Class::Bytes {
            object.elements().fill(mark.to_be_bytes()[0]);
        }
        let mut node = Node { class, length, mark, children: vec![0; slots] };
        for _ in 0..slots.min(2) {
            let (slot, child) = (self.random.usize(..slots), self.pick());
            // As in compiled code, a new object's cards are not marked.
            object.set(node.offset(slot), child.0);
            node.children[slot] = id_of(child);
        }
        self.nodes.push(node);
        object
    }

    fn step(&mut self) {
        let value = match self.random.usize(..20) {
            0 => Ref::NULL,
            1..4 => self.pick(),
            _ => self.make(),
        };
        let index = self.random.usize(..ROOT_COUNT);
        match self.random.usize(..200) {
            0 => (*self.root(index), self.root_ids[index]) = (value, id_of(value)),
            1..10 => (self.vm.roots.weak[index], self.weak_ids[index]) = (value, id_of(value)),
            _ => {
                let holder = self.pick();
                let node = &mut self.nodes[id_of(holder)];
                if !node.children.is_empty() && node.class != Class::Weak {
                    let slot = self.random.usize(..node.children.len());
                    node.children[slot] = id_of(value);
                    holder.set(node.offset(slot), value.0);
                    let at_start = node.class != Class::Objects && self.random.bool();
                    holder.mark_card(if at_start { 0 } else { node.offset(slot) });
                }
            }
        }
    }

    /// After a full collection the heap must be `exact`: hold nothing more than the model does.
    fn check(&mut self, exact: bool) {
        let mut work: Vec<_> = (0..ROOT_COUNT).map(|index| (*self.root(index), self.root_ids[index])).collect();
        let mut weak: Vec<_> = self.vm.roots.weak.iter().copied().zip(self.weak_ids).collect();
        let mut places = HashMap::new();
        while let Some((object, id)) = work.pop() {
            assert_eq!(id_of(object), id);
            if id == 0 {
                continue;
            }
            if let Some(known) = places.insert(id, object) {
                assert_eq!(known, object, "an object has two copies");
                continue;
            }
            let node = &self.nodes[id];
            assert_eq!(object.get::<u32>(0) as usize, node.class.address());
            assert_eq!(object.get::<u32>(MARK_OFFSET) & !COLLECTOR_BITS, node.mark);
            if node.class == Class::Bytes {
                assert!(object.elements::<u8>() == vec![node.mark.to_be_bytes()[0]; node.length]);
            }
            let children = node.children.iter().enumerate().map(|(slot, &id)| (object.get_ref(node.offset(slot)), id));
            if node.class == Class::Weak { &mut weak } else { &mut work }.extend(children);
        }
        for (object, id) in weak {
            match places.get(&id) {
                Some(&place) => assert_eq!(object, place),
                None => assert!(object.is_null() || !exact && id_of(object) == id),
            }
        }
        if exact {
            assert_eq!(self.vm.heap.used_bytes(), places.values().map(|object| object.words() * WORD).sum::<usize>());
        }
    }

    /// Plays the reference handler, which unlinks the pending references.
    fn drop_pending(&mut self) {
        while let Some(reference) = self.vm.roots.pending.non_null() {
            assert!(reference.get_ref(FIELDS.referent as usize).is_null());
            self.vm.roots.pending = reference.get_ref(FIELDS.discovered as usize);
            reference.set_ref(FIELDS.discovered as usize, Ref::NULL);
        }
    }

    fn collect_and_check(&mut self, request: Collection) {
        self.drop_pending();
        self.vm.collect(request);
        self.check(request == Collection::Full);
    }

    fn run(&mut self, rounds: usize) {
        for _ in 0..rounds {
            (0..self.random.usize(..4000)).for_each(|_| self.step());
            let request = match self.random.usize(..20) {
                0 => Collection::Full,
                // More than the old space may grow by, which makes an automatic full collection.
                1..3 => Collection::Young { wanted_words: self.vm.heap.max_bytes() / WORD / 8 * 7 },
                _ => YOUNG,
            };
            self.collect_and_check(request);
        }
    }
}

#[test]
fn random_graphs_survive_collections() {
    for seed in 0..6 {
        let mut world = World::new(seed, (16 << seed) * MEGABYTE);
        world.run(60);
        assert!(world.vm.count(CollectionKind::Young) > 0 && world.vm.count(CollectionKind::Full) > 0);
    }
}

/// Enough is alive that every collection is shared. The model's graph hangs among long lists that cross each other.
#[test]
fn threads_share_collections() {
    const LISTS: usize = 500;
    let mut world = World::new(30, 256 * MEGABYTE);
    world.vm.heap.set_processors(4);
    world.run(5);
    let heads = world.vm.push(Class::Objects, LISTS);
    for round in 1..=2000 {
        for list in 0..LISTS {
            let pair = world.vm.try_make(Class::Pair, 0).unwrap();
            let heads = world.vm.roots.stack[heads];
            pair.set(ID_OFFSET, round * LISTS as u32 + list as u32);
            pair.set_ref(16, heads.element(list));
            pair.set_ref(20, heads.element(list / 2));
            heads.set_element(list, pair);
            world.vm.push(Class::Leaf, 0);
            world.vm.roots.stack.pop();
        }
        (0..10).for_each(|_| world.step());
    }
    world.collect_and_check(YOUNG);
    world.vm.collect(Collection::Full);
    world.check(false);
    let mut row: Vec<Ref> = (0..LISTS).map(|list| world.vm.roots.stack[heads].element(list)).collect();
    for round in (1..=2000).rev() {
        for (list, &pair) in row.iter().enumerate() {
            assert_eq!(id_of(pair), round * LISTS + list);
            assert_eq!(pair.get_ref(20), if list == 0 { pair.get_ref(16) } else { row[list / 2] });
        }
        row.iter_mut().for_each(|pair| *pair = pair.get_ref(16));
    }
    assert!(row.iter().all(|pair| pair.is_null()));
}

#[test]
fn random_graphs_survive_stress() {
    for seed in 10..13 {
        let mut world = World::new(seed, 64 * MEGABYTE);
        world.vm.heap.set_stress(true);
        world.run(40);
        assert!(world.vm.reports.len() > 200);
    }
}

#[test]
fn a_saved_heap_is_adopted_from_a_file() {
    let mut world = World::new(20, 64 * MEGABYTE);
    world.run(10);
    let ballast = world.vm.push(Class::Bytes, 5 * MEGABYTE);
    world.vm.roots.stack[ballast].elements().fill(1u8);
    world.drop_pending();
    world.vm.collect(Collection::Full);
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(world.vm.heap.old_bytes()).unwrap();
    let bytes = world.vm.heap.old_bytes().len();

    drop(world.vm.heap);
    world.vm.heap = Heap::new(64 * MEGABYTE).unwrap();
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_FIXED);
    // SAFETY: this replaces part of the new heap's empty old space.
    let mapped = unsafe { libc::mmap(OLD.start as _, bytes, protection, flags, file.as_raw_fd(), 0) };
    assert_eq!(mapped as usize, OLD.start);
    world.vm.heap.adopt(bytes);
    world.vm.heap.set_reference_fields(FIELDS);
    world.vm.roots.stack.pop();
    world.check(false);
    world.run(20);

    // Memory that the file once filled must come back zero.
    world.collect_and_check(Collection::Full);
    world.vm.push(Class::Bytes, 20 * MEGABYTE);
}
