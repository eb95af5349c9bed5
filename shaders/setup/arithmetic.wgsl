// Float arithmetic that gives the same bits on every device. Twin of src/raster/setup/arithmetic.rs.

// A product that is rounded here and now. A compiler may fuse a plain one with the addition that follows, which skips
// a rounding. This one has had its addition, of a zero that the compiler cannot see, and costs no more.
fn mul(a: f32, b: f32) -> f32 {
    return fma(a, b, jobs[view].viewport.minus_zero);
}

// Hides where `x` came from, so that the compiler cannot simplify across it. With fast math it may regroup plain sums,
// and to algebra the rounding errors that `Wide` keeps are all zero.
fn pin(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ jobs[view].viewport.zero);
}

#if FMA_ADD
fn add(a: f32, b: f32) -> f32 {
    return fma(a, jobs[view].one, b);
}

fn sub(a: f32, b: f32) -> f32 {
    return fma(-b, jobs[view].one, a);
}
#else
fn add(a: f32, b: f32) -> f32 {
    return pin(a + b);
}

fn sub(a: f32, b: f32) -> f32 {
    return pin(a - b);
}
#endif

fn add3(a: vec3<f32>, b: vec3<f32>) -> vec3<f32> {
    return vec3(add(a.x, b.x), add(a.y, b.y), add(a.z, b.z));
}

fn sub3(a: vec3<f32>, b: vec3<f32>) -> vec3<f32> {
    return vec3(sub(a.x, b.x), sub(a.y, b.y), sub(a.z, b.z));
}

// `1 / x` for a positive normal `x`, by three of Newton's steps.
fn reciprocal(x: f32) -> f32 {
    var r = bitcast<f32>(RECIPROCAL_SEED - bitcast<u32>(x));
    r = mul(r, sub(2.0, mul(x, r)));
    r = mul(r, sub(2.0, mul(x, r)));
    return add(r, mul(r, sub(1.0, mul(x, r))));
}

// `abs(x) < limit`, and false for NaN, which WGSL's own comparison need not be.
fn is_within(x: f32, limit: f32) -> bool {
    return (bitcast<u32>(x) & 0x7FFFFFFFu) < bitcast<u32>(limit);
}

// A number of about 46 bits as the sum of two floats.
struct Wide {
    high: f32,
    low: f32,
}

fn wide(high: f32) -> Wide {
    return Wide(high, bitcast<f32>(jobs[view].viewport.zero));
}

fn exact_sum(a: f32, b: f32) -> Wide {
    let high = add(a, b);
    let from_b = sub(high, a);
    return Wide(high, add(sub(a, sub(high, from_b)), sub(b, from_b)));
}

fn exact_product(a: f32, b: f32) -> Wide {
    let a1 = bitcast<f32>(bitcast<u32>(a) & 0xFFFFF000u);
    let b1 = bitcast<f32>(bitcast<u32>(b) & 0xFFFFF000u);
    let a0 = sub(a, a1);
    let b0 = sub(b, b1);
    let high = mul(a, b);
    return Wide(high, add(add(add(sub(mul(a1, b1), high), mul(a1, b0)), mul(a0, b1)), mul(a0, b0)));
}

fn wide_add(a: Wide, b: Wide) -> Wide {
    let sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, add(sum.low, add(a.low, b.low)));
}

fn wide_neg(a: Wide) -> Wide {
    return Wide(-a.high, -a.low);
}

fn wide_sub(a: Wide, b: Wide) -> Wide {
    return wide_add(a, wide_neg(b));
}

fn wide_mul(a: Wide, b: Wide) -> Wide {
    let product = exact_product(a.high, b.high);
    return exact_sum(product.high, add(product.low, add(mul(a.high, b.low), mul(a.low, b.high))));
}

fn wide_over(a: Wide, divisor: Wide) -> Wide {
    let inverse = reciprocal(divisor.high);
    let estimate = mul(a.high, inverse);
    return exact_sum(estimate, mul(wide_sub(a, wide_mul(divisor, wide(estimate))).high, inverse));
}
