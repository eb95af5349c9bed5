// A triangle on the pixel grid. Twin of src/setup/triangle.rs.
//
// WGSL has no 64-bit integers. A wide sum is therefore made twice: in wrapping integers, which give its low bits
// exactly, and in floats, which give its size well enough to tell how often the integers wrapped.

#import setup/vertex

const TWO_TO_THE_32 = 4294967296.0;

// The pixels whose centres are in the box around three snapped corners.
fn pixels_around(x: vec3<i32>, y: vec3<i32>) -> vec4<i32> {
    let low = vec2(min(x[0], min(x[1], x[2])), min(y[0], min(y[1], y[2])));
    let high = vec2(max(x[0], max(x[1], x[2])), max(y[0], max(y[1], y[2])));
    return vec4(low + HALF_PIXEL - 1, high - HALF_PIXEL) >> vec4(SUBPIXEL_BITS);
}

// Twice the signed area, as the low 32 bits and the multiple of 2^32 that they lack.
struct Area {
    low: i32,
    high: f32,
}

fn area_of(a: Vertex, b: Vertex, c: Vertex) -> Area {
    let low = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
    let estimate = f32(b.x - a.x) * f32(c.y - a.y) - f32(b.y - a.y) * f32(c.x - a.x);
    return Area(low, round((estimate - f32(low)) * (1.0 / TWO_TO_THE_32)) * TWO_TO_THE_32);
}

fn comes_first(a: Vertex, b: Vertex) -> bool {
    return (a.nearness < b.nearness) | ((a.nearness == b.nearness) & ((a.y < b.y) | ((a.y == b.y) & (a.x < b.x))));
}

fn either(if_false: Vertex, if_true: Vertex, condition: bool) -> Vertex {
    return Vertex(
        select(if_false.x, if_true.x, condition),
        select(if_false.y, if_true.y, condition),
        select(if_false.nearness, if_true.nearness, condition),
    );
}

// The triangle between three vertices. Its tie is 0 if it has no area, or its area has the culled sign.
fn triangle_between(first: Vertex, second: Vertex, third: Vertex, tie: u32, culled_sign: i32) -> Triangle {
    let wide_area = area_of(first, second, third);
    let area = add(pin(wide_area.high), f32(wide_area.low));
    let is_drawn = (area != 0.0) & (i32(sign(area)) != culled_sign);

    let next = either(third, second, area > 0.0);
    let last = either(second, third, area > 0.0);
    let starts_at_next = comes_first(next, first) & comes_first(next, last);
    let starts_at_last = comes_first(last, first) & comes_first(last, next);
    let a = either(either(first, last, starts_at_last), next, starts_at_next);
    let b = either(either(next, first, starts_at_last), last, starts_at_next);
    let c = either(either(last, next, starts_at_last), first, starts_at_next);

    let per_area = reciprocal(abs(area));
    let to_b = sub(b.nearness, a.nearness);
    let to_c = sub(c.nearness, a.nearness);
    let gradient = vec2(
        mul(sub(mul(to_b, f32(c.y - a.y)), mul(to_c, f32(b.y - a.y))), per_area),
        mul(sub(mul(to_c, f32(b.x - a.x)), mul(to_b, f32(c.x - a.x))), per_area),
    );
    let x = vec3(a.x, b.x, c.x);
    let y = vec3(a.y, b.y, c.y);
    return Triangle(x, select(0u, tie, is_drawn), y, 0u, a.nearness, max(b.nearness, c.nearness), gradient);
}

// The three edge functions at one pixel, and their steps per pixel. A pixel is covered where none is negative.
struct Edges {
    at: vec3<i32>,
    step_x: vec3<i32>,
    step_y: vec3<i32>,
}

fn edges_at(triangle: Triangle, pixel: vec2<i32>) -> Edges {
    let a = triangle.y - triangle.y.yzx;
    let b = triangle.x.yzx - triangle.x;
    let is_top_or_left = (a > vec3(0)) | ((a == vec3(0)) & (b > vec3(0)));
    // Each edge is measured from the centre of the pixel that it starts in, where its value is small.
    let at_start = a * (HALF_PIXEL - (triangle.x & vec3(PIXEL - 1))) + b * (HALF_PIXEL - (triangle.y & vec3(PIXEL - 1)));
    let dx = pixel.x - (triangle.x >> vec3(SUBPIXEL_BITS));
    let dy = pixel.y - (triangle.y >> vec3(SUBPIXEL_BITS));
    let low = a * dx + b * dy + ((at_start - vec3<i32>(!is_top_or_left)) >> vec3(SUBPIXEL_BITS));
    let estimate = vec3<f32>(a) * vec3<f32>(dx) + vec3<f32>(b) * vec3<f32>(dy);
    let saturated = select(vec3(-EDGE_SATURATION), vec3(EDGE_SATURATION), estimate > vec3(0.0));
    return Edges(select(low, saturated, abs(estimate) > vec3(f32(EDGE_SATURATION))), a, b);
}

fn is_inside(edge_values: vec3<i32>) -> bool {
    return (edge_values.x | edge_values.y | edge_values.z) >= 0;
}

// A triangle's nearness as seen from one pixel.
struct Slope {
    farthest: f32,
    nearest: f32,
    gradient: vec2<f32>,
    // Subpixels from the first corner to that pixel's centre.
    offset: vec2<i32>,
}

fn slope_at(triangle: Triangle, pixel: vec2<i32>) -> Slope {
    let offset = pixel * PIXEL + HALF_PIXEL - vec2(triangle.x[0], triangle.y[0]);
    return Slope(triangle.farthest, triangle.nearest, triangle.gradient, offset);
}

// The rank at `step` pixels from where the slope is seen from.
fn rank_on(slope: Slope, step: vec2<i32>) -> u32 {
    let offset = vec2<f32>(slope.offset + step * PIXEL);
    let on_plane = add(slope.farthest, mul(slope.gradient.y, offset.y)) + mul(slope.gradient.x, offset.x);
    return rank_of(min(max(on_plane, slope.farthest), slope.nearest));
}

// The step from a tile's top left pixel to the corner where a slope is nearest.
fn uphill(slope: Slope) -> vec2<i32> {
    return select(vec2(0), vec2(TILE - 1), slope.gradient > vec2(0.0));
}
