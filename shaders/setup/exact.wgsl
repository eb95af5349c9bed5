// Division and square roots that round as IEEE 754 asks, and so as the CPU's do. A GPU's own are only close. Each
// result starts from the GPU's, and is corrected by its remainder, which wrapping integers give exactly. Subnormal
// numbers count as zero.

#import setup/arithmetic

const SIGN_BIT = 0x80000000u;
const INFINITY_BITS = 0x7F800000u;
const NAN_BITS = 0x7FC00000u;

fn exponent_of(x: f32) -> i32 {
    return i32(extractBits(bitcast<u32>(x), 23u, 8u));
}

fn mantissa_of(x: f32) -> u32 {
    return (bitcast<u32>(x) & 0x7FFFFFu) | 0x800000u;
}

// The bits of a positive float. The mantissa may have been rounded up to 2^24.
fn float_bits(exponent: i32, mantissa: u32) -> u32 {
    let beyond_range = select(0u, INFINITY_BITS, exponent > 0);
    return select(beyond_range, (u32(exponent - 1) << 23u) + mantissa, exponent > 0 && exponent < 255);
}

// `a / b`, for a finite `a` and a positive normal `b`.
fn divide(a: f32, b: f32) -> f32 {
    let divisor = mantissa_of(b);
    let shift = u32(mantissa_of(a) < divisor);
    let dividend = mantissa_of(a) << shift;
    var quotient = u32(f32(dividend) / f32(divisor) * 8388608.0);
    var remainder = i32((dividend << 23u) - quotient * divisor);
    for (; remainder < 0; quotient--) {
        remainder += i32(divisor);
    }
    for (; remainder >= i32(divisor); quotient++) {
        remainder -= i32(divisor);
    }
    let exponent = select(exponent_of(a) - exponent_of(b) - i32(shift) + 127, 0, exponent_of(a) == 0);
    let rounded = quotient + u32(2 * remainder > i32(divisor));
    return bitcast<f32>((bitcast<u32>(a) & SIGN_BIT) | float_bits(exponent, rounded));
}

// For a finite `x` that is not negative.
fn square_root(x: f32) -> f32 {
    let shift = u32(exponent_of(x) + 1) & 1u;
    let square = mantissa_of(x) << shift;
    var root = u32(sqrt(f32(square) * 8388608.0));
    var remainder = i32((square << 23u) - root * root);
    for (; remainder < 0; root--) {
        remainder += i32(2u * root - 1u);
    }
    for (; remainder > i32(2u * root); root++) {
        remainder -= i32(2u * root + 1u);
    }
    let exponent = select((exponent_of(x) + 127) >> 1u, 0, exponent_of(x) == 0);
    return bitcast<f32>(float_bits(exponent, root + u32(remainder > i32(root))));
}
