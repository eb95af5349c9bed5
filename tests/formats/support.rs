//! Writing fixtures, and reading them back.

use std::io::Cursor;
use std::path::PathBuf;

use tilerast::io::{self, Info, Loaded, ReadOptions};

/// A folder that lasts as long as a test.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn info(&self, name: &str, content: impl AsRef<[u8]>) -> Info {
        io::info(self.write(name, content), &ReadOptions::new()).unwrap()
    }

    #[track_caller]
    pub fn load(&self, name: &str, content: impl AsRef<[u8]>) -> Loaded {
        io::load(&[self.write(name, content)], &ReadOptions::new()).unwrap()
    }

    /// Checks that a file is refused by name, in a message that holds all of `words`.
    #[track_caller]
    pub fn refuses(&self, name: &str, content: impl AsRef<[u8]>, words: &[&str]) {
        let message = io::load(&[self.write(name, content)], &ReadOptions::new()).unwrap_err().to_string();
        assert_says(&message, &[name]);
        assert_says(&message, words);
    }

    pub fn file_names(&self) -> Vec<String> {
        self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

#[track_caller]
pub fn info(name: &str, content: impl AsRef<[u8]>) -> Info {
    Folder::new().info(name, content)
}

#[track_caller]
pub fn refuses(name: &str, content: impl AsRef<[u8]>, words: &[&str]) {
    Folder::new().refuses(name, content, words);
}

#[track_caller]
pub fn assert_says(message: &str, words: &[&str]) {
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} should hold {words:?}");
}

#[track_caller]
pub fn assert_mesh(info: &Info, faces: u64, triangles: u64, area: f64) {
    assert_eq!((info.faces(), info.triangles()), (faces, triangles));
    assert!((info.area() - area).abs() <= 1e-6 * area, "the area is {}, not {area}", info.area());
}

#[track_caller]
pub fn assert_bounds(found: Option<[[f64; 3]; 2]>, expected: [[f64; 3]; 2]) {
    let found = found.unwrap();
    let close = found.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-5);
    assert!(close, "the bounds are {found:?}, not {expected:?}");
}

/// A PNG of these pixels, row by row from the top.
pub fn png(width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(width, pixels.len() as u32 / width, pixels.concat()).unwrap();
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
