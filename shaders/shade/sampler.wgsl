// The colour of a texture over a pixel's footprint. Twin of src/resolve/shade/sampler.rs.
//
// A GPU's own samplers are not used: each filters in its own way, and with few bits.

#import setup/wrap
#import resolve/attributes
#import shade/srgb

// A texel's linear colour times its weight, and that weight, which is never zero.
fn weighted(paint: PaintRecord, place: u32) -> vec4<f32> {
    let texel = words[place];
    let weight = select(1.0, f32(texel >> 24u) + 1.0, paint.is_masked != 0u);
    return vec4(from_srgb(unpack4x8unorm(texel).rgb), 1.0) * weight;
}

fn bilinear(paint: PaintRecord, uv: vec2<f32>, offset: vec2<f32>, level: u32) -> vec4<f32> {
    let size = max(paint.size >> vec2(level), vec2(1u));
    let centre = mul2(uv, vec2<f32>(size));
    let rest = add2(centre, -floor(centre)) + offset * vec2<f32>(size) - 0.5;
    let corner = vec2<i32>(floor(centre)) + vec2<i32>(floor(rest));
    let share = rest - floor(rest);

    let first = wrapped(corner, size, paint.wrap);
    let second = wrapped(corner + 1, size, paint.wrap);
    let rows = words[paint.levels + level] + vec2(first.y, second.y) * size.x;
    let upper = mix(weighted(paint, rows.x + first.x), weighted(paint, rows.x + second.x), share.x);
    let lower = mix(weighted(paint, rows.y + first.x), weighted(paint, rows.y + second.x), share.x);
    return mix(upper, lower, share.y);
}

// The linear colour around `anywhere`, which moves by these steps from this pixel to the next in x and in y.
fn sample_texture(paint: PaintRecord, anywhere: vec2<f32>, step_x: vec2<f32>, step_y: vec2<f32>) -> vec3<f32> {
    let uv = near_origin(anywhere, paint.wrap);
    let along_x = length(step_x * vec2<f32>(paint.size));
    let along_y = length(step_y * vec2<f32>(paint.size));
    let longest = max(along_x, along_y);
    let tap_size = max(max(min(along_x, along_y), longest / f32(TAPS)), 1.0);
    let level = clamp(log2(tap_size), 0.0, f32(paint.last_level));
    let finer = min(u32(level), paint.last_level);
    let coarser_share = level - f32(finer);

    // The row shrinks to nothing as the footprint becomes round, where it has no long side.
    let long_step = select(step_y, step_x, along_x >= along_y);
    let row = clamp(long_step * (1.0 - tap_size / max(longest, tap_size)), vec2(-1.0), vec2(1.0));
    var sum = vec4(0.0);
    for (var tap = 0u; tap < select(1u, TAPS, longest > tap_size); tap++) {
        let offset = row * (f32(tap) / f32(TAPS - 1u) - 0.5);
        sum += bilinear(paint, uv, offset, finer) * (1.0 - coarser_share);
        if coarser_share > 0.0 {
            sum += bilinear(paint, uv, offset, min(finer + 1u, paint.last_level)) * coarser_share;
        }
    }
    return sum.rgb / sum.a;
}
