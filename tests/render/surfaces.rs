//! Lighting, normals, styles and anti-aliasing.

use tilerast::{Camera, Object, Scene, Shading, Style};

use crate::engines::{cpu, pixel_camera, scene_of};
use crate::support::{Folder, TRIANGLE, assert_within, difference, load, picture, quad, soup, sphere, to_srgb};

fn from_the_front() -> Camera {
    Camera::builder().size(64, 64).eye([0.0, 0.0, 5.0]).target([0.0; 3]).ortho(1.2).build().unwrap()
}

fn styled(style: Style) -> Shading {
    Shading::new().style(style)
}

#[test]
fn an_unwelded_sphere_is_lit_as_one_with_true_normals_is() {
    let corners = sphere(24);
    let bare = scene_of(soup(&corners));
    let expected =
        picture(&scene_of(soup(&corners).with_normals(corners).unwrap()), &from_the_front(), &Shading::new());
    assert_within(2, &picture(&bare, &from_the_front(), &Shading::new()), &expected, "smooth");
    let flat = picture(&bare, &from_the_front(), &styled(Style::Flat));
    assert!(flat.into_iter().zip(expected).any(|(flat, smooth)| difference(flat, smooth) > 3));
}

#[test]
fn a_cube_keeps_its_creases() {
    let cube = scene_of(soup(&sphere(1)));
    let camera = Camera::builder().size(64, 64).fit(&cube).unwrap();
    let mut colors = picture(&cube, &camera, &Shading::new());
    assert_within(0, &colors, &picture(&cube, &camera, &styled(Style::Flat)), "cube");
    colors.sort_unstable();
    colors.dedup();
    assert_eq!(colors.len(), 4, "three faces and the background");
}

#[test]
fn winding_mirrors_and_units_change_nothing() {
    let expected = picture(&scene_of(soup(&sphere(6))), &from_the_front(), &Shading::new());
    let check =
        |name, scene: Scene| assert_within(1, &picture(&scene, &from_the_front(), &Shading::new()), &expected, name);
    let scaled = |[x, y, z]: [f64; 3]| [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0]];

    let mut mixed = sphere(6);
    mixed.chunks_mut(3).step_by(3).for_each(<[_]>::reverse);
    check("mixed winding", scene_of(soup(&mixed)));
    for (name, factors) in [("mirrored", [-1.0, 1.0, 1.0]), ("tiny", [1e-15; 3]), ("huge", [1e20; 3])] {
        let stored: Vec<_> = sphere(6).iter().map(|at| [0, 1, 2].map(|k| at[k] * factors[k] as f32)).collect();
        check(name, scene_of(Object::from(soup(&stored)).transformed(scaled(factors.map(f64::recip)))));
    }
}

#[test]
fn a_scenes_lights_add_up_in_linear_light() {
    let red_under = |lights: &[f64]| {
        let light = |intensity| format!("[[lights]]\ndirection = [0.8, 0, -0.6]\nintensity = {intensity}\n");
        let lights: String = lights.iter().map(light).collect();
        let scene = format!("version = 1\n[[objects]]\nfile = 'a.obj'\ncolor = '#ff0000'\n{lights}");
        let folder = Folder::with(&[("a.obj", TRIANGLE), ("a.toml", &scene)]);
        picture(load(folder.path("a.toml")).scene(), &from_the_front(), &Shading::new())[32 * 64 + 32][0]
    };
    // The light from all around, and the cosine's share of the rest.
    assert!(red_under(&[0.5]).abs_diff(to_srgb(0.11 + 0.6 * 0.5)) <= 1);
    assert!(red_under(&[0.5, 0.75]).abs_diff(to_srgb(0.11 + 0.6 * 1.25)) <= 1);
}

