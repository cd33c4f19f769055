//! The instructions that code may use.

use crate::compiler::ir::kernel::Level;

/// What a processor has beyond x86-64-v2, which is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cpu {
    pub avx: bool,
    pub fma: bool,
    /// BMI1, BMI2 and `lzcnt`.
    pub bmi: bool,
    pub vectors: Option<Level>,
}

macro_rules! has {
    ($($feature:tt),+) => { $(is_x86_feature_detected!($feature))&&+ };
}

impl Cpu {
    /// This processor, without what is beyond a level of `-XX:UseAVX`.
    pub fn detect(avx_level: u8) -> Cpu {
        if avx_level == 0 {
            return Cpu::default();
        }
        let (fma, bmi) = (has!("fma"), has!("bmi1", "bmi2", "lzcnt"));
        // The last of these rules out the first processors with AVX-512, which lower their clock for it.
        let has_avx512 = has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512vpopcntdq");
        let level = if avx_level >= 3 && has_avx512 { Level::Avx512 } else { Level::Avx2 };
        Cpu { avx: has!("avx"), fma, bmi, vectors: (avx_level >= 2 && has!("avx2") && fma && bmi).then_some(level) }
    }
}
