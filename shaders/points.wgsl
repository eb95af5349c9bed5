// Stage: sets up the points of clusters. Twin of src/binning/points.rs.
//
// Small splats are drawn right here, with atomics. Otherwise they go to the bins, as triangles do.

#import parts/clusters
#import parts/queue
#import parts/surface

@group(1) @binding(2) var<storage, read> vectors: array<vec4<u32>>;
#if DIRECT
@group(0) @binding(KEYS) var<storage, read_write> keys: array<atomic<u64>>;
#endif

const THREAD_POINTS = CLUSTER_POINTS / GROUP;

fn tie_of(item: Item, cluster: Cluster, point: u32) -> u32 {
    var index = cluster.first_index + point;
    if cluster.first_index == LISTED {
        index = vectors[cluster.first_word / 4u + cluster.count + point / 4u][point % 4u];
    }
    return transforms[item.drawable].first_tie - index;
}

#if DIRECT
fn plot(item: Item, cluster: Cluster, point: u32, splat: Splat, pixel: vec2<i32>) {
    let index = pixel_index(pixel);
    // Most points lose. A look costs less than an atomic, and spares a loser from fetching its index.
    if splat.rank >= u32(atomicLoad(&keys[index]) >> 32u) && splat.surface_rank >= surface_rank_at(index) {
        atomicMax(&keys[index], (u64(splat.rank) << 32u) | u64(tie_of(item, cluster, point)));
    }
}
#endif

fn draw(item: Item, cluster: Cluster, point: u32, words: vec4<u32>) {
    var splat = splat_of(transforms[item.drawable].rows, words);
    if splat.tie == 0u || point >= cluster.count {
        return;
    }
#if DIRECT
    if job.viewport.point_size == 1 {
        plot(item, cluster, point, splat, splat_pixels(splat).xy);
    } else {
        let pixels = pixels_of(splat);
        for (var y = pixels.y; y <= pixels.w; y++) {
            for (var x = pixels.x; x <= pixels.z; x++) {
                plot(item, cluster, point, splat, vec2(x, y));
            }
        }
    }
    if job.counts != 0u {
        atomicAdd(&bins.status.direct, 1u);
    }
#else
    splat.tie = tie_of(item, cluster, point);
    enqueue(splat, pixels_of(splat));
#endif
}

fn fetch(cluster: Cluster, point: u32) -> vec4<u32> {
    return vectors[cluster.first_word / 4u + min(point, cluster.count - 1u)];
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    const_assert THREAD_POINTS == 4u;
    let turns = choose_items(group.x, thread);
    for (var turn = 0u; turn < turns; turn++) {
        let item = chosen[turn];
        let cluster = clusters[item.cluster];
        // All four loads start before any is needed. It takes that many in flight to keep memory busy.
        let points = thread + vec4(0u, 1u, 2u, 3u) * GROUP;
        let words = array(
            fetch(cluster, points[0]), fetch(cluster, points[1]), fetch(cluster, points[2]), fetch(cluster, points[3]),
        );
        draw(item, cluster, points[0], words[0]);
        draw(item, cluster, points[1], words[1]);
        draw(item, cluster, points[2], words[2]);
        draw(item, cluster, points[3], words[3]);
    }
}
