// Stage: sets up the meshlets that the CPU binner has binned, each triangle into the slot that the lists name.
//
// The host has snapped the same vertices to the same bits, so both sides agree on which triangles hold a pixel centre.

#import parts/meshlet
#import parts/primitive

alias Counter = u32;

@group(0) @binding(MIRRORED) var<storage, read> meshlets: array<Mirrored>;
@group(0) @binding(QUEUE) var<storage, read_write> queue: array<Triangle>;

@compute @workgroup_size(MESHLET_TRIANGLES)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let meshlet = meshlets[group.x];
    enter_view(vec3(0u, 0u, meshlet.view));
    let cluster = Chosen(meshlet.first_word, meshlet.counts, meshlet.first_index, meshlet.mvp);
    let share = fetch(cluster, thread);
    project_vertex(cluster, share, thread);
    workgroupBarrier();

    let corners = unpack_corners(share.corners);
    let a = vertices[corners[0]];
    let b = vertices[corners[1]];
    let c = vertices[corners[2]];
    let pixels = in_window(pixels_around(vec3(a.x, b.x, c.x), vec3(a.y, b.y, c.y)));
    if thread >= primitive_count(cluster) || is_empty(pixels) {
        return;
    }
    // The host lists triangles without an area too. One whose corners are all at zero covers nothing.
    var triangle = Triangle();
    let area = area_of(a, b, c);
    if area != 0.0 {
        triangle = triangle_between(a, b, c, area, mvps[cluster.mvp].first_tie - share.index);
    }
    queue[meshlet.first_slot + thread] = triangle;
}
