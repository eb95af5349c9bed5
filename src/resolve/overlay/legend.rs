//! A colour bar with its values, in the lower right corner of a picture.

use glam::{Vec2, Vec3};

use super::glyphs;
use super::scale::Scale;
use crate::prepare::appearance::srgb;
use crate::resolve::shade::Rgba;

/// Lengths in the units of the glyphs' strokes.
const MARGIN: f32 = 8.0;
const BAR_WIDTH: f32 = 10.0;
const TICK_LENGTH: f32 = 3.0;
const LABEL_GAP: f32 = 4.0;
const PEN_RADIUS: f32 = 0.55;
const LONGEST_BAR: f32 = 180.0;
/// The least distance between ticks.
const TICK_SPACING: f32 = 3.0 * glyphs::HEIGHT;
/// A picture is this many units high, unless a unit would then be less than a pixel.
const PICTURE_HEIGHT: f32 = 560.0;

const PANEL: Rgba = [18, 20, 24, 255];
const INK: Vec3 = Vec3::splat(0.85);

/// Draws the legend, unless the picture is too small to hold it.
pub(super) fn paint(scale: &Scale, [width, height]: [u32; 2], picture: &mut [Rgba]) {
    let unit = (height as f32 / PICTURE_HEIGHT).max(1.0);
    let room = Vec2::new(width as f32, height as f32) / unit - 2.0 * MARGIN;
    let bar = Vec2::new(BAR_WIDTH, LONGEST_BAR.min(room.y - 2.0 * MARGIN));
    let strokes = ticks_and_labels(scale.range, bar);
    let panel = Vec2::new(strokes.iter().flatten().fold(0.0, |right, end| end.x.max(right)), bar.y) + 2.0 * MARGIN;
    if bar.y < TICK_SPACING || panel.x > room.x {
        return;
    }

    // The origin is the bar's top left corner.
    let corner = (room + MARGIN - panel) * unit;
    let (first, size) = (corner.as_uvec2(), (panel * unit).as_uvec2());
    for y in 0..size.y {
        let down = (y as f32 + 0.5) / unit - MARGIN;
        let near: Vec<_> = strokes.iter().filter(|[from, _]| (from.y - down).abs() < 2.0 * glyphs::HEIGHT).collect();
        let row = &mut picture[(first.y + y) as usize * width as usize + first.x as usize..][..size.x as usize];
        for (x, pixel) in row.iter_mut().enumerate() {
            let at = Vec2::new((x as f32 + 0.5) / unit - MARGIN, down);
            let is_on_bar = at.cmpge(Vec2::ZERO).all() && at.cmple(bar).all();
            let [red, green, blue, alpha] = if is_on_bar { scale.color_at((1.0 - at.y / bar.y).into()) } else { PANEL };
            let distance = near.iter().map(|&&stroke| glyphs::distance(stroke, at)).fold(f32::MAX, f32::min);
            let ink = ((PEN_RADIUS - distance) * unit + 0.5).clamp(0.0, 1.0);
            // Squared, as light ink that is blended in linear light looks bolder than it is.
            *pixel = srgb::encode(srgb::decode([red, green, blue]).lerp(INK, ink * ink), alpha);
        }
    }
}

fn ticks_and_labels(range: [f64; 2], bar: Vec2) -> Vec<[Vec2; 2]> {
    let mut strokes = Vec::new();
    for (share, label) in ticks(range, (bar.y / TICK_SPACING).into()) {
        let start = Vec2::new(bar.x, bar.y * (1.0 - share as f32));
        strokes.push([start, start + Vec2::X * TICK_LENGTH]);
        let corner = start + Vec2::new(TICK_LENGTH + LABEL_GAP, -glyphs::HEIGHT / 2.0);
        strokes.extend(glyphs::strokes(&label).into_iter().map(|stroke| stroke.map(|end| corner + end)));
    }
    strokes
}

/// Round values in a range, at most about `most` of them: how far along it each is, and its label.
fn ticks([from, to]: [f64; 2], most: f64) -> Vec<(f64, String)> {
    let least_step = (to - from).abs() / most;
    let power = 10f64.powf(least_step.log10().floor());
    let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power);
    let Some(step) = steps.into_iter().find(|&step| step >= least_step).filter(|step| step.is_normal()) else {
        return vec![(0.5, format!("{}", from as f32))];
    };
    let last_digit = (step.log10() + 0.01).floor();
    let first_digit = from.abs().max(to.abs()).log10().floor();
    let label = |value: f64| match last_digit {
        -5.0..6.0 => format!("{value:.*}", -last_digit as usize),
        _ if value == 0.0 => "0".into(),
        _ => format!("{value:.*e}", (first_digit - last_digit) as usize),
    };
    // The slack keeps a round end from being lost to the division's rounding.
    let (first, last) = ((from.min(to) / step - 1e-9).ceil(), (from.max(to) / step + 1e-9).floor());
    let values = (0..=(last - first) as i32).map(|tick| (first + f64::from(tick)) * step);
    values.map(|value| ((value - from) / (to - from), label(value))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_have_the_digits_that_tell_them_apart() {
        let labels = |range| ticks(range, 5.0).into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ");
        assert_eq!(labels([406.2, 520.5]), "450 500");
        assert_eq!(labels([-0.2, 0.3]), "-0.2 -0.1 0.0 0.1 0.2 0.3");
        assert_eq!(labels([0.0, 4.2e9]), "0 1e9 2e9 3e9 4e9");
        assert_eq!(labels([10.0, 0.0]), "0 2 4 6 8 10");
        assert_eq!(labels([3.5, 3.5]), "3.5");
    }
}
