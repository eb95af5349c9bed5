// Stage: the colour of the triangle in each pixel, with a thread per pixel. Twin of src/shade/surface.rs.
//
// Every choice here, such as which side of a triangle shows, is made in the pinned arithmetic of setup/, and so falls
// as it does on the CPU. The rest is continuous, and may round as the device likes.

#import setup/vertex
#import shade/scene
#import shade/lighting
#import shade/sampler

alias Counter = u32;

// Each key is (tie, rank).
@group(0) @binding(SURFACE) var<storage, read> keys: array<vec2<u32>>;
@group(0) @binding(PICTURE) var<storage, read_write> picture: array<u32>;

// The triangle that a key names.
struct Facet {
    instance: Instance,
    mesh: MeshRecord,
    triangle: u32,
    vertices: vec3<u32>,
    corners: mat3x3<f32>,
}

fn facet_of(tie: u32) -> Facet {
    let instance = instance_of(tie);
    let mesh = meshes[instance.mesh];
    let triangle = instance.transform.first_tie - tie;
    let vertices = three_words(mesh.triangles, triangle);
    let corners = mat3x3(position_of(mesh, vertices.x), position_of(mesh, vertices.y), position_of(mesh, vertices.z));
    return Facet(instance, mesh, triangle, vertices, corners);
}

fn base_color(facet: Facet, seen: Weights, weights: vec3<f32>) -> vec3<f32> {
    if facet.instance.color.x >= 0.0 {
        return facet.instance.color;
    }
    let mesh = facet.mesh;
    let vertices = facet.vertices;
    let paint = paint_of(mesh, facet.triangle);
    var base = paint.factor;
    if mesh.colors != ABSENT {
        base *= mat3x3(color_of(mesh, vertices.x), color_of(mesh, vertices.y), color_of(mesh, vertices.z)) * weights;
    }
    if paint.levels != ABSENT {
        let uvs = mat3x2(uv_of(mesh, vertices.x), uv_of(mesh, vertices.y), uv_of(mesh, vertices.z));
        let slopes = area_slopes(seen);
        let step_x = uv_change(uvs, weight_slope(seen, slopes[0]));
        let step_y = uv_change(uvs, weight_slope(seen, slopes[1]));
        base *= sample_texture(paint, uv_at(uvs, weights), step_x, step_y);
    }
    return base;
}

// The cross product of two edges, after scaling them to about one so that it stays in range.
fn plane_normal(corners: mat3x3<f32>) -> vec3<f32> {
    let to_b = pin3(corners[1] - corners[0]);
    let to_c = pin3(corners[2] - corners[0]);
    let scale = scale_to_one(to_b, to_c);
    return cross3(pin3(to_b * scale), pin3(to_c * scale));
}

fn unit(direction: vec3<f32>) -> vec3<f32> {
    return direction / max(length(direction), LEAST_AREA);
}

// A file's normals need not agree with its winding.
fn on_side_of(plane: vec3<f32>, packed: u32) -> vec3<f32> {
    let normal = unpack_normal(packed);
    let agreement = sum3(pin3(normal * plane));
    return select(normal * (sign(agreement) / NORMAL_SCALE), unit(plane), agreement == 0.0);
}

// In the camera's axes, on the side from which the corners run counter-clockwise.
fn front_normal(facet: Facet, weights: vec3<f32>) -> vec3<f32> {
    var packed = vec3(0u);
    if facet.mesh.normals != ABSENT {
        packed = three_words(facet.mesh.normals, facet.triangle);
    }
    let plane = plane_normal(facet.corners);
    let normals = mat3x3(on_side_of(plane, packed.x), on_side_of(plane, packed.y), on_side_of(plane, packed.z));
    let rows = facet.instance.normal_rows;
    return unit((normals * weights) * mat3x3(rows[0].xyz, rows[1].xyz, rows[2].xyz));
}

fn wire_coverage(pixels_away: f32) -> f32 {
    let share = min(pixels_away / WIRE_REACH, 1.0);
    return 1.0 - share * share;
}

fn surface_color(facet: Facet, pixel: vec2<i32>) -> vec3<f32> {
    let rows = facet.instance.transform.rows;
    let corners = facet.corners;
    let seen = weights_at(mat3x3(apply(rows, corners[0]), apply(rows, corners[1]), apply(rows, corners[2])), pixel);
    let weights = corner_weights(seen);

    let base = base_color(facet, seen, weights);
    if look.settings.style == UNLIT {
        return base;
    }
    let color = lit(base, front_normal(facet, weights) * select(1.0, -1.0, is_clockwise(seen)));
    if look.settings.style == WIREFRAME {
        return color * (1.0 - WIRE_DARKNESS * wire_coverage(edge_distance(seen)));
    }
    return color;
}

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) thread: vec3<u32>) {
    let pixel = vec2<i32>(thread.xy);
    if any(pixel > job.viewport.window.zw) {
        return;
    }
    let index = pixel_index(pixel);
    let tie = keys[index].x;
    if tie == 0u {
        picture[index] = look.settings.background;
    } else {
        picture[index] = pack4x8unorm(vec4(to_srgb(surface_color(facet_of(tie), pixel)), 1.0));
    }
}
