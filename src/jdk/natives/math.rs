//! Floating point. The functions of `Math` replace its bytecode, so that every tier gives the same bits.

use super::binding::Table;
use crate::classfile::arithmetic::MathFunction::*;
use crate::runtime::Thread;

pub static NATIVES: Table = crate::natives! {
    "java/lang/Float" {
        "floatToRawIntBits" => |_: &Thread, value: f32| value.to_bits(),
        "intBitsToFloat" => |_: &Thread, bits: u32| f32::from_bits(bits),
    }
    "java/lang/Double" {
        "doubleToRawLongBits" => |_: &Thread, value: f64| value.to_bits(),
        "longBitsToDouble" => |_: &Thread, bits: u64| f64::from_bits(bits),
    }
    "java/lang/Math" {
        "sin" => |_: &Thread, x: f64| Sin.apply(x, 0.0),
        "cos" => |_: &Thread, x: f64| Cos.apply(x, 0.0),
        "tan" => |_: &Thread, x: f64| Tan.apply(x, 0.0),
        "exp" => |_: &Thread, x: f64| Exp.apply(x, 0.0),
        "log" => |_: &Thread, x: f64| Log.apply(x, 0.0),
        "log10" => |_: &Thread, x: f64| Log10.apply(x, 0.0),
        "pow" => |_: &Thread, x: f64, y: f64| Pow.apply(x, y),
        "sqrt" => |_: &Thread, x: f64| x.sqrt(),
        "fma(DDD)D" => |_: &Thread, x: f64, y: f64, z: f64| x.mul_add(y, z),
        "fma(FFF)F" => |_: &Thread, x: f32, y: f32, z: f32| x.mul_add(y, z),
    }
    "java/lang/StrictMath" {
        "sqrt" => |_: &Thread, x: f64| x.sqrt(),
    }
};
