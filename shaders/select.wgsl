// Stage: sets a bit for each point inside a rectangle. The test in src/scene/rect.rs defines the answer.
//
// That test is in f64, which WGSL lacks. So a point counts here only if rounding cannot have moved it across an edge.
// The few that are too close to call go back to the host.

#import parts/draws
#import parts/four_points

alias Counter = u32;

struct TooClose {
    // It runs on past the room that there is.
    count: atomic<u32>,
    // Each is an instance and the index of a point in it.
    points: array<vec2<u32>>,
}

@group(0) @binding(RECT_PLANES) var<storage, read> rects: array<RectPlanes>;
@group(0) @binding(SELECTION) var<storage, read_write> mask: array<atomic<u32>>;
@group(0) @binding(TOO_CLOSE) var<storage, read_write> too_close: TooClose;

// The bits of clusters whose points are consecutive gather here: whole words take an eighth of the atomics on the mask.
const CLUSTER_WORDS = CLUSTER_POINTS / 32u;
var<workgroup> gathered: array<atomic<u32>, SELECT_GROUP_ITEMS * CLUSTER_WORDS>;
var<workgroup> first_ids: array<u32, SELECT_GROUP_ITEMS>;

// Eight roundings: more than a dot product and the storing of its operands can add up to.
const ROUNDING = 1.0 / 2097152.0;
const INFINITY_BITS = 0x7F800000u;

// The least and the most that the true distance inside the nearest plane may be.
fn narrow_bounds(instance: u32, position: vec4<f32>) -> vec2<f32> {
    var bounds = vec2(1.0);
    for (var i = 0u; i < 6u; i++) {
        let plane = rects[instance].planes[i];
        let error = dot(abs(plane), abs(position)) * ROUNDING + rects[instance].slack;
        bounds = min(bounds, dot(plane, position) + vec2(-error, error));
    }
    return bounds;
}

// 1 if the point is surely inside, and else 0.
fn judge(instance: u32, rect: RectPlanes, words: vec4<u32>, index: u32, exists: bool) -> u32 {
    let position = vec4(bitcast<vec3<f32>>(words.xyz), 1.0);
    let magnitudes = words & vec4(0x7FFFFFFFu);
    let is_nan = (rect.float_values != 0u) & (magnitudes.w > INFINITY_BITS);
    let counts = exists & !is_nan & (max(magnitudes.x, max(magnitudes.y, magnitudes.z)) < INFINITY_BITS);
    let planes = rect.planes;
    var inside_by = min(
        min(dot(planes[0], position), dot(planes[1], position)),
        min(dot(planes[2], position), dot(planes[3], position)),
    );
    if rect.limits_depth != 0u {
        inside_by = min(inside_by, min(dot(planes[4], position), dot(planes[5], position)));
    }
    // One generous bound for all planes settles nearly every point.
    if !counts | (abs(inside_by) > dot(abs(position), vec4(LARGEST_COEFFICIENT)) * ROUNDING + rect.slack) {
        return u32(counts & (inside_by > 0.0));
    }
    let bounds = narrow_bounds(instance, position);
    if bounds.x <= 0.0 && bounds.y >= 0.0 {
        let slot = atomicAdd(&too_close.count, 1u);
        if slot < arrayLength(&too_close.points) {
            too_close.points[slot] = vec2(instance, index);
        }
    }
    return u32(bounds.x > 0.0);
}

// Sets the bits from `first` on that are set in `bits`.
fn mark(first: u32, bits: u32) {
    let shift = first % 32u;
    if (bits << shift) != 0u {
        atomicOr(&mask[first / 32u], bits << shift);
    }
    if shift != 0u && (bits >> (32u - shift)) != 0u {
        atomicOr(&mask[first / 32u + 1u], bits >> (32u - shift));
    }
}

fn judge_item(item: Item, turn: u32, thread: u32) {
    let cluster = clusters[item.cluster];
    if 4u * thread >= cluster.count {
        return;
    }
    let points = fetch_four(cluster.first_word, cluster.count, cluster.first_index, thread);
    let rect = rects[item.instance];
    let inside = vec4(
        judge(item.instance, rect, points.words[0], points.indices[0], points.exist[0]),
        judge(item.instance, rect, points.words[1], points.indices[1], points.exist[1]),
        judge(item.instance, rect, points.words[2], points.indices[2], points.exist[2]),
        judge(item.instance, rect, points.words[3], points.indices[3], points.exist[3]),
    );
    if cluster.first_index == LISTED {
        for (var i = 0; i < 4; i++) {
            mark(rect.first_id + points.indices[i], inside[i]);
        }
        return;
    }
    if thread == 0u {
        first_ids[turn] = rect.first_id + cluster.first_index;
    }
    let bits = dot(inside, vec4(1u, 2u, 4u, 8u));
    atomicOr(&gathered[turn * CLUSTER_WORDS + thread / 8u], bits << (4u * (thread % 8u)));
}

@compute @workgroup_size(GROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    const_assert SELECT_GROUP_ITEMS * CLUSTER_WORDS <= GROUP;
    let has_word = thread < SELECT_GROUP_ITEMS * CLUSTER_WORDS;
    for (var first = draws[0].first_item + group.x; first < page_end(); first += SELECT_GROUP_ITEMS * groups.x) {
        if has_word {
            atomicStore(&gathered[thread], 0u);
        }
        workgroupBarrier();
        for (var turn = 0u; turn < SELECT_GROUP_ITEMS && first + turn * groups.x < page_end(); turn++) {
            judge_item(find_item(first + turn * groups.x), turn, thread);
        }
        workgroupBarrier();
        if has_word {
            mark(first_ids[thread / CLUSTER_WORDS] + 32u * (thread % CLUSTER_WORDS), atomicLoad(&gathered[thread]));
        }
    }
}
