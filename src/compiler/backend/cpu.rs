//! The instructions that code may use.

/// What a processor has beyond x86-64-v2, which is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cpu {
    pub avx: bool,
    pub avx2: bool,
    pub fma: bool,
    /// BMI1, BMI2 and `lzcnt`.
    pub bmi: bool,
}

impl Cpu {
    pub fn detect() -> Cpu {
        Cpu {
            avx: is_x86_feature_detected!("avx"),
            avx2: is_x86_feature_detected!("avx2"),
            fma: is_x86_feature_detected!("fma"),
            bmi: is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt"),
        }
    }
}
