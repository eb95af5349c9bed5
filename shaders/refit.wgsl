// Stage: gives meshlets new positions, and the boxes around them. Twin of `refit` in src/prepare/cluster/meshlets.rs.
//
// A workgroup takes one meshlet, and a thread one of its vertices and one of its triangles.

#import parts/boxes
#import parts/vertex_sets

alias Counter = u32;

@group(1) @binding(1) var<storage, read> meshlets: array<Cluster>;
@group(1) @binding(2) var<storage, read> topology: array<u32>;
@group(0) @binding(REFITTED_CLUSTERS) var<storage, read_write> refitted: array<Cluster>;
@group(0) @binding(REFITTED_WORDS) var<storage, read_write> words: array<u32>;

fn store_by_axis(first: u32, count: u32, vector: vec3<u32>) {
    words[first] = vector.x;
    words[first + count] = vector.y;
    words[first + 2u * count] = vector.z;
}

const_assert MESHLET_VERTICES == BOXES;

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

    var box = NO_BOX;
    if thread < meshlet.vertices {
        let vertex = topology[meshlet.first_word + thread];
        let position = new_vector(vertices.positions, vertex);
        store_by_axis(first_word + thread, meshlet.vertices, position);
        if has_residuals {
            let residual = new_vector(vertices.residuals, vertex);
            store_by_axis(first_word - 3u * meshlet.vertices + thread, meshlet.vertices, residual);
        }
        box = box_with(box, position);
    }
    let triangle_words = meshlet.count * select(1u, 2u, meshlet.first_index == LISTED);
    for (var word = thread; word < triangle_words; word += MESHLET_VERTICES) {
        words[first_word + 3u * meshlet.vertices + word] = topology[meshlet.first_word + meshlet.vertices + word];
    }

    let whole = join_boxes(box, thread);
    if thread == 0u {
        meshlet = with_box(meshlet, whole);
        meshlet.first_word = first_word;
        refitted[vertices.first_cluster + number] = meshlet;
    }
}
