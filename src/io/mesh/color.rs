//! Colours as files give them.

/// For a vertex or a face that has no colour in a file where others do.
const UNPAINTED: u8 = 200;

/// Marks a colour that is not given, for [`to_bytes`].
pub(in crate::io) const MISSING: [f32; 3] = [f32::NAN; 3];

/// sRGB colours as bytes. Files count up to 1, 255 or 65535 and seldom say which, so the brightest value decides.
pub(in crate::io) fn to_bytes(colors: &[[f32; 3]], are_integers: bool) -> Vec<[u8; 3]> {
    // The margins let through a little overshoot.
    let white = match colors.as_flattened().iter().copied().fold(0.0, f32::max) {
        ..2.0 if !are_integers => 1.0,
        ..=256.0 => 255.0,
        _ => 65535.0,
    };
    let byte = |value: f32| if value.is_nan() { UNPAINTED } else { (value * (255.0 / white) + 0.5) as u8 };
    colors.iter().map(|color| color.map(byte)).collect()
}

pub(in crate::io) fn linear_to_srgb_byte(value: f64) -> u8 {
    let encoded = if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    (encoded * 255.0).round() as u8
}
