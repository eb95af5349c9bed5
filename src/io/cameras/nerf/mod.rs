//! NeRF's `transforms.json`, with the keys that Instant NGP and Nerfstudio have added.

mod optics;
mod write;

use std::path::Path;

use glam::{DAffine3, DVec3};
use serde::Deserialize;

use super::view::{CameraOptions, View, rows};
use crate::error::{Error, Result};
use crate::io::{Cause, Parsed, input, text};
use crate::scene::affine_from_rows;

type Keys = serde_json::Map<String, serde_json::Value>;

#[derive(Deserialize)]
struct File {
    frames: Vec<Keys>,
    /// What holds for every frame that does not say otherwise.
    #[serde(flatten)]
    shared: Keys,
}

/// A frame's own keys, and the file's behind them.
struct Frame<'a>([&'a Keys; 2]);

pub(super) fn read(path: &Path, options: &CameraOptions, warnings: &mut Vec<String>) -> Result<Vec<View>> {
    let mut read = || -> Result<Vec<View>, Cause> {
        let mut json = text::decode(input::read(path)?);
        // Instant NGP allows comments.
        json_strip_comments::strip_slice(&mut json).map_err(|_| "this is not valid JSON: a `/` starts no comment")?;
        let file: File = text::parse_json(&text::to_str(&json))?;
        let mut doubts = Vec::from_iter(file.moved_poses());
        let view = |(index, own)| {
            let view = Frame([own, &file.shared]).view(path, options, &mut doubts);
            view.map_err(|cause| cause.within(format_args!("frame {index}")))
        };
        let views = file.frames.iter().enumerate().map(view).collect();
        // Most hold for every frame.
        doubts.sort();
        doubts.dedup();
        warnings.extend(doubts.into_iter().map(|doubt| Error::file(path, doubt).to_string()));
        views
    };
    read().map_err(|cause| Error::file(path, cause))
}

impl File {
    /// A warning if a tool has moved the poses away from the reconstruction that they came from.
    fn moved_poses(&self) -> Option<String> {
        let matrix = self.shared.get("applied_transform").and_then(|rows| Vec::<[f64; 4]>::deserialize(rows).ok());
        let is_moved = matrix.is_some_and(|matrix| !matrix.starts_with(&rows(DAffine3::IDENTITY)));
        let is_scaled =
            self.shared.get("applied_scale").and_then(|scale| scale.as_f64()).is_some_and(|scale| scale != 1.0);
        let key = [(is_moved, "applied_transform"), (is_scaled, "applied_scale")].into_iter().find(|&(is, _)| is)?.1;
        Some(format!(
            "its poses have been moved by its `{key}`, and are used as they are: a mesh or cloud in the frame of the \
             original reconstruction will not line up with them; for such a one, use the COLMAP model"
        ))
    }
}

impl<'a> Frame<'a> {
    fn get<T: Deserialize<'a>>(&self, key: &str) -> Parsed<Option<T>> {
        let value = self.0.iter().find_map(|keys| keys.get(key).filter(|value| !value.is_null()));
        value.map(T::deserialize).transpose().map_err(|cause| format!("`{key}`: {cause}"))
    }

    fn view(&self, path: &Path, options: &CameraOptions, warnings: &mut Vec<String>) -> Result<View, Cause> {
        let image: &str = self.get("file_path")?.unwrap_or_default();
        let matrix = |key| self.get::<Vec<[f64; 4]>>(key);
        let (start, end) = (matrix("transform_matrix_start")?, matrix("transform_matrix_end")?);
        let pose = matrix("transform_matrix")?.or(start.clone());
        if [start, end].into_iter().any(|other| other.is_some() && other != pose) {
            let cause = "a camera moves while its picture is taken, as with a rolling shutter";
            warnings
                .push(format!("{cause}; it is drawn still, at `transform_matrix` or else `transform_matrix_start`"));
        }
        let camera_to_world = match pose.as_deref() {
            Some(&[x, y, z] | &[x, y, z, _]) => affine_from_rows([x, y, z]) * flip_axes(),
            _ => return Err("it needs a `transform_matrix` of three or four rows".into()),
        };
        let size = match self.get::<f64>("w")?.zip(self.get::<f64>("h")?) {
            Some((width, height)) => Some([width, height].map(|side| side.round() as u32)),
            None => image_size(path, image).or(options.size),
        };
        Ok(View {
            image: image.into(),
            world_to_camera: camera_to_world.inverse(),
            optics: self.optics(size, warnings)?,
            // Plain `near` and `far` occur too, but as hints for sampling rays.
            near: self.get("clip_near")?,
            far: self.get("clip_far")?,
        })
    }
}

/// Between OpenCV's camera axes and NeRF's, which are OpenGL's: x right, y up, z backward.
fn flip_axes() -> DAffine3 {
    DAffine3::from_scale(DVec3::new(1.0, -1.0, -1.0))
}

fn image_size(transforms: &Path, image: &str) -> Option<[u32; 2]> {
    let mut paths = ["", ".png", ".jpg"].into_iter().map(|end| transforms.with_file_name(format!("{image}{end}")));
    image::image_dimensions(paths.find(|path| path.is_file())?).ok().map(Into::into)
}
