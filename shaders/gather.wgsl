// Stage: takes new vertices that are already on the GPU, at any strides, into the layout that `refit` reads, and
// measures them. Twin of `spread` in src/prepare/posed.rs and of `finite_box` in src/scene/vertices.rs.
//
// A dispatch has a z slice of workgroups for each set. Each workgroup writes one box, and the host joins them.

#import parts/boxes

alias Counter = u32;

@group(1) @binding(0) var<storage, read> sets: array<StridedSet>;
@group(1) @binding(1) var<storage, read> given: array<u32>;
// For each of the mesh's vertices, its number among the given ones, and the flag UNUSED.
@group(1) @binding(2) var<storage, read> sources: array<u32>;
@group(0) @binding(GATHERED) var<storage, read_write> gathered: array<u32>;
@group(0) @binding(GATHERED_BOXES) var<storage, read_write> gathered_boxes: array<Box>;

@compute @workgroup_size(BOXES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let strided = sets[group.z];
    var box = NO_BOX;
    for (var vertex = group.x * BOXES + thread; vertex < arrayLength(&sources); vertex += groups.x * BOXES) {
        let x = strided.first + i32(sources[vertex] & ~UNUSED) * strided.vertex_stride;
        let position = vec3(given[x], given[x + strided.axis_stride], given[x + 2 * strided.axis_stride]);
        let place = strided.place + 3u * vertex;
        gathered[place] = position.x;
        gathered[place + 1u] = position.y;
        gathered[place + 2u] = position.z;
        if (sources[vertex] & UNUSED) == 0u {
            if is_finite(position) {
                box = box_with(box, position);
            } else {
                // Such a box is too big for the host to trust, and it then looks at the triangles itself.
                box = Box(vec3(-LARGEST), vec3(LARGEST));
            }
        }
    }
    let whole = join_boxes(box, thread);
    if thread == 0u {
        gathered_boxes[group.z * groups.x + group.x] = whole;
    }
}
