// Arithmetic, checksums and cryptography.
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Supplier;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public final class Numbers {
    private Numbers() {}

    public static void main(String[] args) throws Throwable {
        Feature.time("Math.sin and cos", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (long) (100 * (Math.sin(i * 0.1) + Math.cos(i * 0.3)));
            }
            return sum;
        });
        Feature.time("Math.exp and log", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (long) (Math.exp(i * 0.01) + Math.log(i + 1.5));
            }
            return sum;
        });
        Feature.time("Math.pow", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (long) Math.pow(i + 0.5, 1.7);
            }
            return sum;
        });
        Feature.time("Math.atan2 and cbrt", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (long) (Math.atan2(i, 7.5) + Math.cbrt(i + 0.5));
            }
            return sum;
        });
        Feature.time("Math.tanh", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (long) (100 * Math.tanh(i * 0.004 - 2));
            }
            return sum;
        });
        Feature.time("Random.nextGaussian", count -> {
            Random random = new Random(1);
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (long) (100 * random.nextGaussian());
            }
            return sum;
        });
        Feature.time("Math.round", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Math.round(i * 0.37);
            }
            return sum;
        });
        Feature.time("Math.signum and copySign", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (long) Math.copySign(Math.signum(i - 9.0), 500.0 - i);
            }
            return sum;
        });
        Feature.time("Math.floorMod", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Math.floorMod(i - 500, count + 7);
            }
            return sum;
        });
        Feature.time("Math.multiplyExact", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum = Math.addExact(sum, Math.multiplyExact(i + 3_000_000_000L, count));
            }
            return sum;
        });
        Feature.time("floating remainder", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (long) (i * 1.7 % 3.1);
            }
            return sum;
        });
        Feature.time("bits, reverse and count", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Long.bitCount(Long.reverse(sum + i)) + Integer.numberOfLeadingZeros(i);
            }
            return sum;
        });
        Feature.time("bits, unsigned division", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Long.divideUnsigned(-1L - i, count + 7L);
            }
            return sum;
        });
        for (int bits : new int[] {256, 4096}) {
            Random random = new Random(bits);
            BigInteger x = new BigInteger(bits, random), y = new BigInteger(bits, random).setBit(0);
            BigInteger product = x.multiply(y), exponent = new BigInteger(64, random);
            Feature.time("BigInteger.multiply, " + bits, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += x.multiply(y).intValue();
                }
                return sum;
            });
            Feature.time("BigInteger square, " + bits, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += x.multiply(x).intValue();
                }
                return sum;
            });
            Feature.time("BigInteger.divide, " + bits, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += product.divide(y).intValue();
                }
                return sum;
            });
            Feature.time("BigInteger.modPow, " + bits, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += x.modPow(exponent, y).intValue();
                }
                return sum;
            });
            Feature.time("BigInteger add and shift, " + bits, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += x.add(y).shiftLeft(5).shiftRight(9).intValue();
                }
                return sum;
            });
        }
        for (int size : new int[] {32, 8192}) {
            byte[] data = new byte[size], output = new byte[size + 16];
            new Random(size).nextBytes(data);
            for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
                Feature.time(checksum.getClass().getSimpleName() + ", " + size, count -> {
                    long sum = 0;
                    for (int i = 0; i < count; i++) {
                        checksum.reset();
                        checksum.update(data);
                        sum += checksum.getValue();
                    }
                    return sum;
                });
            }
            for (String name : new String[] {"MD5", "SHA-1", "SHA-256", "SHA-512", "SHA3-256"}) {
                MessageDigest digest = MessageDigest.getInstance(name);
                Feature.time(name + ", " + size, count -> {
                    long sum = 0;
                    for (int i = 0; i < count; i++) {
                        sum += digest.digest(data)[0];
                    }
                    return sum;
                });
            }
            SecretKeySpec key = new SecretKeySpec(data, 0, 16, "AES");
            for (String mode : new String[] {"ECB", "CBC", "CTR"}) {
                Cipher forth = Cipher.getInstance("AES/" + mode + "/NoPadding");
                Cipher back = Cipher.getInstance(forth.getAlgorithm());
                IvParameterSpec start = mode.equals("ECB") ? null : new IvParameterSpec(data, 0, 16);
                forth.init(Cipher.ENCRYPT_MODE, key, start);
                back.init(Cipher.DECRYPT_MODE, key, start);
                Feature.time("AES-" + mode + ", " + size, count -> {
                    long sum = 0;
                    for (int i = 0; i < count; i++) {
                        sum += back.doFinal(output, 0, forth.doFinal(data, 0, size, output))[0] + output[0];
                    }
                    return sum;
                });
            }
            byte[] nonce = Arrays.copyOf(data, 12);
            timeWithNonces("AES-GCM", "AES/GCM/NoPadding", key, data, nonce, () -> new GCMParameterSpec(128, nonce));
            SecretKeySpec longKey = new SecretKeySpec(data, 0, 32, "ChaCha20");
            timeWithNonces("ChaCha20", "ChaCha20", longKey, data, nonce, () -> new ChaCha20ParameterSpec(nonce, 0));
            timeWithNonces("ChaCha20-Poly1305", "ChaCha20-Poly1305", longKey, data, nonce, () -> new IvParameterSpec(nonce));
        }
    }

    /** These ciphers refuse to use a nonce twice in a row. */
    private static void timeWithNonces(String name, String algorithm, SecretKeySpec key, byte[] data, byte[] nonce,
            Supplier<AlgorithmParameterSpec> parameters) throws Throwable {
        Cipher cipher = Cipher.getInstance(algorithm);
        byte[] output = new byte[data.length + 16];
        Feature.time(name + ", " + data.length, count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                nonce[0]++;
                cipher.init(Cipher.ENCRYPT_MODE, key, parameters.get());
                sum += cipher.doFinal(data, 0, data.length, output);
            }
            return sum;
        });
    }
}
