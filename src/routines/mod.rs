//! Routines: Rust functions that stand in for hot methods of the JDK, in the interpreter and in compiled code alike.
//!
//! A routine takes the method's own arguments, none of them floating, and neither blocks, collects nor throws. It
//! answers `None`, having done nothing that the method would not do again, to have the method itself run: that is how
//! exceptions and rare cases are left to the JDK. To add one, write the function and give it a line in [`ROUTINES`].

mod aes;
mod arrays;
mod big_integer;
mod chacha;
mod checksums;
mod digests;
mod elements;
mod encodings;
mod hashes;
mod limbs;
mod moves;
mod scan;
mod sorting;
mod strings;
mod system;

use std::sync::atomic::Ordering::Relaxed;

pub use moves::move_bytes;

use crate::classfile::Kind;
use crate::heap::Ref;
use crate::runtime::{Arguments, MethodRef, Slot, Thread, foreign};

/// `reads` promises that the function changes nothing that Java code can already reach. The arguments after a
/// semicolon come on the stack, where reading more than the 32 bits that were stored would stall.
macro_rules! routines {
    ($($class:literal { $($method:literal $effect:ident $module:ident::$function:ident$(::<$($type:tt),*>)?($($argument:ident),* $(; $($stacked:ident),*)?),)* })*) => {
        &[$($(Routine {
            class: $class,
            method: $method,
            writes: routines!(@$effect),
            function: {
                #[target_feature(enable = "avx2,bmi1,bmi2,aes")]
                extern "sysv64" fn function($($argument: Slot,)* $($($stacked: u32),*)?) -> u64 {
                    $module::$function$(::<$($type),*>)?($($argument.to(),)* $($(Slot::from($stacked).to()),*)?)
                        .map_or(DECLINED, Answer::encode)
                }
                function as *const ()
            },
        },)*)*]
    };
    (@reads) => { false };
    (@writes) => { true };
}

