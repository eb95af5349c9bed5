// Stage: empties the counters and the tiles' lists, and at the start of a frame the keys.

#import setup/viewport

alias Counter = u32;

struct Bins {
    statuses: array<Status, MAX_VIEWS>,
    tiles: array<TileList>,
}

@group(0) @binding(BINS) var<storage, read_write> bins: Bins;
// Two keys at a time. The keys of each view begin with a pair.
@group(0) @binding(KEYS) var<storage, read_write> key_pairs: array<vec4<u32>>;

#if BRINGS_JOB
// One view of one instance is so little that it comes with the dispatch. Storing it for the later stages spares a copy.
struct Lone {
    job: Job,
    // An `Mvp` has arrays, which immediate data may not.
    mvp_head: SixteenWords,
    mvp_tail: SixteenWords,
}

struct SixteenWords {
    a: vec4<u32>,
    b: vec4<u32>,
    c: vec4<u32>,
    d: vec4<u32>,
}

var<immediate> lone: Lone;
@group(0) @binding(MVPS) var<storage, read_write> stored: Lone;
#endif

@compute @workgroup_size(GROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
) {
    enter_view(group);
#if BRINGS_JOB
    jobs[view] = lone.job;
    if id.x == 0u {
        stored = lone;
    }
#endif
    let threads = groups.x * GROUP;
    if id.x == 0u {
        bins.statuses[view] = Status();
    }
    let tiles = vec2<u32>(size_of(tiles_of(jobs[view].viewport.window)));
    for (var tile = id.x; tile < tiles.x * tiles.y; tile += threads) {
        let index = u32(jobs[view].first_tile) + tile;
        bins.tiles[index] = TileList(index * jobs[view].list_capacity, 0u, 0u, 0u);
    }
    if jobs[view].clears_keys != 0u {
        let pixels = vec2<u32>(size_of(jobs[view].viewport.window));
        for (var pair = id.x; 2u * pair < pixels.x * pixels.y; pair += threads) {
            key_pairs[u32(jobs[view].first_pixel) / 2u + pair] = vec4(0u);
        }
    }
}
