//! Textures against their analytic answers.

use tilerast::{Camera, Shading, Style};

use crate::engines::{ENGINES, pixel_camera};
use crate::support::{CLAMP, REPEAT, Rgba, Textured, assert_within, difference, noise, picture, quad, to_srgb};

const WIDTH: u32 = 160;
const FOCAL: f64 = 200.0;
/// The row of the horizon, which is above the frame.
const HORIZON: f64 = -4.0;

fn unlit() -> Shading {
    Shading::new().style(Style::Unlit)
}

/// Each engine's picture of a floor that starts behind the camera and ends 60 units before it, from a height of 1,
/// with the x and z of each pixel. The top row sees it at 1.1 degrees.
fn grazing(side: u32, texel: &dyn Fn(u32, u32) -> Rgba, uv: fn(f32, f32) -> [f32; 2]) -> Vec<(Rgba, [f64; 2])> {
    let corner = |(x, z)| ([x, 0.0, z], uv(x, z));
    let corners = quad([(-32.0, -4.0), (32.0, -4.0), (32.0, 60.0), (-32.0, 60.0)].map(corner));
    let scene = Textured { corners: &corners, side, texel, wrap: [REPEAT; 2], cutoff: None }.scene();
    let pose = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]];
    let camera = Camera::builder().size(WIDTH, 90).pose(pose).intrinsics(FOCAL, FOCAL, 79.5, HORIZON).build().unwrap();
    let place = |pixel: u32| {
        let z = FOCAL / (f64::from(pixel / WIDTH) - HORIZON);
        [z * (f64::from(pixel % WIDTH) - 79.5) / FOCAL, z]
    };
    let pictures = ENGINES.iter().flat_map(|engine| {
        let uploaded = engine.renderer.upload(&scene).unwrap();
        let colors = engine.renderer.draw(&uploaded, &camera).unwrap().color(&unlit()).unwrap();
        colors.into_iter().zip((0..).map(place))
    });
    pictures.collect()
}

#[test]
fn a_gradient_at_a_grazing_angle_matches_the_analytic_answer() {
    // No symmetric filter changes a ramp in linear light.
    let ramp = |texel: u32| to_srgb((f64::from(texel) + 0.5) / 256.0);
    let texel = |x, y| [ramp(x), ramp(y), 0, 255];
    for (found, [x, z]) in grazing(256, &texel, |x, z| [(x + 32.0) / 64.0, (z + 4.0) / 64.0]) {
        let expected = [to_srgb((x + 32.0) / 64.0), to_srgb((z + 4.0) / 64.0), 0, 255];
        assert!(difference(found, expected) <= 1, "{found:?} is not {expected:?} at x {x}, z {z}");
    }
}

#[test]
fn a_chequerboard_is_sharp_nearby_and_half_the_light_far_off() {
    let texel = |x, y| if (x / 32 + y / 32) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] };
    let (mut near, mut far) = (0, 0);
    // The squares are a quarter of a unit wide.
    for (found, [x, z]) in grazing(64, &texel, |x, z| [2.0 * x, 2.0 * z]) {
        let squares = [4.0 * x, 4.0 * z];
        if z < 3.0 && squares.iter().all(|at| (at - at.round()).abs() > 0.2) {
            let is_white = squares.map(f64::floor).iter().sum::<f64>().rem_euclid(2.0) == 0.0;
            assert_eq!(found[0], if is_white { 255 } else { 0 }, "at x {x}, z {z}");
            near += 1;
        } else if z > 20.0 {
            assert!(found[0].abs_diff(to_srgb(0.5)) <= 1, "{found:?} at x {x}, z {z}");
            far += 1;
        }
    }
    assert!(near > 500 && far > 500);
}

#[test]
fn a_texel_to_a_pixel_gives_the_image_back() {
    let texel = |x, y| [0, 1, 2, 3].map(|channel| (256.0 * noise(4 * (32 * y + x) + channel)) as u8);
    let corners =
        quad([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)].map(|(u, v)| ([32.0 * u, 32.0 * v, 1.0], [u, v])));
    let scene = Textured { corners: &corners, side: 32, texel: &texel, wrap: [CLAMP; 2], cutoff: None }.scene();
    let expected: Vec<_> = (0..32 * 32).map(|i| texel(i % 32, i / 32)).map(|[r, g, b, _]| [r, g, b, 255]).collect();
    assert_within(0, &picture(&scene, &pixel_camera(32, 32).build().unwrap(), &unlit()), &expected, "texels");
}

#[test]
fn wild_texture_coordinates_still_give_the_textures_colour() {
    let uvs = [[f32::NAN, 0.0], [1e30, -1e30], [f32::INFINITY, 60_000.0], [-60_000.0, 1e-40]];
    let places = [[0.0, 0.0, 1.0], [8.0, 0.0, 1.0], [8.0, 8.0, 1.0], [0.0, 8.0, 1.0]];
    let corners = quad([0, 1, 2, 3].map(|corner| (places[corner], uvs[corner])));
    let texel = |_, _| [10, 200, 30, 255];
    let scene = Textured { corners: &corners, side: 5, texel: &texel, wrap: [REPEAT, CLAMP], cutoff: None }.scene();
    for engine in ENGINES.iter() {
        let uploaded = engine.renderer.upload(&scene).unwrap();
        let drawn = engine.renderer.draw(&uploaded, &pixel_camera(8, 8).build().unwrap()).unwrap();
        assert_within(0, &drawn.color(&unlit()).unwrap(), &[texel(0, 0); 64], engine.name);
    }
}
