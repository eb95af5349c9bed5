// Stage: copies those points of a block whose places are in one page to their clusters there.

#import sort/sorting

@group(0) @binding(UNSORTED) var<storage, read> points: array<vec4<u32>>;
@group(0) @binding(PLACES) var<storage, read> places: array<u32>;
@group(0) @binding(SORTED_WORDS) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    // A place before the page wraps round, and is then past it.
    let place = places[min(id.x, sorting.block_points - 1u)] - sorting.first_place;
    if id.x >= sorting.block_points || place >= sorting.page_points {
        return;
    }
    let cluster = place / CLUSTER_POINTS;
    let number = place % CLUSTER_POINTS;
    let first_word = cluster * CLUSTER_WORDS + 4u * number;
    let point = points[id.x];
    words[first_word] = point.x;
    words[first_word + 1u] = point.y;
    words[first_word + 2u] = point.z;
    words[first_word + 3u] = point.w;
    words[cluster * CLUSTER_WORDS + 4u * points_in_cluster(cluster) + number] = sorting.first_index + id.x;
}
