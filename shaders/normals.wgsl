// Stage: the smooth normals of a mesh with new vertices, with a thread for each fan of triangles. Twin of
// `Fans::normals` in src/prepare/appearance/normals.rs, to the bit, so that creases fall alike.

#import parts/vertex_sets
#import setup/viewport
#import setup/exact
#import setup/vector

alias Counter = u32;

// Where each fan begins among the corners, and then the corners.
@group(1) @binding(1) var<storage, read> fans: array<u32>;
@group(1) @binding(2) var<storage, read> triangles: array<u32>;
@group(0) @binding(NEW_NORMALS) var<storage, read_write> normals: array<u32>;

struct Face {
    // Its normal, as long as it is large.
    area: vec3<f32>,
    length: f32,
}

fn edge(vertices: VertexSet, start: u32, end: u32) -> vec3<f32> {
    let rounded = difference(vertices.positions, start, end);
    if vertices.residuals == ABSENT {
        return rounded;
    }
    return add3(rounded, difference(vertices.residuals, start, end));
}

fn difference(place: u32, start: u32, end: u32) -> vec3<f32> {
    return sub3(bitcast<vec3<f32>>(new_vector(place, end)), bitcast<vec3<f32>>(new_vector(place, start)));
}

fn face_at(vertices: VertexSet, corner: u32) -> Face {
    let first = corner - corner % 3u;
    let to_b = scale3(edge(vertices, triangles[first], triangles[first + 1u]), vertices.edge_scale);
    let to_c = scale3(edge(vertices, triangles[first], triangles[first + 2u]), vertices.edge_scale);
    let area = cross3(to_b, to_c);
    let square = dot3(area, area);
    if exponent_of(square) == 255 {
        return Face(vec3(0.0), 0.0);
    }
    return Face(area, square_root(square));
}

fn unit_or_zero(v: vec3<f32>) -> vec3<f32> {
    let square = dot3(v, v);
    if exponent_of(square) == 0 || exponent_of(square) == 255 {
        return vec3(0.0);
    }
    return scale3(v, divide(1.0, square_root(square)));
}

fn pack_normal(direction: vec3<f32>) -> u32 {
    let rounded = vec3<i32>(add3(scale3(unit_or_zero(direction), NORMAL_SCALE), vec3(512.5))) - 512;
    let bits = vec3<u32>(rounded) & vec3(0x3FFu);
    return bits.x | (bits.y << 10u) | (bits.z << 20u);
}

// The sum of the faces of a fan that are not across a crease from `face`.
fn sum_beside(vertices: VertexSet, face: Face, first: u32, end: u32) -> vec3<f32> {
    var sum = vec3(0.0);
    for (var i = first; i < end; i += (end - first + MOST_NEIGHBOURS - 1u) / MOST_NEIGHBOURS) {
        let other = face_at(vertices, fans[i]);
        let agreement = dot3(other.area, face.area);
        if abs(agreement) > mul(mul(CREASE, face.length), other.length) {
            sum = add3(sum, select(other.area, -other.area, agreement < 0.0));
        }
    }
    return sum;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let fan = id.y * groups.x * GROUP + id.x;
    let first_corner = arrayLength(&fans) - arrayLength(&triangles);
    if fan + 1u >= first_corner {
        return;
    }
    let vertices = vertex_sets[id.z];
    let first = first_corner + fans[fan];
    let end = first_corner + fans[fan + 1u];

    var sum = vec3(0.0);
    for (var i = first; i < end; i++) {
        sum = add3(sum, face_at(vertices, fans[i]).area);
    }
    let mean = unit_or_zero(sum);
    var has_crease = false;
    for (var i = first; i < end; i++) {
        let face = face_at(vertices, fans[i]);
        has_crease = has_crease || dot3(face.area, mean) < mul(HALF_CREASE, face.length);
    }
    var normal = pack_normal(mean);
    for (var i = first; i < end; i++) {
        if has_crease {
            normal = pack_normal(sum_beside(vertices, face_at(vertices, fans[i]), first, end));
        }
        normals[vertices.first_normal + fans[i]] = normal;
    }
}
