// From texture coordinates to texels, along u and v at once. Twin of src/raster/setup/wrap.rs.

#import setup/weights

// Small coordinates that show the same, so that they keep their digits when they are scaled to texels.
fn near_origin(uv: vec2<f32>, wrap: vec2<u32>) -> vec2<f32> {
    let repeated = add2(uv, -2.0 * floor(0.5 * uv));
    return select(repeated, clamp(uv, vec2(-1.0), vec2(2.0)), wrap == vec2(WRAP_CLAMP));
}

// The remainder that is never negative. Not every driver gets `%` right for a negative number.
fn modulo(index: vec2<i32>, count: vec2<u32>) -> vec2<u32> {
    return select(vec2<u32>(index) % count, count - 1u - vec2<u32>(~index) % count, index < vec2(0));
}

// The texel that shows at `index`.
fn wrapped(index: vec2<i32>, size: vec2<u32>, wrap: vec2<u32>) -> vec2<u32> {
    let mirrored = min(modulo(index, 2u * size), modulo(~index, 2u * size));
    let clamped = vec2<u32>(clamp(index, vec2(0), vec2<i32>(size) - 1));
    return select(select(modulo(index, size), mirrored, wrap == vec2(WRAP_MIRROR)), clamped, wrap == vec2(WRAP_CLAMP));
}
