//! Loader constraints (JVMS 5.3.4). Where classes of two loaders meet in a field or method, both loaders must mean the
//! same class by each name in its type, now or whenever they come to load it. Verified code and the compiler go by names,
//! and would otherwise take one class for another.
//!
//! A snapshot has no constraints, since it has only the JDK's classes.

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::exceptions::*;
use super::link_error::{self, origin};
use super::unloading::is_unloaded;
use super::{ClassRef, Loader, MethodRef, Thread, arena, dispatch};
use crate::classfile::{descriptor, names};

/// By the name of a class. No loader is in two groups of one name. It is locked before any loader's table.
static GROUPS: Mutex<FxHashMap<Box<[u8]>, Vec<Group>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// Loaders that must agree on a name. It keeps neither them nor the class loaded.
#[derive(Default)]
struct Group {
    loaders: FxHashSet<u32>,
    /// What one of them has loaded.
    class: Option<ClassRef>,
}

impl Group {
    fn has(&self, loader: &Loader) -> bool {
        self.loaders.contains(&arena::address(loader))
    }
}

/// Only the JDK defines classes in `java`, and each once.
fn is_reserved(name: &[u8]) -> bool {
    name.starts_with(b"java/")
}

/// The first type in a field or method descriptor on whose class two loaders do not `agree`.
pub(super) fn disputed_type<'a>(
    member: &'a [u8],
    one: &Loader,
    other: &Loader,
    agree: fn(&[u8], [&Loader; 2]) -> bool,
) -> Option<&'a [u8]> {
    let is_disputed = |part: &&[u8]| match &part[names::dimensions(part)..] {
        [b'L', name @ .., b';'] => !is_reserved(name) && !agree(name, [one, other]),
        _ => false,
    };
    match member {
        _ if std::ptr::eq(one, other) => None,
        [b'(', ..] => descriptor::parameters(member).chain([descriptor::result(member)]).find(is_disputed),
        _ => Some(member).filter(is_disputed),
    }
}

/// Whether the loaders are already bound to agree on the name.
pub(super) fn is_imposed(name: &[u8], loaders: [&Loader; 2]) -> bool {
    match loaders.map(|loader| loader.find_loaded(name)) {
        [Some(first), Some(second)] => first == second,
        _ => GROUPS.lock().get(name).into_iter().flatten().any(|group| loaders.iter().all(|loader| group.has(loader))),
    }
}

/// Binds the loaders to agree on the name, unless it is too late for that.
pub(super) fn impose(name: &[u8], loaders: [&Loader; 2]) -> bool {
    let mut all = GROUPS.lock();
    let loaded = loaders.map(|loader| loader.find_loaded(name));
    if let [Some(first), Some(second)] = loaded {
        return first == second;
    }
    let groups = all.entry(name.into()).or_default();
    let is_involved = |group: &Group| loaders.iter().any(|loader| group.has(loader));
    let mut classes = groups.iter().filter(|group| is_involved(group)).map(|group| group.class).chain(loaded).flatten();
    let class = classes.next();
    if classes.any(|other| Some(other) != class) {
        return false;
    }
    let mut joined = FxHashSet::from_iter(loaders.map(arena::address));
    for Group { mut loaders, .. } in groups.extract_if(.., |group| is_involved(group)) {
        // One group can have thousands of loaders, which should not move for each new one.
        if loaders.len() > joined.len() {
            std::mem::swap(&mut loaders, &mut joined);
        }
        joined.extend(loaders);
    }
    groups.push(Group { loaders: joined, class });
    true
}

/// Lets a loader `record` a class under its name, unless it must agree with one that has loaded another.
pub(super) fn admit(
    thread: &Thread,
    loader: &Loader,
    class: ClassRef,
    record: impl FnOnce() -> ClassRef,
) -> Result<ClassRef> {
    if is_reserved(class.name) {
        return Ok(record());
    }
    let mut all = GROUPS.lock();
    let earlier = match all.get_mut(class.name).into_iter().flatten().find(|group| group.has(loader)) {
        Some(&mut Group { class: Some(earlier), .. })
            if earlier != class && loader.find_loaded(class.name).is_none() =>
        {
            earlier
        }
        Some(group) => return Ok(*group.class.insert(record())),
        None => return Ok(record()),
    };
    drop(all);
    let (kind, earlier_kind) = (link_error::kind(class), link_error::kind(earlier));
    let [loader, earlier_loader] = [loader, earlier.loader].map(describe_loader);
    let message = format!(
        "loader constraint violation: loader {loader} wants to load {kind} {class}. A different {earlier_kind} with the \
         same name was previously loaded by {earlier_loader}. ({})",
        origin(earlier)
    );
    thread.throw(&LINKAGE_ERROR, message)
}

/// Imposes the constraints of the methods that a class overrides and implements (JVMS 5.4.2).
pub(super) fn impose_on_selection(thread: &Thread, class: ClassRef) -> Result<()> {
    let dispute = |(selected, declared): (MethodRef, MethodRef)| {
        let disputed = disputed_type(selected.descriptor, selected.holder().loader, declared.holder().loader, impose)?;
        Some(link_error::describe_selection_dispute(class, selected, declared, disputed))
    };
    let first = dispatch::overriders(class).chain(dispatch::implementations(class)).find_map(dispute);
    first.map_or(Ok(()), |message| thread.throw(&LINKAGE_ERROR, message))
}

/// Follows a collection that has unloaded something.
pub(super) fn forget_unloaded() {
    GROUPS.lock().retain(|_, groups| {
        groups.retain_mut(|group| {
            group.loaders.retain(|&loader| !is_unloaded(loader));
            group.class.take_if(|class| is_unloaded(class.id()));
            // A lone loader stays bound to a class, whose instances it may have been handed.
            group.loaders.len() + usize::from(group.class.is_some()) > 1
        });
        !groups.is_empty()
    });
}
