//! A limit on the work of checking one method. Its 64 KB of code can ask for the product of its blocks, its locals and
//! its handlers, each of which can be tens of thousands.

/// The steps that are left. A step is about one look at one slot or handler.
pub(super) struct Budget(usize);

impl Budget {
    /// About a second, and far more than the largest methods that compilers write need.
    pub const STEPS: usize = 1 << 27;
    pub const FOR_A_METHOD: Budget = Budget(Budget::STEPS);
    pub const UNLIMITED: Budget = Budget(usize::MAX);

    /// Answers whether there were so many steps left.
    #[must_use]
    pub fn spend(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps);
        self.0 > 0
    }
}
