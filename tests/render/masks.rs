//! Alpha masks decide what is visible. Every frame here is drawn by every engine, to the same bits.

use tilerast::{Camera, Cloud, Cull, Options, Point, Shading, Style, ValueType};

use crate::engines::{SMALL_BUFFERS, covered, gpu, pixel_camera, render};
use crate::support::{CLAMP, MIRROR, REPEAT, Rgba, Textured, noise, picture, quad, soup};

/// A square of 48 pixels at depth 1, with texture coordinates from `low` to `high`.
fn square(low: f32, high: f32) -> [([f32; 3], [f32; 2]); 6] {
    let corner = |(x, y): (f32, f32)| ([48.0 * x, 48.0 * y, 1.0], [x, y].map(|share| low + share * (high - low)));
    quad([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)].map(corner))
}

fn speckled(x: u32, y: u32) -> Rgba {
    [255, 255, 255, (256.0 * noise(4096 * y + x)) as u8]
}

fn camera() -> Camera {
    pixel_camera(48, 48).build().unwrap()
}

#[test]
fn each_pixel_follows_its_nearest_texel_in_every_wrap_mode() {
    let wrapped = |mode, index: i32| match mode {
        REPEAT => index.rem_euclid(8),
        CLAMP => index.clamp(0, 7),
        _ if index.div_euclid(8) % 2 == 0 => index.rem_euclid(8),
        _ => 7 - index.rem_euclid(8),
    };
    for (wrap, cutoff) in [([REPEAT, CLAMP], 0.5), ([CLAMP, MIRROR], 0.25), ([MIRROR, REPEAT], 0.8)] {
        let textured = Textured { corners: &square(-1.0, 2.0), side: 8, texel: &speckled, wrap, cutoff: Some(cutoff) };
        for (pixel, id) in (0..).zip(render(&textured.scene(), &camera()).ids()) {
            let [x, y] = [(wrap[0], pixel % 48), (wrap[1], pixel / 48)].map(|(mode, at)| wrapped(mode, at / 2 - 8));
            let alpha = f32::from(speckled(x as u32, y as u32)[3]) / 255.0;
            assert_eq!(id >= 0, alpha >= cutoff, "{wrap:?}, pixel {pixel}");
        }
    }
}

#[test]
fn what_lies_behind_shows_through_the_holes() {
    let textured =
        Textured { corners: &square(0.0, 1.0), side: 48, texel: &speckled, wrap: [CLAMP; 2], cutoff: Some(0.5) };
    let mut scene = textured.scene();
    // A wall behind the left half, and points behind the right half.
    scene.add(soup(&quad([[0.0, 0.0, 2.0], [24.0, 0.0, 2.0], [24.0, 48.0, 2.0], [0.0, 48.0, 2.0]])));
    let point = |i: u32| Point { position: [(24 + i % 24) as f32 + 0.5, (i / 24) as f32 + 0.5, 3.0], value: i };
    scene.add(Cloud::new((0..24 * 48).map(point).collect::<Vec<_>>(), ValueType::U32));

    let frame = render(&scene, &camera());
    for (pixel, found) in (0..).zip(frame.objects().into_iter().zip(frame.depth())) {
        let (x, y) = (pixel % 48, pixel / 48);
        let object = if speckled(x, y)[3] >= 128 { 0 } else { 1 + i64::from(x >= 24) };
        assert_eq!(found, (object, object as f32 + 1.0), "at {x}, {y}");
    }
}

#[test]
fn a_mask_is_right_on_a_floor_that_reaches_behind_the_camera() {
    let corner = |(x, z): (f32, f32)| ([x, 0.0, z], [x / 8.0, z / 8.0]);
    let corners = quad([(-64.0, -64.0), (64.0, -64.0), (64.0, 64.0), (-64.0, 64.0)].map(corner));
    let scene = Textured { corners: &corners, side: 8, texel: &speckled, wrap: [REPEAT; 2], cutoff: Some(0.5) }.scene();
    // From a height of 2, along z, with y down.
    let pose = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 2.0], [0.0, 0.0, 1.0, 0.0]];
    let camera = Camera::builder().size(96, 64).pose(pose).intrinsics(50.0, 50.0, 47.3, -3.2).build().unwrap();

    let mut checked = 0;
    for (pixel, id) in (0..).zip(render(&scene, &camera).ids()) {
        let z = 2.0 * 50.0 / (f64::from(pixel / 96) + 3.2);
        let x = z * (f64::from(pixel % 96) - 47.3) / 50.0;
        if [x, z].iter().all(|at| (at - at.round()).abs() > 1e-3) {
            let [u, v] = [x, z].map(|at| at.floor().rem_euclid(8.0) as u32);
            assert_eq!(id >= 0, speckled(u, v)[3] >= 128, "pixel {pixel}");
            checked += 1;
        }
    }
    assert!(checked > 6000);
}

#[test]
fn cutoffs_and_culling_can_leave_all_or_nothing() {
    let scene =
        |cutoff| Textured { corners: &square(0.0, 1.0), side: 8, texel: &speckled, wrap: [REPEAT; 2], cutoff }.scene();
    let count = |cutoff| covered(&render(&scene(cutoff), &camera()));
    assert_eq!([None, Some(0.0), Some(1.5)].map(count), [48 * 48, 48 * 48, 0]);
    let culled = |cull| covered(&render(scene(Some(0.5)).set_cull(cull), &camera()));
    assert_eq!([Cull::Back, Cull::Front].map(culled), [0, count(Some(0.5))]);
}

#[test]
fn the_colour_in_the_holes_does_not_bleed_into_the_rest() {
    let texel = |x, y| if (x / 3 + y / 3) % 2 == 0 { [0, 255, 0, 255] } else { [255, 0, 0, 0] };
    let scene = Textured { corners: &square(0.0, 1.0), side: 256, texel: &texel, wrap: [REPEAT; 2], cutoff: Some(0.5) };
    let colors = picture(&scene.scene(), &camera(), &Shading::new().style(Style::Unlit).background([0, 255, 0, 0]));
    assert!(colors.iter().any(|color| color[3] == 255));
    assert!(colors.iter().all(|&[red, green, ..]| red < 24 && green > 250));
}

#[test]
fn masks_that_a_gpu_cannot_hold_are_refused_with_the_limit() {
    let Some(renderer) = gpu(Options::new().buffer_limit(SMALL_BUFFERS)) else { return };
    let texel = |x, _| [0, 0, 0, x as u8];
    let scene =
        Textured { corners: &square(0.0, 1.0), side: 1500, texel: &texel, wrap: [REPEAT; 2], cutoff: Some(0.5) };
    let error = renderer.render(&renderer.upload(&scene.scene()).unwrap(), &camera()).unwrap_err();
    assert!(error.to_string().contains(&SMALL_BUFFERS.to_string()), "{error}");
}