#[test]
fn vertex_colours_blend_in_linear_light_by_the_barycentric_weights() {
    let mesh = soup(&[[-1.0, -1.0, 2.0], [9.0, -1.0, -20.0], [0.0, 2.0, 0.0]]);
    let scene = scene_of(mesh.with_colors([[255, 0, 0], [0, 255, 0], [0, 0, 255]]).unwrap());
    let camera = Camera::builder().size(48, 48).eye([0.0, 0.0, 5.0]).target([0.0; 3]).build().unwrap();
    let frame = cpu().render(&cpu().upload(&scene).unwrap(), &camera).unwrap();
    let expected: Vec<_> = frame
        .barycentrics()
        .iter()
        .map(|weights| weights.map(|w| to_srgb(w.into())))
        .map(|[r, g, b]| [r, g, b, 255])
        .collect();
    assert!(expected.iter().filter(|color| color[1] > 0).count() > 300);
    assert_within(1, &frame.color(&styled(Style::Unlit).background([0, 0, 0, 255])), &expected, "blend");
}

#[test]
fn a_wireframe_darkens_only_the_pixels_on_edges() {
    let scene = scene_of(soup(&quad([[0.0, 0.0, 1.0], [16.0, 0.0, 1.0], [16.0, 16.0, 1.0], [0.0, 16.0, 1.0]])));
    let [plain, wired] = [Style::Smooth, Style::Wireframe]
        .map(|style| picture(&scene, &pixel_camera(16, 16).build().unwrap(), &styled(style)));
    for (pixel, (plain, wired)) in plain.into_iter().zip(wired).enumerate() {
        let (x, y) = (pixel % 16, pixel / 16);
        let is_on_edge = x.abs_diff(y) <= 1 || x.min(y) == 0 || x.max(y) == 15;
        assert_eq!(wired[0] < plain[0], is_on_edge, "at {x}, {y}");
    }
}

#[test]
fn the_heat_map_counts_hidden_triangles_too() {
    let in_tile =
        |tile: f32, depth: f32| [[1.0, 1.0], [9.0, 1.0], [1.0, 9.0]].map(|[x, y]| [16.0 * tile + x, y, depth]);
    let corners = [in_tile(0.0, 1.0), in_tile(1.0, 1.0), in_tile(1.0, 2.0), in_tile(1.0, 3.0), in_tile(1.0, 4.0)];
    let shading = styled(Style::TileLoad).colormap(tilerast::Colormap::Gray).background([0, 0, 0, 0]);
    let colors = picture(&scene_of(soup(corners.as_flattened())), &pixel_camera(48, 16).build().unwrap(), &shading);
    let [one, four, none] = [15, 31, 47].map(|x| colors[15 * 48 + x]);
    assert!(one[0].abs_diff(64) <= 4 && four[0] > 240 && none == [0; 4], "{one:?} {four:?} {none:?}");
}

#[test]
fn anti_aliasing_gives_an_edge_its_share_of_the_light() {
    // It covers a quarter of the pixels in column 2.
    let corners = quad([[-9.0, -9.0, 1.0], [2.25, -9.0, 1.0], [2.25, 9.0, 1.0], [-9.0, 9.0, 1.0]]);
    let (renderer, scene) = (cpu(), scene_of(Object::from(soup(&corners)).colored([255; 3])));
    let uploaded = renderer.upload(&scene).unwrap();
    let frame = renderer.render(&uploaded, &pixel_camera(4, 1).build().unwrap()).unwrap();
    let row = |background, samples| {
        renderer.picture(&uploaded, &frame, &styled(Style::Unlit).background(background), samples)
    };

    let (white, black, grey) = ([255; 4], [0, 0, 0, 255], to_srgb(0.25));
    assert_eq!(row(black, 1).unwrap(), [white, white, black, black]);
    for samples in [4, 16, 64] {
        assert_eq!(row(black, samples).unwrap(), [white, white, [grey, grey, grey, 255], black]);
    }
    assert_eq!(row([9, 0, 0, 0], 8).unwrap(), [white, white, [255, 255, 255, 64], [9, 0, 0, 0]]);
    assert!(row(black, 0).is_err() && row(black, 65).is_err());
}
