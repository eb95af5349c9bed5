//! Files of calibrated cameras.

mod colmap;
mod nerf;

use std::collections::HashSet;
use std::path::Path;

use glam::DAffine3;

use super::{Cause, format, text};
use crate::error::{Error, Result, Setting};
use crate::scene::camera::{Camera, CameraBuilder};

/// Settings for [`read_cameras`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CameraOptions {
    size: Option<[u32; 2]>,
    ignores_distortion: bool,
}

impl CameraOptions {
    /// The defaults: each camera has its own size, and lens distortion is an error.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives every camera this size, in pixels. Its intrinsics are scaled, so that it sees what it saw before.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: Some([width, height]), ..self }
    }

    /// Takes a camera with lens distortion as the pinhole camera with its focal length and centre.
    pub fn ignore_distortion(self) -> Self {
        Self { ignores_distortion: true, ..self }
    }
}

/// A camera as the files have it.
struct View {
    /// The path of its photograph, or nothing.
    image: String,
    /// In OpenCV's axes.
    world_to_camera: DAffine3,
    lens: Lens,
    near: Option<f64>,
    far: Option<f64>,
}

#[derive(Clone)]
struct Lens {
    size: [u32; 2],
    focal: [f64; 2],
    /// In pixels from the frame's top left corner: half a pixel more than OpenCV has it.
    centre: [f64; 2],
    is_orthographic: bool,
    /// The name of the model and what is not zero in it, unless this is a pinhole.
    distortion: Option<String>,
}

/// Reads a NeRF `transforms.json`, or a COLMAP model in text or binary, by its folder or one of its files.
///
/// Each camera comes with a name that is safe in a file's name and that no other has: as a rule its image's, without
/// the extension. It leaves nothing to fit, so [`CameraBuilder::build`] succeeds.
///
/// # Errors
/// If the files cannot be read or hold no camera, or a camera is impossible or has lens distortion.
pub fn read_cameras(path: impl AsRef<Path>, options: &CameraOptions) -> Result<Vec<(String, CameraBuilder)>> {
    let path = path.as_ref();
    let views = read_views(path, options)?;
    if views.is_empty() {
        return Err(Error::file(path, "it is empty: it holds no camera"));
    }
    let named = names(&views).into_iter().zip(&views).map(|(name, view)| match view.camera(options) {
        Ok(camera) => Ok((name, camera)),
        Err(cause) => Err(Error::file(path, cause.within(format_args!("camera {}", text::quote(name.as_bytes()))))),
    });
    named.collect()
}

fn read_views(path: &Path, options: &CameraOptions) -> Result<Vec<View>> {
    if path.metadata().map_err(|cause| Error::file(path, cause))?.is_dir() {
        let model = ["", "0", "sparse", "sparse/0"].iter().find_map(|below| colmap::Model::find(&path.join(below), ""));
        return match (model, path.join("transforms.json")) {
            (Some(model), _) => model.read(),
            (None, transforms) if transforms.is_file() => nerf::read(&transforms, options),
            _ => Err(Error::file(path, format_args!("this folder has no transforms.json, and no {}", colmap::FILES))),
        };
    }
    match &*format::extension(path) {
        extension @ ("txt" | "bin") => colmap::Model::find(path.parent().unwrap_or(path), extension)
            .ok_or_else(|| Error::file(path, format_args!("its folder has no {}", colmap::FILES)))?
            .read(),
        _ => nerf::read(path, options),
    }
}

impl View {
    fn camera(&self, options: &CameraOptions) -> Result<CameraBuilder, Cause> {
        let Lens { size: own_size, focal, centre, is_orthographic, distortion } = &self.lens;
        if let Some(distortion) = distortion.as_ref().filter(|_| !options.ignores_distortion) {
            let message = format!("it has lens distortion ({distortion}): undistort the images first");
            return Err(Cause::settled_by(Setting::IgnoreDistortion, message));
        }
        let size = options.size.unwrap_or(*own_size);
        let scaled =
            |pair: &[f64; 2]| [0, 1].map(|axis| pair[axis] * (f64::from(size[axis]) / f64::from(own_size[axis])));
        let ([fx, fy], [cx, cy]) = (scaled(focal), scaled(centre));
        let camera = Camera::builder().size(size[0], size[1]).pose(rows(self.world_to_camera));
        let camera = match is_orthographic {
            true => camera.ortho(f64::from(size[1]) / fy),
            false => camera.intrinsics(fx, fy, cx - 0.5, cy - 0.5),
        };
        let camera = self.near.into_iter().fold(camera, CameraBuilder::near);
        let camera = self.far.into_iter().fold(camera, CameraBuilder::far);
        camera.build()?;
        Ok(camera)
    }
}

/// The top three rows of a transform's matrix.
fn rows(transform: DAffine3) -> [[f64; 4]; 3] {
    [0, 1, 2].map(|row| transform.matrix3.row(row).extend(transform.translation[row]).to_array())
}

/// The names of the images; with their folders, if it takes those to tell them apart; and else the views' numbers.
fn names(views: &[View]) -> Vec<String> {
    let with_folders = |count: usize| {
        let name = |view: &View| {
            let parts: Vec<_> = without_extension(&view.image).split(['/', '\\']).collect();
            let kept = parts[parts.len().saturating_sub(count + 1)..].join("_");
            kept.replace(|c: char| c.is_control() || r#"<>:"|?*"#.contains(c), "_")
                .trim_start_matches(['.', '_'])
                .into()
        };
        views.iter().map(name).collect::<Vec<String>>()
    };
    let are_distinct = |names: &Vec<String>| {
        let mut seen = HashSet::new();
        names.iter().all(|name| !name.is_empty() && seen.insert(name))
    };
    let numbers = || (0..views.len()).map(|view| format!("{view:04}")).collect();
    (0..4).map(with_folders).find(are_distinct).unwrap_or_else(numbers)
}

/// NeRF's own files leave the extension out, and a name such as `1305031102.175304` has none to remove.
fn without_extension(image: &str) -> &str {
    let is_extension = |end: &str| end.len() <= 4 && end.starts_with(char::is_alphabetic) && !end.contains(['/', '\\']);
    image.rsplit_once('.').filter(|(_, end)| is_extension(end)).map_or(image, |(stem, _)| stem)
}

/// The description for [`Lens::distortion`]. A fisheye lens bends lines even when all its coefficients are zero.
fn describe_distortion(model: &str, coefficients: &[f64]) -> Option<String> {
    match coefficients.iter().any(|&coefficient| coefficient != 0.0) {
        true => Some(format!("{model} with the coefficients {coefficients:?}")),
        false => model.contains("FISHEYE").then(|| model.into()),
    }
}
