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

    /// A full collection starts with this. Where classes can be unloaded, their roots are null from now on until the
    /// tracer finds them in use.
    fn class_tracer(&mut self) -> Option<Box<dyn ClassTracer>> {
        None
    }
}

/// Follows the paths that lead from an object through a class to further objects, while a full collection marks.
pub trait ClassTracer {
    /// An object whose shape [keeps classes](super::Shape::keeps_classes) is alive. Visits the values of the roots that
    /// come back because of that.
    fn trace(&mut self, object: Ref, visit: &mut dyn FnMut(Ref));

    /// Marking has ended, and nothing has moved yet.
    fn finish(&mut self, is_live: &dyn Fn(Ref) -> bool);
}

#[inline(always)]
pub(super) fn for_each_strong(roots: &mut dyn Roots, mut visit: impl FnMut(&mut Ref)) {
    roots.table().iter_mut().for_each(&mut visit);
    visit(roots.pending_references());
    roots.strong(&mut visit);
}
