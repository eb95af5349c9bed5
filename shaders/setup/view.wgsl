// The frame that is being drawn. Twin of the methods in src/setup/view.rs.
//
// A rectangle of pixels or tiles is a vec4<i32>: the first corner in xy and the last, which is included, in zw.

@group(0) @binding(JOB) var<uniform> job: Job;

fn is_perspective() -> bool {
    return job.viewport.perspective != 0u;
}

fn rank_of(nearness: f32) -> u32 {
    return bitcast<u32>(nearness) ^ job.viewport.nearness_mask;
}

fn nearness_of(rank: u32) -> f32 {
    return bitcast<f32>(rank ^ job.viewport.nearness_mask);
}

fn is_empty(rect: vec4<i32>) -> bool {
    return any(rect.xy > rect.zw);
}

fn size_of(rect: vec4<i32>) -> vec2<i32> {
    return rect.zw - rect.xy + 1;
}

fn in_window(pixels: vec4<i32>) -> vec4<i32> {
    return vec4(max(pixels.xy, job.viewport.window.xy), min(pixels.zw, job.viewport.window.zw));
}

// The tiles that some pixels of the window touch.
fn tiles_of(pixels: vec4<i32>) -> vec4<i32> {
    return (pixels - job.viewport.window.xyxy) >> vec4(TILE_BITS);
}

// The top left pixel of a tile.
fn tile_corner(tile: vec2<i32>) -> vec2<i32> {
    return job.viewport.window.xy + tile * TILE;
}

fn tile_index(tile: vec2<i32>) -> i32 {
    return tile.y * size_of(tiles_of(job.viewport.window)).x + tile.x;
}

fn pixel_index(pixel: vec2<i32>) -> i32 {
    let offset = pixel - job.viewport.window.xy;
    return offset.y * size_of(job.viewport.window).x + offset.x;
}
