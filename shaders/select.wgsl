// Stage: sets a bit for each point inside a rectangle. The host's test, which defines the answer, is in src/select.
//
// That test is in f64, which WGSL lacks. So a point counts here only if rounding cannot have moved it across an edge.
// The few that are too close to call go back to the host.

#import parts/draws
#import parts/four_points
#import parts/bins

@group(0) @binding(TRANSFORMS) var<storage, read> fences: array<Fence>;
@group(0) @binding(KEYS) var<storage, read_write> mask: array<atomic<u32>>;
// Each is a drawable and the index of a point in it.
@group(0) @binding(QUEUE) var<storage, read_write> too_close: array<vec2<u32>>;

// Eight roundings: more than a dot product and the storing of its operands can add up to.
const ROUNDING = 1.0 / 2097152.0;
const INFINITY_BITS = 0x7F800000u;

// The least and the most that the true distance inside the nearest plane may be.
fn narrow_bounds(drawable: u32, position: vec4<f32>) -> vec2<f32> {
    var bounds = vec2(1.0);
    for (var i = 0u; i < 6u; i++) {
        let plane = fences[drawable].planes[i];
        let error = dot(abs(plane), abs(position)) * ROUNDING + fences[drawable].slack;
        bounds = min(bounds, dot(plane, position) + vec2(-error, error));
    }
    return bounds;
}

// 1 if the point is surely inside, and else 0.
fn judge(drawable: u32, fence: Fence, words: vec4<u32>, index: u32, exists: bool) -> u32 {
    let position = vec4(bitcast<vec3<f32>>(words.xyz), 1.0);
    let magnitudes = words & vec4(0x7FFFFFFFu);
    let is_nan = (fence.float_values != 0u) & (magnitudes.w > INFINITY_BITS);
    let counts = exists & !is_nan & (max(magnitudes.x, max(magnitudes.y, magnitudes.z)) < INFINITY_BITS);
    let planes = fence.planes;
    var inside_by = min(
        min(dot(planes[0], position), dot(planes[1], position)),
        min(dot(planes[2], position), dot(planes[3], position)),
    );
    if fence.limits_depth != 0u {
        inside_by = min(inside_by, min(dot(planes[4], position), dot(planes[5], position)));
    }
    // One generous bound for all planes settles nearly every point.
    if !counts | (abs(inside_by) > dot(abs(position), vec4(LARGEST_COEFFICIENT)) * ROUNDING + fence.slack) {
        return u32(counts & (inside_by > 0.0));
    }
    let bounds = narrow_bounds(drawable, position);
    if bounds.x <= 0.0 && bounds.y >= 0.0 {
        let slot = atomicAdd(&bins.status.small, 1u);
        if slot < arrayLength(&too_close) {
            too_close[slot] = vec2(drawable, index);
        }
    }
    return u32(bounds.x > 0.0);
}

// Sets the bits from `first` on that are set in `bits`, which are at most four.
fn mark(first: u32, bits: u32) {
    let shift = first % 32u;
    if (bits << shift) != 0u {
        atomicOr(&mask[first / 32u], bits << shift);
    }
    if shift > 28u && (bits >> (32u - shift)) != 0u {
        atomicOr(&mask[first / 32u + 1u], bits >> (32u - shift));
    }
}

@compute @workgroup_size(GROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    for (var number = draws[0].first_item + group.x; number < page_end(); number += groups.x) {
        let item = find_item(number);
        let cluster = clusters[item.cluster];
        if 4u * thread >= cluster.count {
            continue;
        }
        let points = fetch_four(cluster.first_word, cluster.count, cluster.first_index, thread);
        let fence = fences[item.drawable];
        let inside = vec4(
            judge(item.drawable, fence, points.words[0], points.indices[0], points.exist[0]),
            judge(item.drawable, fence, points.words[1], points.indices[1], points.exist[1]),
            judge(item.drawable, fence, points.words[2], points.indices[2], points.exist[2]),
            judge(item.drawable, fence, points.words[3], points.indices[3], points.exist[3]),
        );
        let ids = fence.first_id + points.indices;
        if cluster.first_index == LISTED {
            for (var i = 0; i < 4; i++) {
                mark(ids[i], inside[i]);
            }
        } else {
            mark(ids[0], dot(inside, vec4(1u, 2u, 4u, 8u)));
        }
    }
}
