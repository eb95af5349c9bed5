//! The few characters that numbers need, as the strokes of a pen.

use glam::Vec2;

/// The box of a character, and the step to the next, in the units of its strokes.
pub(super) const HEIGHT: f32 = 8.0;
pub(super) const ADVANCE: f32 = 6.2;

/// The pen's path. A pair of digits is a place, x then y from the top left, and a comma lifts the pen.
fn path(character: char) -> &'static str {
    match character {
        '0' => "10 30 42 46 38 18 06 02 10",
        '1' => "02 20 28,08 48",
        '2' => "01 10 30 41 43 08 48",
        '3' => "01 10 30 41 43 34 24,34 45 47 38 18 07",
        '4' => "38 30 06 46",
        '5' => "40 00 04 13 33 44 47 38 18 07",
        '6' => "30 20 02 07 18 38 47 44 33 13 04",
        '7' => "00 40 18",
        '8' => "14 03 01 10 30 41 43 34 14 05 07 18 38 47 45 34",
        '9' => "18 28 46 41 30 10 01 04 15 35 44",
        '.' => "28 28",
        '-' => "05 45",
        'e' => "48 18 07 04 13 33 44 45 05",
        _ => "",
    }
}

/// The straight strokes of a line of text whose top left corner is at the origin.
pub(super) fn strokes(text: &str) -> Vec<[Vec2; 2]> {
    let mut strokes = Vec::new();
    for (column, character) in text.chars().enumerate() {
        let place = |digits: &str| {
            let number: u8 = digits.parse().ok()?;
            Some(Vec2::new(column as f32 * ADVANCE + f32::from(number / 10), f32::from(number % 10)))
        };
        for line in path(character).split(',') {
            let places: Vec<Vec2> = line.split(' ').filter_map(place).collect();
            strokes.extend(places.windows(2).map(|pair| [pair[0], pair[1]]));
        }
    }
    strokes
}

pub(super) fn distance([from, to]: [Vec2; 2], point: Vec2) -> f32 {
    let along = (point - from).dot(to - from) / (to - from).length_squared().max(f32::EPSILON);
    point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
}
