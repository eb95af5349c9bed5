// Stage: empties the counters and the tiles' lists, and at the start of a frame the keys.

#import setup/view

alias Counter = u32;

struct Bins {
    status: Status,
    tiles: array<TileList>,
}

@group(0) @binding(BINS) var<storage, read_write> bins: Bins;
// Two keys at a time.
@group(0) @binding(KEYS) var<storage, read_write> key_pairs: array<vec4<u32>>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let threads = groups.x * GROUP;
    if id.x == 0u {
        bins.status = Status();
    }
    let tiles = vec2<u32>(size_of(tiles_of(job.viewport.window)));
    for (var tile = id.x; tile < tiles.x * tiles.y; tile += threads) {
        bins.tiles[tile] = TileList(tile * job.list_capacity, 0u, 0u, 0u);
    }
    if job.clears_keys != 0u {
        let pixels = vec2<u32>(size_of(job.viewport.window));
        for (var pair = id.x; 2u * pair < pixels.x * pixels.y; pair += threads) {
            key_pairs[pair] = vec4(0u);
        }
    }
}
