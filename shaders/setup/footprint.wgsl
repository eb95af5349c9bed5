// Where the contents of a box can appear. Twin of src/raster/setup/footprint.rs, though not to the bit:
// it only skips work.

#import setup/viewport
#import setup/arithmetic

struct Footprint {
    // Empty if nothing in the box can be seen.
    pixels: vec4<i32>,
    least_depth: f32,
}

fn footprint_of(mvp: Mvp, centre: vec3<f32>, half_size: vec3<f32>, spread: i32) -> Footprint {
    let rows = mvp.rows;
    let anchored = sub3(centre, mvp.anchor);
    let padded = vec4(half_size, 0.0) + vec4(max(abs(centre), abs(anchored)) + half_size, 1.0) * FOOTPRINT_ROUNDING;
    let middle = vec4(anchored, 1.0) * mat3x4(rows[0], rows[1], rows[2]);
    let reach = padded * mat3x4(abs(rows[0]), abs(rows[1]), abs(rows[2]));
    let low = middle - reach;
    let high = middle + reach;
    if half_size.x < 0.0 || !is_within(reach.x + reach.y + reach.z, CLIP_LIMIT) {
        return Footprint(jobs[view].viewport.window, jobs[view].viewport.near);
    }
    if high.z < jobs[view].viewport.near || low.z > jobs[view].viewport.far {
        return Footprint(vec4(0, 0, -1, -1), 0.0);
    }

    let least_depth = max(low.z, jobs[view].viewport.near);
    var box = vec4(low.xy, high.xy);
    if is_perspective() {
        box = vec4(min(low.xy / least_depth, low.xy / high.z), max(high.xy / least_depth, high.xy / high.z));
    }
    let outwards = vec4(-1, -1, 1, 1);
    let subpixels = vec4<i32>(clamp(box, vec4(-GUARD_BAND), vec4(GUARD_BAND))) + jobs[view].viewport.centre.xyxy;
    let pixels = ((subpixels + outwards * FOOTPRINT_SNAPPING) >> vec4(SUBPIXEL_BITS)) + outwards * spread;
    return Footprint(in_window(pixels), least_depth);
}

fn best_surface_rank(footprint: Footprint) -> u32 {
    let depth = footprint.least_depth;
    return rank_of(select(-depth, (1.0 + FOOTPRINT_ROUNDING) / depth, is_perspective()));
}

fn best_point_rank(footprint: Footprint, best_by_value: u32) -> u32 {
    return select(best_by_value, ~bitcast<u32>(footprint.least_depth), jobs[view].viewport.points_by_depth != 0u);
}
