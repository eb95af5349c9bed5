// Stage: gives meshlets new positions, and the boxes around them. Twin of `refit` in src/prepare/cluster/meshlets.rs.
//
// A workgroup takes one meshlet, and a thread one of its vertices and one of its triangles.

#import parts/vertex_sets

alias Counter = u32;

@group(1) @binding(1) var<storage, read> meshlets: array<Cluster>;
@group(1) @binding(2) var<storage, read> topology: array<u32>;
@group(0) @binding(REFITTED_CLUSTERS) var<storage, read_write> refitted: array<Cluster>;
@group(0) @binding(REFITTED_WORDS) var<storage, read_write> words: array<u32>;

const LARGEST = 3.4028234e38;
// The box is found in this many parts, each by one thread, and the first thread then joins those.
const PARTS = 8u;

var<workgroup> lows: array<vec3<f32>, MESHLET_VERTICES>;
var<workgroup> highs: array<vec3<f32>, MESHLET_VERTICES>;

fn store_by_axis(first: u32, count: u32, vector: vec3<u32>) {
    words[first] = vector.x;
    words[first + count] = vector.y;
    words[first + 2u * count] = vector.z;
}

// Joins every `step`th box from `first` up to `end` into the first.
fn join_boxes(first: u32, end: u32, step: u32) {
    var low = lows[first];
    var high = highs[first];
    for (var other = first + step; other < end; other += step) {
        low = min(low, lows[other]);
        high = max(high, highs[other]);
    }
    lows[first] = low;
    highs[first] = high;
}

@compute @workgroup_size(MESHLET_VERTICES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let number = group.y * groups.x + group.x;
    if number >= arrayLength(&meshlets) {
        return;
    }
    var meshlet = meshlets[number];
    let vertices = vertex_sets[group.z];
    let has_residuals = vertices.residuals != ABSENT;
    let residual_room = select(0u, 3u * MESHLET_VERTICES, has_residuals);
    let first_word = vertices.first_word + number * (REFITTED_MESHLET_WORDS + residual_room) + residual_room;

    lows[thread] = vec3(LARGEST);
    highs[thread] = vec3(-LARGEST);
    if thread < meshlet.vertices {
        let vertex = topology[meshlet.first_word + thread];
        let position = new_vector(vertices.positions, vertex);
        store_by_axis(first_word + thread, meshlet.vertices, position);
        if has_residuals {
            let residual = new_vector(vertices.residuals, vertex);
            store_by_axis(first_word - 3u * meshlet.vertices + thread, meshlet.vertices, residual);
        }
        let is_finite = all((position & vec3(0x7F800000u)) != vec3(0x7F800000u));
        if is_finite {
            lows[thread] = bitcast<vec3<f32>>(position);
            highs[thread] = bitcast<vec3<f32>>(position);
        }
    }
    let triangle_words = meshlet.count * select(1u, 2u, meshlet.first_index == LISTED);
    for (var word = thread; word < triangle_words; word += MESHLET_VERTICES) {
        words[first_word + 3u * meshlet.vertices + word] = topology[meshlet.first_word + meshlet.vertices + word];
    }

    workgroupBarrier();
    if thread < PARTS {
        join_boxes(thread, MESHLET_VERTICES, PARTS);
    }
    workgroupBarrier();
    if thread == 0u {
        join_boxes(0u, PARTS, 1u);
        meshlet.centre = 0.5 * lows[0] + 0.5 * highs[0];
        meshlet.half_size = 0.5 * highs[0] - 0.5 * lows[0];
        meshlet.first_word = first_word;
        refitted[vertices.first_cluster + number] = meshlet;
    }
}
