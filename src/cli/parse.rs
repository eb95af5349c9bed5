//! The forms of option values.

/// Finite numbers with commas between them.
pub fn list(text: &str) -> Result<Vec<f64>, String> {
    let number = |word: &str| word.trim().parse().ok().filter(|number: &f64| number.is_finite());
    text.split(',')
        .map(|word| number(word).ok_or_else(|| format!("`{}` is not a finite number", word.trim())))
        .collect()
}

pub fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    list(text)?
        .try_into()
        .map_err(|found: Vec<f64>| format!("expected {N} numbers with commas between them, found {}", found.len()))
}

pub fn size(text: &str) -> Result<[u32; 2], String> {
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    sides.ok_or_else(|| "expected WIDTHxHEIGHT in pixels, such as 1920x1080".into())
}

/// The top three rows of a row-major 4×4 matrix, with or without its fourth.
pub fn pose(text: &str) -> Result<[[f64; 4]; 3], String> {
    match list(text)?.as_chunks() {
        (&[x, y, z] | &[x, y, z, [0.0, 0.0, 0.0, 1.0]], []) => Ok([x, y, z]),
        ([_, _, _, _], []) => Err("the last row must be 0,0,0,1 (the matrix is row-major)".into()),
        _ => Err("expected 12 or 16 numbers with commas between them".into()),
    }
}
