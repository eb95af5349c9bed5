// Stage: sets up the points of clusters. Twin of src/binning/points.rs.
//
// Small splats are drawn right here, with atomics. Otherwise they go to the bins, as triangles do.

#import parts/clusters
#import parts/four_points
#import setup/splat

#if DIRECT
#import parts/plot

@group(0) @binding(TALLY) var<storage, read_write> tally: Tally;

// The offer of a splat of one pixel, unless every pixel of its tile already holds better.
fn offer_of(splat: Splat) -> Offer {
    let pixel = splat_pixels(splat).xy;
    let tile = select(0, tile_index(tiles_of(pixel.xyxy).xy), splat.tie != 0u);
    var offer = offer_at(splat, pixel);
    offer.key = select(offer.key, u64(0), splat.rank < floor_of(tile));
    return offer;
}

// Neighbours in a scan mostly share a pixel. Settling that here spares the atomics, which would queue up on it.
fn merge(earlier: ptr<function, Offer>, later: ptr<function, Offer>) {
    if (*earlier).index == (*later).index {
        (*later).key = max((*earlier).key, (*later).key);
        (*earlier).key = u64(0);
    }
}

fn draw(first: Splat, second: Splat, third: Splat, fourth: Splat) {
    if job.counts != 0u {
        let ties = vec4(first.tie, second.tie, third.tie, fourth.tie);
        atomicAdd(&tally.direct, dot(min(ties, vec4(1u)), vec4(1u)));
    }
    if job.viewport.point_size > 1 {
        plot_square(first);
        plot_square(second);
        plot_square(third);
        plot_square(fourth);
        return;
    }
    var a = offer_of(first);
    var b = offer_of(second);
    var c = offer_of(third);
    var d = offer_of(fourth);
    merge(&a, &b);
    merge(&b, &c);
    merge(&c, &d);
    plot(a);
    plot(b);
    plot(c);
    plot(d);
}
#else
#import parts/queue

fn send_to_bins(splat: Splat) {
    if splat.tie != 0u {
        enqueue(splat, pixels_of(splat));
    }
}

fn draw(first: Splat, second: Splat, third: Splat, fourth: Splat) {
    send_to_bins(first);
    send_to_bins(second);
    send_to_bins(third);
    send_to_bins(fourth);
}
#endif

@compute @workgroup_size(GROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let turns = choose_items(group.x, groups.x, thread);
    for (var turn = 0u; turn < turns; turn++) {
        let cluster = chosen[turn];
        if 4u * thread >= primitive_count(cluster) {
            continue;
        }
        let points = fetch_four(cluster.first_word, primitive_count(cluster), cluster.first_index, thread);
        let rows = transforms[cluster.drawable].rows;
        let ties = select(vec4(0u), transforms[cluster.drawable].first_tie - points.indices, points.exist);
        draw(
            splat_of(rows, points.words[0], ties[0]),
            splat_of(rows, points.words[1], ties[1]),
            splat_of(rows, points.words[2], ties[2]),
            splat_of(rows, points.words[3], ties[3]),
        );
    }
}
