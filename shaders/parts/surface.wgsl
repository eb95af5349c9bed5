// The finished keys of the meshes, which hide the points behind them.

@group(0) @binding(TRIANGLE_KEYS) var<storage, read> surface: array<vec2<u32>>;

fn surface_rank_at(index: i32) -> u32 {
    if jobs[view].has_surface == 0u {
        return 0u;
    }
    return surface[index].y;
}
