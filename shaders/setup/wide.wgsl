// Extra precision from pairs of floats. Twin of `Wide` in src/raster/setup/arithmetic.rs.

#import setup/arithmetic

// To algebra, the rounding errors that `Wide` keeps are all zero, so its sums are hidden from every compiler.
fn hidden_sub(a: f32, b: f32) -> f32 {
    return hidden_add(a, -b);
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
    let high = hidden_add(a, b);
    let from_b = hidden_sub(high, a);
    return Wide(high, hidden_add(hidden_sub(a, hidden_sub(high, from_b)), hidden_sub(b, from_b)));
}

fn exact_product(a: f32, b: f32) -> Wide {
    let a1 = bitcast<f32>(bitcast<u32>(a) & 0xFFFFF000u);
    let b1 = bitcast<f32>(bitcast<u32>(b) & 0xFFFFF000u);
    let a0 = hidden_sub(a, a1);
    let b0 = hidden_sub(b, b1);
    let high = mul(a, b);
    let of_upper_halves = hidden_sub(mul(a1, b1), high);
    return Wide(high, hidden_add(hidden_add(hidden_add(of_upper_halves, mul(a1, b0)), mul(a0, b1)), mul(a0, b0)));
}

fn wide_add(a: Wide, b: Wide) -> Wide {
    let sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, hidden_add(sum.low, hidden_add(a.low, b.low)));
}

fn wide_neg(a: Wide) -> Wide {
    return Wide(-a.high, -a.low);
}

fn wide_sub(a: Wide, b: Wide) -> Wide {
    return wide_add(a, wide_neg(b));
}

fn wide_mul(a: Wide, b: Wide) -> Wide {
    let product = exact_product(a.high, b.high);
    return exact_sum(product.high, hidden_add(product.low, hidden_add(mul(a.high, b.low), mul(a.low, b.high))));
}

fn wide_over(a: Wide, divisor: Wide) -> Wide {
    let inverse = reciprocal(divisor.high);
    let estimate = mul(a.high, inverse);
    return exact_sum(estimate, mul(wide_sub(a, wide_mul(divisor, wide(estimate))).high, inverse));
}