/// A method is its name and as much of its descriptor as tells it from its overloads in every JDK.
pub const ROUTINES: &[Routine] = routines! {
    "java/lang/StringLatin1" {
        "equals(" reads arrays::equals(x, y),
        "hashCode(" reads hashes::of_latin1(text),
        "compareTo([B[B)" reads strings::compare::<u8>(x, y),
        "compareToUTF16([B[B)" reads strings::compare_mixed::<u8, u16>(x, y),
        "indexOfChar(" reads strings::index_of_char::<u8>(text, wanted, from, end),
        "indexOf([BI[BII)" reads strings::index_of::<u8, u8>(text, end, wanted, count, from),
        "inflate([BI[" writes strings::inflate(source, from, target, to, count),
    }
    "java/lang/StringUTF16" {
        "equals(" reads arrays::equals(x, y),
        "hashCode(" reads hashes::of_whole::<u16, 0>(text),
        "compareTo([B[B)" reads strings::compare::<u16>(x, y),
        "compareToLatin1([B[B)" reads strings::compare_mixed::<u16, u8>(x, y),
        "indexOfChar(" reads strings::index_of_char::<u16>(text, wanted, from, end),
        "indexOfUnsafe(" reads strings::index_of::<u16, u16>(text, end, wanted, count, from),
        "indexOfLatin1Unsafe(" reads strings::index_of::<u16, u8>(text, end, wanted, count, from),
        "compress([CI[BII)" writes strings::narrow::<8>(source, from, target, to, count),
        "compress([BI[BII)" writes strings::narrow::<8>(source, from, target, to, count),
        "getChars([BII[CI)" writes strings::copy_chars(source, from, end, target, to),
    }
    "java/lang/StringCoding" {
        "hasNegatives(" reads strings::has_negatives(bytes, from, count),
        "countPositives(" reads strings::count_positives(bytes, from, count),
        "implEncodeISOArray(" writes strings::narrow::<8>(source, from, target, to, count),
        "implEncodeAsciiArray(" writes strings::narrow::<7>(source, from, target, to, count),
    }
    "sun/nio/cs/ISO_8859_1$Encoder" {
        "implEncodeISOArray(" writes strings::narrow::<8>(source, from, target, to, count),
    }
    "java/util/Base64$Encoder" {
        "encodeBlock(" writes encodings::to_base64(this, source, from, end, target, to; is_url),
    }
    "java/util/Base64$Decoder" {
        "decodeBlock(" writes encodings::from_base64(this, source, from, end, target, to; is_url, is_mime),
    }
    "java/util/Arrays" {
        "equals([B[B)" reads arrays::equals(x, y),
        "equals([C[C)" reads arrays::equals(x, y),
        "equals([I[I)" reads arrays::equals(x, y),
        "equals([J[J)" reads arrays::equals(x, y),
        "hashCode([B)" reads hashes::of_whole::<i8, 1>(array),
        "hashCode([C)" reads hashes::of_whole::<u16, 1>(array),
        "hashCode([I)" reads hashes::of_whole::<i32, 1>(array),
    }
    "jdk/internal/util/ArraysSupport" {
        "vectorizedHashCode(" reads hashes::of_part(array, from, count, start, basic_type),
        "vectorizedMismatch(" reads arrays::mismatch(x, x_offset, y, y_offset, count, shift),
    }
    "java/util/DualPivotQuicksort" {
        "sort(Ljava/util/DualPivotQuicksort$Sorter;[IIII)" writes sorting::sort::<i32, false>(sorter, array, bits, from, end),
        "sort(Ljava/util/DualPivotQuicksort$Sorter;[JIII)" writes sorting::sort::<i64, false>(sorter, array, bits, from, end),
        "sort(Ljava/util/DualPivotQuicksort$Sorter;[FIII)" writes sorting::sort::<i32, true>(sorter, array, bits, from, end),
        "sort(Ljava/util/DualPivotQuicksort$Sorter;[DIII)" writes sorting::sort::<i64, true>(sorter, array, bits, from, end),
    }
    "java/math/BigInteger" {
        "implMultiplyToLen(" writes big_integer::multiply(x, x_length, y, y_length, product),
        "implSquareToLen(" writes big_integer::square(x, length, product, product_length),
        "implMontgomeryMultiply(" writes big_integer::multiply_modulo(x, y, modulus, length, inverse, product),
        "implMontgomerySquare(" writes big_integer::square_modulo(x, modulus, length, inverse, product),
        "shiftLeftImplWorker(" writes big_integer::shift::<true>(target, source, to, bits, count),
        "shiftRightImplWorker(" writes big_integer::shift::<false>(target, source, to, bits, count),
    }
    "java/math/MutableBigInteger" {
        "mulsub(" writes big_integer::subtract_multiple(this, target, x, factor, length, before),
        "divideOneWord(" writes big_integer::divide_by_word(this, divisor, quotient),
    }
    "java/util/zip/CRC32" {
        "update(II)" reads checksums::crc32_of_byte(sum, byte),
        "updateBytes0(" reads checksums::crc32::<Ref>(sum, bytes, from, count),
        "updateByteBuffer0(" reads checksums::crc32::<u64>(sum, address, from, count),
    }
    "java/util/zip/CRC32C" {
        "updateBytes(" reads checksums::crc32c::<Ref>(sum, bytes, from, end),
        "updateDirectByteBuffer(" reads checksums::crc32c::<u64>(sum, address, from, end),
    }
    "java/util/zip/Adler32" {
        "updateBytes(" reads checksums::adler32::<Ref>(sum, bytes, from, count),
        "updateByteBuffer(" reads checksums::adler32::<u64>(sum, address, from, count),
    }
    "sun/security/provider/DigestBase" {
        "implCompressMultiBlock0(" writes digests::compress_blocks(this, bytes, from, last),
    }
    "sun/security/provider/MD5" { "implCompress0(" writes digests::compress_block(this, bytes, from), }
    "sun/security/provider/SHA" { "implCompress0(" writes digests::compress_block(this, bytes, from), }
    "sun/security/provider/SHA2" { "implCompress0(" writes digests::compress_block(this, bytes, from), }
    "sun/security/provider/SHA5" { "implCompress0(" writes digests::compress_block(this, bytes, from), }
    "com/sun/crypto/provider/GHASH" {
        "processBlocks([BII[J[J)" writes digests::ghash(bytes, from, blocks, state, key),
    }
    "com/sun/crypto/provider/AESCrypt" {
        "implEncryptBlock(" writes aes::block::<true>(this, source, from, target, to),
        "implDecryptBlock(" writes aes::block::<false>(this, source, from, target, to),
    }
    "com/sun/crypto/provider/ElectronicCodeBook" {
        "implECBEncrypt(" writes aes::code_book::<true>(this, source, from, count, target, to),
        "implECBDecrypt(" writes aes::code_book::<false>(this, source, from, count, target, to),
    }
    "com/sun/crypto/provider/CipherBlockChaining" {
        "implEncrypt(" writes aes::chain(this, source, from, count, target, to),
        "implDecrypt(" writes aes::unchain(this, source, from, count, target, to),
    }
    "com/sun/crypto/provider/CounterMode" {
        "implCrypt(" writes aes::count(this, source, from, count, target, to),
    }
    "com/sun/crypto/provider/ChaCha20Cipher" { "implChaCha20Block(" writes chacha::blocks(state, stream), }
    "java/util/concurrent/locks/AbstractQueuedSynchronizer$ExclusiveNode" {
        "<init>(" reads system::before_queueing(this),
    }
    "java/lang/System" {
        "nanoTime(" reads system::nano_time(),
        "currentTimeMillis(" reads system::current_millis(),
    }
    "jdk/internal/misc/Unsafe" {
        "copyMemory0(" writes system::copy_memory(this, source, from, target, to, bytes),
    }
};

