//! What the collector asks of the rest of the VM.

use super::Ref;

/// The references held outside the heap. A collection may call each method several times. A call yields each of its
/// slots once, no slot belongs to two methods, and any slot may be null.
pub trait Roots {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut Ref));

    /// Further strong roots, side by side.
    fn table(&mut self) -> &mut [Ref];

    /// The roots that become null when their object dies. They are as weak as phantom references.
    fn weak(&mut self, visit: &mut dyn FnMut(&mut Ref));

    /// The head of the list of `java.lang.ref.Reference`s that await the reference handler. It is a strong root.
    fn pending_references(&mut self) -> &mut Ref;
}

#[inline(always)]
pub(super) fn for_each_strong(roots: &mut dyn Roots, mut visit: impl FnMut(&mut Ref)) {
    roots.table().iter_mut().for_each(&mut visit);
    visit(roots.pending_references());
    roots.strong(&mut visit);
}
