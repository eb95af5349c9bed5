// Where in a triangle a pixel's centre lies, with perspective. Twin of src/setup/weights.rs.

#import setup/view
#import setup/arithmetic

fn pin2(v: vec2<f32>) -> vec2<f32> {
    return vec2(pin(v.x), pin(v.y));
}

fn pin3(v: vec3<f32>) -> vec3<f32> {
    return vec3(pin(v.x), pin(v.y), pin(v.z));
}

fn sum3(v: vec3<f32>) -> f32 {
    return add(add(v.x, v.y), v.z);
}

fn cross3(a: vec3<f32>, b: vec3<f32>) -> vec3<f32> {
    return pin3(pin3(a.yzx * b.zxy) - pin3(a.zxy * b.yzx));
}

// What brings the largest number in two vectors to about one.
fn scale_to_one(a: vec3<f32>, b: vec3<f32>) -> f32 {
    let sizes = max(abs(a), abs(b));
    return reciprocal(max(max(sizes.x, sizes.y), max(sizes.z, LEAST_AREA)));
}

// A triangle as one pixel sees it. Each vector holds a number for each corner.
struct Weights {
    // The corners' offsets from the pixel's centre, in clip space and scaled to about one.
    x: vec3<f32>,
    y: vec3<f32>,
    // How much an offset falls when the pixel moves on by one.
    step: vec3<f32>,
    // The areas of the triangles that the centre forms with the opposite edges.
    areas: vec3<f32>,
}

// The columns of `corners` are in clip space.
fn weights_at(corners: mat3x3<f32>, pixel: vec2<i32>) -> Weights {
    let axes = transpose(corners);
    let w = select(vec3(1.0), axes[2], is_perspective());
    let centre = vec2<f32>(pixel * PIXEL + HALF_PIXEL - job.viewport.centre);
    let offset_x = pin3(axes[0] - pin3(w * centre.x));
    let offset_y = pin3(axes[1] - pin3(w * centre.y));
    let scale = scale_to_one(offset_x, offset_y);
    let x = pin3(offset_x * scale);
    let y = pin3(offset_y * scale);
    return Weights(x, y, pin3(w * mul(scale, f32(PIXEL))), cross3(x, y));
}

fn is_clockwise(seen: Weights) -> bool {
    return sum3(seen.areas) > 0.0;
}

// They add up to one, and are clamped to the triangle.
fn corner_weights(seen: Weights) -> vec3<f32> {
    let areas = max(select(-seen.areas, seen.areas, is_clockwise(seen)), vec3(0.0));
    let whole = sum3(areas);
    if whole > LEAST_AREA {
        return pin3(areas * reciprocal(whole));
    }
    return vec3(1.0, 0.0, 0.0);
}

// How the areas change from this pixel to the next, in x and in y.
fn area_slopes(seen: Weights) -> mat2x3<f32> {
    return mat2x3(cross3(seen.y, seen.step), cross3(seen.step, seen.x));
}

// How the weights change when the areas change by `slope`, but for their sign.
fn weight_slope(seen: Weights, slope: vec3<f32>) -> vec3<f32> {
    let per_area = reciprocal(max(abs(sum3(seen.areas)), LEAST_AREA));
    let change = pin3(slope - pin3(corner_weights(seen) * sum3(slope)));
    return clamp(pin3(change * per_area), vec3(-STEEPEST_WEIGHT), vec3(STEEPEST_WEIGHT));
}

// The distance to the nearest edge, in pixels.
fn edge_distance(seen: Weights) -> f32 {
    let slopes = area_slopes(seen);
    let distances = abs(seen.areas) / sqrt(max(slopes[0] * slopes[0] + slopes[1] * slopes[1], vec3(LEAST_AREA)));
    return min(min(distances.x, distances.y), distances.z);
}

// How much the texture coordinates change when the weights change by this much.
fn uv_change(uvs: mat3x2<f32>, weights: vec3<f32>) -> vec2<f32> {
    return pin2(pin2(pin2(uvs[1] - uvs[0]) * weights.y) + pin2(pin2(uvs[2] - uvs[0]) * weights.z));
}

fn uv_at(uvs: mat3x2<f32>, weights: vec3<f32>) -> vec2<f32> {
    return pin2(uvs[0] + uv_change(uvs, weights));
}
