// Drawing splats directly, with atomics.

#import setup/splat
#import parts/surface

@group(0) @binding(KEYS) var<storage, read_write> keys: array<atomic<u64>>;

// A key for one pixel, or 0.
struct Offer {
    index: i32,
    key: u64,
}

fn offer_at(splat: Splat, pixel: vec2<i32>) -> Offer {
    let index = select(0, pixel_index(pixel), splat.tie != 0u);
    let shows = (splat.tie != 0u) & (splat.surface_rank >= surface_rank_at(index));
    return Offer(index, select(u64(0), (u64(splat.rank) << 32u) | u64(splat.tie), shows));
}

// Nothing waits for this atomic. A look at the pixel first would have to, and costs more than it saves.
fn plot(offer: Offer) {
    if offer.key != u64(0) {
        atomicMax(&keys[offer.index], offer.key);
    }
}

fn plot_square(splat: Splat) {
    let pixels = in_window(splat_pixels(splat));
    for (var y = pixels.y; y <= pixels.w && splat.tie != 0u; y++) {
        for (var x = pixels.x; x <= pixels.z; x++) {
            plot(offer_at(splat, vec2(x, y)));
        }
    }
}
