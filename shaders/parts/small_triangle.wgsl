// Drawing a small triangle directly.

#import parts/keys
#import parts/primitive

// The edge functions as floats, which GPUs add twice as fast as integers. Half a unit is added to each, so that it is
// positive inside and never zero. For a small triangle they stay below 2^20, where that is exact in any order.
struct FloatEdges {
    at: vec3<f32>,
    step_x: vec3<f32>,
    step_y: vec3<f32>,
}

fn float_edges_at(triangle: Triangle, pixel: vec2<i32>) -> FloatEdges {
    let edges = small_edges_at(triangle, pixel);
    return FloatEdges(vec3<f32>(edges.at) + 0.5, vec3<f32>(edges.step_x), vec3<f32>(edges.step_y));
}

// Tests every pixel of the box, which is the fastest way for the tiniest. Each `member` of a `team` takes every
// `team`th column.
fn draw_box(triangle: Triangle, member: i32, team: i32) {
    let pixels = pixels_of(triangle);
    let start = pixels.xy + vec2(member, 0);
    let edges = float_edges_at(triangle, start);
    let slope = slope_at(triangle, start);
    let last = vec2<f32>(pixels.zw - start);
    var at_start = edges.at;
    var start_index = pixel_index(start);
    for (var y = 0.0; y <= last.y; y += 1.0) {
        var index = start_index;
        for (var x = 0.0; x <= last.x; x += f32(team)) {
            if is_inside(bitcast<vec3<i32>>(at_start + edges.step_x * x)) {
                offer_key(index, rank_on(slope, vec2(x, y)), triangle.tie);
            }
            index += team;
        }
        at_start += edges.step_y;
        start_index += size_of(jobs[view].viewport.window).x;
    }
}

fn highest(numbers: vec3<f32>, at_least: f32) -> f32 {
    return max(max(numbers.x, numbers.y), max(numbers.z, at_least));
}

// The same, but it works out the span of rows that the triangle covers in a column, and visits few others.
//
// An edge crosses a column at least 1/(2 step_y) from a pixel's centre, which is over 2^-14. Only a crossing in the
// box matters, and division errs by less than 2^-16 there, so the span is exact.
fn draw_spans(triangle: Triangle, member: i32, team: i32) {
    let pixels = pixels_of(triangle);
    let start = pixels.xy + vec2(member, 0);
    let edges = float_edges_at(triangle, start);
    let slope = slope_at(triangle, start);
    let last = vec2<f32>(pixels.zw - start);
    // An edge that runs straight down is taken to be very steep, and so lets a whole column in or none of it.
    let is_upper = edges.step_y >= vec3(0.0);
    let rows_per_unit = -1.0 / select(edges.step_y, vec3(1e-6), edges.step_y == vec3(0.0));
    // A team starts each span in one row, the highest of any member, so that its atomics share a sector of the cache.
    let rows_per_column = edges.step_x * rows_per_unit;
    let to_highest = min(rows_per_column * f32(-member), rows_per_column * f32(team - 1 - member));

    let width = size_of(jobs[view].viewport.window).x;
    var at_top = edges.at;
    var top_index = pixel_index(start);
    for (var x = 0.0; x <= last.x; x += f32(team)) {
        let crossings = at_top * rows_per_unit;
        let top = highest(select(vec3(0.0), crossings, is_upper), 0.0);
        let bottom = -highest(select(-crossings, vec3(-last.y), is_upper), -last.y);
        let team_top = highest(select(vec3(0.0), crossings + to_highest, is_upper), 0.0);
        var y = ceil(min(team_top, last.y + 1.0));
        for (var index = top_index + i32(y) * width; y <= bottom; y += 1.0) {
            if y >= top {
                offer_key(index, rank_on(slope, vec2(x, y)), triangle.tie);
            }
            index += width;
        }
        at_top += edges.step_x * f32(team);
        top_index += team;
    }
}
