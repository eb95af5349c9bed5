// Stage: sets up the points of clusters. Twin of src/raster/binning/points.rs.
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
    offer.tie = select(offer.tie, 0u, splat.rank < hi_z_of(tile));
    return offer;
}

// Neighbours in a scan mostly share a pixel. Settling that here spares the atomics, which would queue up on it.
fn merge(earlier: ptr<function, Offer>, later: ptr<function, Offer>) {
    let a = *earlier;
    let b = *later;
    if (a.index == b.index) & (a.tie != 0u) {
        if (b.tie == 0u) | (a.rank > b.rank) | ((a.rank == b.rank) & (a.tie > b.tie)) {
            *later = a;
        }
        (*earlier).tie = 0u;
    }
}

fn draw(first: Splat, second: Splat, third: Splat, fourth: Splat) {
    if counts_primitives() {
        let ties = vec4(first.tie, second.tie, third.tie, fourth.tie);
        atomicAdd(&tally.direct, dot(min(ties, vec4(1u)), vec4(1u)));
    }
    if jobs[view].viewport.point_size > 1 {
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

fn anchored_point(point: vec4<u32>, residual: vec4<u32>, anchor: vec3<f32>) -> vec4<u32> {
    let position = add3(sub3(bitcast<vec3<f32>>(point.xyz), anchor), bitcast<vec3<f32>>(residual.xyz));
    return vec4(bitcast<vec3<u32>>(position), point.w);
}

// Only a cloud with residuals has an anchor.
fn anchored(cluster: Chosen, points: array<vec4<u32>, 4>, thread: u32) -> array<vec4<u32>, 4> {
    let count = primitive_count(cluster);
    let residuals = fetch_four(cluster.first_word - 4u * count, count, 0u, thread).words;
    let anchor = mvps[cluster.mvp].anchor;
    return array(
        anchored_point(points[0], residuals[0], anchor),
        anchored_point(points[1], residuals[1], anchor),
        anchored_point(points[2], residuals[2], anchor),
        anchored_point(points[3], residuals[3], anchor),
    );
}

@compute @workgroup_size(GROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    enter_view(group);
    let turns = choose_items(group.x, groups.x, thread);
    for (var turn = 0u; turn < turns; turn++) {
        let cluster = chosen[turn];
        if 4u * thread >= primitive_count(cluster) {
            continue;
        }
        var points = fetch_four(cluster.first_word, primitive_count(cluster), cluster.first_index, thread);
#if ANCHORED
        if mvps[cluster.mvp].has_residuals != 0u {
            points.words = anchored(cluster, points.words, thread);
        }
#endif
        let rows = mvps[cluster.mvp].rows;
        let ties = select(vec4(0u), mvps[cluster.mvp].first_tie - points.indices, points.exist);
        draw(
            splat_of(rows, points.words[0], ties[0]),
            splat_of(rows, points.words[1], ties[1]),
            splat_of(rows, points.words[2], ties[2]),
            splat_of(rows, points.words[3], ties[3]),
        );
    }
}
