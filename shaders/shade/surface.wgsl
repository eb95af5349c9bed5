// The colour of the triangle in a pixel. Twin of src/resolve/shade/surface.rs.
//
// Every choice here, such as which side of a triangle shows, is made in the pinned arithmetic of setup/, and so falls
// as it does on the CPU. The rest is continuous, and may round as the device likes.

#import resolve/facet
#import shade/lighting
#import shade/sampler

@group(0) @binding(NEW_NORMALS) var<storage, read> new_normals: array<u32>;

fn vertex_color(packed: u32) -> vec3<f32> {
    return from_srgb(unpack4x8unorm(packed).rgb);
}

fn base_color(facet: Facet, seen: Weights, weights: vec3<f32>) -> vec3<f32> {
    let instance = instances[facet.instance];
    if instance.color.x >= 0.0 {
        return instance.color;
    }
    let paint = paint_of(facet.instance, facet.triangle);
    var base = paint.factor;
    if instance.colors != ABSENT {
        let colors = word_each(instance.colors, facet.vertices);
        base *= mat3x3(vertex_color(colors.x), vertex_color(colors.y), vertex_color(colors.z)) * weights;
    }
    if paint.levels != ABSENT {
        let uvs = uv_each(instance.uvs, facet.vertices);
        let slopes = area_slopes(seen);
        let step_x = uv_change(uvs, weight_slope(seen, slopes[0]));
        let step_y = uv_change(uvs, weight_slope(seen, slopes[1]));
        base *= sample_texture(paint, uv_at(uvs, weights), step_x, step_y);
    }
    return base;
}

fn unit(direction: vec3<f32>) -> vec3<f32> {
    return direction / max(length(direction), LEAST_AREA);
}

// A packed normal is three signed numbers of ten bits. A file's normals need not agree with its winding.
fn on_side_of(plane: vec3<f32>, packed: u32) -> vec3<f32> {
    let normal = vec3<f32>(bitcast<vec3<i32>>(vec3(packed) << vec3(22u, 12u, 2u)) >> vec3(22u));
    let agreement = dot3(normal, plane);
    return select(normal * (sign(agreement) / NORMAL_SCALE), unit(plane), agreement == 0.0);
}

fn corner_normals(facet: Facet) -> vec3<u32> {
    let style = views.settings[view].style;
    if style != SMOOTH && style != WIREFRAME {
        return vec3(0u);
    }
    if is_deformed(facet) {
        let first = views.placements[facet.placement].new_normals + 3u * facet.triangle;
        return vec3(new_normals[first], new_normals[first + 1u], new_normals[first + 2u]);
    }
    return three_words(instances[facet.instance].corner_normals, facet.triangle);
}

// In the camera's axes, on the side from which the corners run counter-clockwise.
fn front_normal(facet: Facet, weights: vec3<f32>) -> vec3<f32> {
    let packed = corner_normals(facet);
    let plane = facet.plane;
    let normals = mat3x3(on_side_of(plane, packed.x), on_side_of(plane, packed.y), on_side_of(plane, packed.z));
    let rows = views.placements[facet.placement].camera_normal_rows;
    return unit((normals * weights) * mat3x3(rows[0].xyz, rows[1].xyz, rows[2].xyz));
}

fn wire_coverage(pixels_away: f32) -> f32 {
    let share = min(pixels_away / WIRE_REACH, 1.0);
    return 1.0 - share * share;
}

fn surface_color(facet: Facet, seen: Weights, weights: vec3<f32>) -> vec3<f32> {
    let base = base_color(facet, seen, weights);
    if views.settings[view].style == UNLIT {
        return base;
    }
    let color = lit(base, front_normal(facet, weights) * select(1.0, -1.0, is_clockwise(seen)));
    if views.settings[view].style == WIREFRAME {
        return color * (1.0 - WIRE_DARKNESS * wire_coverage(edge_distance(seen)));
    }
    return color;
}
