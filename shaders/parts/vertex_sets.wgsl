// The new vertices that a batch's views bring for one mesh. A dispatch has a z slice of workgroups for each set.

@group(0) @binding(NEW_VERTICES) var<storage, read> new_vertices: array<u32>;
@group(1) @binding(0) var<storage, read> vertex_sets: array<VertexSet>;

fn new_vector(place: u32, vertex: u32) -> vec3<u32> {
    let first = place + 3u * vertex;
    return vec3(new_vertices[first], new_vertices[first + 1u], new_vertices[first + 2u]);
}
