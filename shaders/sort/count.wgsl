// Stage: counts each point of a block in its cell. What the count was before is the point's place in the sorted order,
// once the counts begin where their cells do.

#import sort/sorting

@group(0) @binding(UNSORTED) var<storage, read> points: array<vec4<u32>>;
@group(0) @binding(CELLS) var<storage, read_write> cells: array<atomic<u32>>;
@group(0) @binding(PLACES) var<storage, read_write> places: array<u32>;

// Twin of `Tiers::rank` in src/prepare/cluster/cloud.rs.
fn tier_of(value: u32, index: u32) -> u32 {
    let rank = select(value_rank(value), index * SCRAMBLER, sorting.by_depth != 0u);
    return dot(vec4<u32>(vec4(rank) <= sorting.thresholds), vec4(1u));
}

// The cells of a tier lie along a Z-order curve. An axis with fewer bits joins it only at the finer levels.
fn cell_of(position: vec3<f32>, tier: u32) -> u32 {
    let last = (vec3(1u) << sorting.axis_bits) - 1u;
    let along = min(vec3<u32>(max((position - sorting.corner) * sorting.cells_per_unit, vec3(0.0))), last);
    var cell = tier;
    for (var level = max(sorting.axis_bits.x, max(sorting.axis_bits.y, sorting.axis_bits.z)); level > 0u; level--) {
        let joins = vec3<u32>(sorting.axis_bits >= vec3(level));
        let bits = (along >> vec3(level - 1u)) & vec3(1u);
        cell = (cell << joins.z) | bits.z;
        cell = (cell << joins.y) | bits.y;
        cell = (cell << joins.x) | bits.x;
    }
    return cell;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < sorting.block_points {
        let point = points[id.x];
        let cell = cell_of(bitcast<vec3<f32>>(point.xyz), tier_of(point.w, sorting.first_index + id.x));
        places[id.x] = atomicAdd(&cells[cell], 1u);
    }
}
