// Stage: updates the hierarchical Z buffer, which holds each tile's weakest winner so far. Clusters that cannot beat
// that anywhere are then skipped.

#import setup/viewport
#import parts/bins

@group(0) @binding(KEYS) var<storage, read> keys: array<vec2<u32>>;

var<workgroup> lowest: array<atomic<u32>, TILE>;

// A workgroup takes a row of 16 tiles, and a thread one column of pixels in it.
@compute @workgroup_size(TILE, TILE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {
    enter_view(group);
    if thread.x == 0u {
        atomicStore(&lowest[thread.y], 0xFFFFFFFFu);
    }
    workgroupBarrier();

    let tile = vec2(i32(group.x) * TILE + i32(thread.y), i32(group.y));
    let top = tile_corner(tile) + vec2(i32(thread.x), 0);
    let is_in_window = top.x <= jobs[view].viewport.window.z;
    if is_in_window {
        var in_column = 0xFFFFFFFFu;
        for (var y = 0; y < TILE; y++) {
            in_column = min(in_column, keys[pixel_index(vec2(top.x, min(top.y + y, jobs[view].viewport.window.w)))].y);
        }
        atomicMin(&lowest[thread.y], in_column);
    }
    workgroupBarrier();

    if thread.x == 0u && is_in_window {
        atomicStore(&bins.tiles[tile_index(tile)].hi_z, atomicLoad(&lowest[thread.y]));
        if all(tile == vec2(0)) {
            atomicAdd(&bins.statuses[view].hi_z_updates, 1u);
        }
    }
}
