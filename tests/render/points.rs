//! The colours of points.

use tilerast::{Cloud, Colormap, PointRule, Scene, Shading, Style};

use crate::engines::{cpu, pixel_camera, scene_of};
use crate::support::{Rgba, picture, quad, soup};

const CLEAR: Rgba = [0; 4];

/// A point in each pixel of the top row, given as its depth and its value.
fn row(points: &[(f64, f64)]) -> Cloud {
    let positions: Vec<_> = (0..).zip(points).map(|(x, &(depth, _))| [f64::from(x) + 0.5, 0.5, depth]).collect();
    Cloud::from_f64(&positions, points.iter().map(|&(_, value)| value).collect::<Vec<_>>()).unwrap()
}

fn reds(scene: &Scene, width: u32, shading: Shading) -> Vec<u8> {
    picture(scene, &pixel_camera(width, 1).build().unwrap(), &shading).iter().map(|color| color[0]).collect()
}

fn grey() -> Shading {
    Shading::new().colormap(Colormap::Gray).background(CLEAR)
}

#[test]
fn the_colour_map_spans_the_values_shown_or_else_the_range_given() {
    let scene = scene_of(row(&[(1.0, -10.0), (1.0, 10.0), (1.0, 90.0), (1.0, f64::INFINITY), (1.0, 5000.0)]));
    assert_eq!(reds(&scene, 1, grey()), [128], "a single value is in the middle");
    assert_eq!(reds(&scene, 4, grey()), [0, 51, 255, 255]);
    assert_eq!(reds(&scene, 4, grey().range(0.0, 50.0)), [0, 51, 255, 255]);
    assert_eq!(reds(&scene, 4, grey().range(90.0, -10.0)), [255, 204, 0, 0]);
}

#[test]
fn the_nearest_points_show_their_colours_unless_values_are_asked_for() {
    let mut scene = scene_of(row(&[(1.0, 0.0), (1.0, 1.0)]).with_colors([[40, 0, 0], [90, 0, 0]]).unwrap());
    let ends = [0.0, 1.0].map(|end| Colormap::Viridis.color(end)[0]);
    assert_eq!(reds(&scene, 2, Shading::new()), ends);
    scene.set_point_rule(PointRule::Nearest);
    assert_eq!(reds(&scene, 2, Shading::new()), [40, 90]);
    assert_eq!(reds(&scene, 2, Shading::new().range(0.0, 1.0)), ends);
}

#[test]
fn eye_dome_lighting_shades_the_far_side_of_a_step() {
    let points = [1.0, 1.0, 50.0, 50.0].map(|depth| (depth, 0.0));
    let mut scene = scene_of(row(&points).with_colors([[200; 3]; 4]).unwrap());
    scene.set_point_rule(PointRule::Nearest);
    let lit = reds(&scene, 5, Shading::new().background(CLEAR));
    assert!(matches!(lit[..], [200, 200, 150..190, 200, 0]), "{lit:?}");
    assert_eq!(reds(&scene, 4, Shading::new().style(Style::Unlit)), [200; 4]);
}

#[test]
fn anti_aliasing_leaves_points_in_their_pixels() {
    let mut scene = scene_of(row(&[(1.0, 1.0), (3.0, 1.0), (1.0, 0.0)]));
    let wall = soup(&quad([[-9.0, -9.0, 2.0], [9.0, -9.0, 2.0], [9.0, 9.0, 2.0], [-9.0, 9.0, 2.0]]));
    scene.add(tilerast::Object::from(wall).colored([77; 3]));
    let (renderer, shading) = (cpu(), grey().style(Style::Unlit));
    let uploaded = renderer.upload(&scene).unwrap();
    let frame = renderer.render(&uploaded, &pixel_camera(4, 1).build().unwrap()).unwrap();
    let colors = renderer.picture(&uploaded, &frame, &shading, 8).unwrap();
    assert_eq!(colors.iter().map(|color| color[0]).collect::<Vec<_>>(), [255, 77, 0, 77]);
}

#[test]
fn a_legend_takes_the_lower_right_corner_of_any_picture_with_room_for_it() {
    let scene = scene_of(row(&[(1.0, -3e-7), (1.0, 4e12)]));
    let changed = |width: u32, height: u32| {
        let camera = pixel_camera(width, height).build().unwrap();
        let [plain, with_legend] = [grey(), grey().legend()].map(|shading| picture(&scene, &camera, &shading));
        let changed = (0..width * height).filter(|&pixel| plain[pixel as usize] != with_legend[pixel as usize]);
        changed.map(|pixel| (pixel % width, pixel / width)).collect::<Vec<_>>()
    };
    let corner = changed(640, 480);
    assert!(corner.len() > 5000 && corner.iter().all(|&(x, y)| x > 520 && y > 240));
    for (width, height) in [(2, 1), (30, 300), (300, 30)] {
        assert_eq!(changed(width, height), []);
    }
    assert!((50..90).map(|side| changed(side, side).len()).any(|count| count > 0));
}