pub struct Routine {
    class: &'static str,
    method: &'static str,
    pub writes: bool,
    function: *const (),
}

/// What a routine's machine code returns for `None`.
const DECLINED: u64 = 0;

/// A result as 64 bits, of which the method's kind says how many count.
trait Answer {
    fn encode(self) -> u64;
}

macro_rules! narrow_answers {
    ($($type:ty),*) => {$(
        impl Answer for $type {
            fn encode(self) -> u64 {
                Slot::from(self).0 | 1 << u32::BITS
            }
        }
    )*};
}
narrow_answers!((), bool, i32, u32);

/// Never null.
impl Answer for Ref {
    fn encode(self) -> u64 {
        self.0.into()
    }
}

/// Only for a routine that reads, since zero has the method run as well.
impl Answer for i64 {
    fn encode(self) -> u64 {
        self as u64
    }
}

impl Routine {
    /// The System V function. On a processor from before AVX2, it always declines.
    pub fn address(&self) -> usize {
        extern "sysv64" fn decline() -> u64 {
            DECLINED
        }
        let features = [
            is_x86_feature_detected!("avx2"),
            is_x86_feature_detected!("bmi1"),
            is_x86_feature_detected!("bmi2"),
            is_x86_feature_detected!("aes"),
        ];
        (if features == [true; _] { self.function } else { decline as *const () }) as usize
    }

    fn is_for(&self, method: MethodRef) -> bool {
        let descriptor = || self.method.as_bytes().strip_prefix(method.name).filter(|rest| rest.starts_with(b"("));
        self.class.as_bytes() == method.holder().name
            && descriptor().is_some_and(|start| method.descriptor.starts_with(start))
    }
}

/// The place in [`ROUTINES`] of the routine for a method, if there is one.
#[inline]
pub fn index(method: MethodRef) -> Option<u8> {
    const UNKNOWN: u8 = 0;
    const NONE: u8 = u8::MAX;
    if method.routine.load(Relaxed) == UNKNOWN {
        let find = || ROUTINES.iter().position(|routine| routine.is_for(method));
        let found = method.holder().is_trusted().then(find).flatten();
        method.routine.store(found.map_or(NONE, |index| index as u8 + 1), Relaxed);
    }
    Some(method.routine.load(Relaxed)).filter(|&number| number != NONE).map(|number| number - 1)
}

/// The result of a call by the interpreter, if a routine has done it.
#[inline]
pub fn call(thread: &Thread, arguments: Arguments) -> Option<Slot> {
    let method = arguments.method;
    let address = ROUTINES[usize::from(index(method)?)].address();
    // SAFETY: the routine takes the method's arguments.
    let answer = unsafe { foreign::Call::default().with(arguments).make_native(thread, address, Kind::Long) };
    (answer.0 != DECLINED).then(|| answer.narrowed(method.result.on_stack()))
}
