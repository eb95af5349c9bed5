// The frame that is being drawn. Twin of the methods in src/raster/setup/viewport.rs.
//
// A rectangle of pixels or tiles is a vec4<i32>: the first corner in xy and the last, which is included, in zw.

// A dispatch draws all views of a batch, one in each z slice of workgroups.
#if BRINGS_JOB
var<private> jobs: array<Job, 1>;
#else
@group(0) @binding(JOBS) var<uniform> jobs: array<Job, MAX_VIEWS>;
#endif
#if BATCHED
var<private> view: u32;

// Every stage begins with this.
fn enter_view(group: vec3<u32>) {
    view = group.z;
}
#else
// With a constant index, a job's fields need no registers.
const view = 0u;

fn enter_view(group: vec3<u32>) {}
#endif

fn is_perspective() -> bool {
    return jobs[view].viewport.perspective != 0u;
}

fn rank_of(nearness: f32) -> u32 {
    return bitcast<u32>(nearness) ^ jobs[view].viewport.nearness_mask;
}

fn nearness_of(rank: u32) -> f32 {
    return bitcast<f32>(rank ^ jobs[view].viewport.nearness_mask);
}

// A pixel's centre, in subpixels.
fn centre_of(pixel: vec2<i32>) -> vec2<i32> {
    return pixel * PIXEL + HALF_PIXEL;
}

fn is_empty(rect: vec4<i32>) -> bool {
    return any(rect.xy > rect.zw);
}

fn size_of(rect: vec4<i32>) -> vec2<i32> {
    return rect.zw - rect.xy + 1;
}

fn in_window(pixels: vec4<i32>) -> vec4<i32> {
    return vec4(max(pixels.xy, jobs[view].viewport.window.xy), min(pixels.zw, jobs[view].viewport.window.zw));
}

// The tiles that some pixels of the window touch.
fn tiles_of(pixels: vec4<i32>) -> vec4<i32> {
    return (pixels - jobs[view].viewport.window.xyxy) >> vec4(TILE_BITS);
}

// The top left pixel of a tile.
fn tile_corner(tile: vec2<i32>) -> vec2<i32> {
    return jobs[view].viewport.window.xy + tile * TILE;
}

// The tiles and the pixels of a batch's views lie end to end.
fn tile_index(tile: vec2<i32>) -> i32 {
    return jobs[view].first_tile + tile.y * size_of(tiles_of(jobs[view].viewport.window)).x + tile.x;
}

fn pixel_index(pixel: vec2<i32>) -> i32 {
    let offset = pixel - jobs[view].viewport.window.xy;
    return jobs[view].first_pixel + offset.y * size_of(jobs[view].viewport.window).x + offset.x;
}
