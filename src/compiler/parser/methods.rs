//! What one compilation knows of each method, asked of the VM once.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::blocks::{BlockMap, Obstacle};
use super::intrinsics::{Intrinsic, intrinsic_for};
use crate::classfile::Kind;
use crate::classfile::bytecode::Bci;
use crate::compiler::code::DeoptReason;
use crate::compiler::host::{ClassId, Host, MethodId, MethodInfo};
use crate::compiler::ir::Stamp;
use crate::compiler::profile::{Counters, MethodProfile, SiteProfile, TypeProfile};

/// The frequency of a call that a young profile has not seen.
const NOT_YET_SEEN: f32 = 0.002;

pub struct Methods<'h> {
    host: &'h dyn Host,
    known: RefCell<FxHashMap<MethodId, Rc<Method<'h>>>>,
    /// Whether the parser inlines trivial methods.
    pub inlines: bool,
}

pub struct Method<'h> {
    pub id: MethodId,
    pub info: MethodInfo,
    pub(super) intrinsic: Option<Intrinsic>,
    host: &'h dyn Host,
    profile: OnceCell<MethodProfile>,
    counters: OnceCell<Option<Counters>>,
    blocks: OnceCell<Result<BlockMap, Obstacle>>,
}

impl<'h> Methods<'h> {
    pub fn new(host: &'h dyn Host, inlines: bool) -> Methods<'h> {
        Methods { host, known: RefCell::default(), inlines }
    }

    pub fn get(&self, id: MethodId) -> Rc<Method<'h>> {
        let host = self.host;
        let new = || {
            let info = host.method(id);
            Method {
                id,
                intrinsic: intrinsic_for(host, &info),
                info,
                host,
                profile: OnceCell::new(),
                counters: OnceCell::new(),
                blocks: OnceCell::new(),
            }
        };
        self.known.borrow_mut().entry(id).or_insert_with(|| Rc::new(new())).clone()
    }
}

impl Method<'_> {
    pub fn may_be_intrinsic(&self) -> bool {
        self.intrinsic.is_some()
    }

    pub fn profile(&self) -> &MethodProfile {
        self.profile.get_or_init(|| self.host.profile(self.id))
    }

    pub fn counters(&self) -> Option<&Counters> {
        self.counters.get_or_init(|| self.host.counters(self.id)).as_ref()
    }

    pub fn blocks(&self) -> Result<&BlockMap, Obstacle> {
        self.blocks.get_or_init(|| BlockMap::new(&self.info)).as_ref().map_err(|obstacle| *obstacle)
    }

    /// The stamp of a parameter or the result, by its descriptor. The verifier lets any int pass for a smaller type.
    pub fn declared_stamp(&self, descriptor: &[u8]) -> Stamp {
        let kind = Kind::of(descriptor).on_stack();
        let is_informative = kind == Kind::Reference && descriptor != b"Ljava/lang/Object;";
        let class = if is_informative { self.host.find_class(self.info.holder, descriptor) } else { None };
        Stamp::declared(self.host, kind, class)
    }

    /// Whether what the profile did not see at an instruction may be left out.
    pub fn trusts_profile(&self, bci: Bci, reason: DeoptReason) -> bool {
        self.profile().is_mature && !self.profile().has_failed(bci, reason)
    }

    pub fn types_at(&self, bci: Bci) -> Option<&TypeProfile> {
        if let SiteProfile::Types(types) = self.profile().sites.get(&bci)? { Some(types) } else { None }
    }

    /// The one class that an instruction has met, if code may count on that.
    pub fn only_class_at(&self, bci: Bci) -> Option<ClassId> {
        let types = self.types_at(bci).filter(|types| types.classes.len() == 1 && types.others == 0)?;
        self.trusts_profile(bci, DeoptReason::TypeProfile).then(|| types.classes[0].0)
    }

    /// How often a call runs for each invocation of this method.
    pub fn call_frequency(&self, bci: Bci) -> f32 {
        let count = match self.profile().sites.get(&bci) {
            _ if self.profile().invocations == 0 => return 1.0,
            Some(SiteProfile::Call { count }) => *count as f32,
            Some(SiteProfile::Types(types)) => types.total() as f32,
            _ => 0.0,
        };
        let frequency = count / self.profile().invocations as f32;
        if self.profile().is_mature { frequency } else { frequency.max(NOT_YET_SEEN) }
    }

    /// The bytes of code that the parser will not leave out.
    pub fn expected_size(&self) -> usize {
        let is_expected = |bci, goes_on: bool| match self.profile().sites.get(&bci) {
            Some(&SiteProfile::Branch { taken, not_taken }) if self.trusts_profile(bci, DeoptReason::Unreached) => {
                (if goes_on { not_taken } else { taken }) > 0
            }
            _ => true,
        };
        let has_thrown = !self.profile().exceptions.is_empty();
        self.blocks().map_or(self.info.code.len(), |map| map.reachable_size(has_thrown, is_expected))
    }
}

impl TypeProfile {
    /// How many objects were seen.
    pub fn total(&self) -> u64 {
        self.classes.iter().map(|&(_, count)| u64::from(count)).sum::<u64>() + u64::from(self.others)
    }
}
