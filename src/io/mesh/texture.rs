//! Decoding the images that models wear.

use std::io::Cursor;
use std::sync::atomic::{AtomicU64, Ordering};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

use crate::io::model::Warnings;
use crate::io::{Cause, Parsed};
use crate::scene::texture::MAX_TEXTURE_SIDE;
use crate::scene::{TextureData, Wrap};

/// The alpha below which a mask has a hole, where the file does not say.
pub(in crate::io) const DEFAULT_CUTOFF: f32 = 0.5;

/// Of all the textures of one model: 8 GiB.
const MAX_MODEL_TEXELS: u64 = 1 << 31;
/// An image up to this size is decoded however short its file is.
const ALWAYS_PLAUSIBLE_TEXELS: u64 = 2048 * 2048;

/// For each texel: four channels of 16 bits, and their conversion to bytes.
const DECODING_BYTES: u64 = 12;

/// Why there is no texture.
pub(in crate::io) enum Failure {
    /// It is missing or damaged, and the model is drawn without it.
    Unusable(String),
    /// It is over a limit, and the model is refused.
    TooBig(String),
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Unusable(cause)
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self::Unusable(cause.message)
    }
}

/// Decodes the textures of one model, on any number of threads.
#[derive(Default)]
pub(in crate::io) struct Decoder {
    texels_so_far: AtomicU64,
}

impl Decoder {
    /// Decodes PNG, JPEG, WebP, BMP or TGA. Messages call the image `name`.
    pub fn decode(&self, bytes: &[u8], name: &str) -> Result<RgbaImage, Failure> {
        let unusable = |cause: &dyn std::fmt::Display| Failure::Unusable(format!("{name} cannot be decoded: {cause}"));
        // TGA has no signature.
        let format = image::guess_format(bytes).unwrap_or(ImageFormat::Tga);
        let decoder =
            ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(|cause| match format {
                ImageFormat::Tga => unusable(&"it is not PNG, JPEG, WebP, BMP or TGA"),
                _ => unusable(&cause),
            })?;
        let (width, height) = decoder.dimensions();
        let texels = u64::from(width) * u64::from(height);
        if width.max(height) > MAX_TEXTURE_SIDE {
            let limit = MAX_TEXTURE_SIDE;
            return Err(Failure::TooBig(format!("{name} is {width}x{height}, and the limit is {limit}x{limit}")));
        }
        if texels == 0 || texels > ALWAYS_PLAUSIBLE_TEXELS.max(most_texels_per_byte(format) * bytes.len() as u64) {
            return Err(unusable(&format_args!("{} bytes cannot hold {width}x{height} pixels", bytes.len())));
        }
        if self.texels_so_far.fetch_add(texels, Ordering::Relaxed) + texels > MAX_MODEL_TEXELS {
            return Err(Failure::TooBig(format!(
                "the textures are over the limit of {MAX_MODEL_TEXELS} pixels in all"
            )));
        }
        // The decoders end the process where memory is refused, so as much as they may take is asked for first.
        let mut room = Vec::<u8>::new();
        if room.try_reserve_exact(usize::try_from(DECODING_BYTES * texels).unwrap_or(usize::MAX)).is_err() {
            return Err(Failure::TooBig(format!("{name} is {width}x{height}, which does not fit in memory")));
        }
        drop(std::hint::black_box(room));
        DynamicImage::from_decoder(decoder).map(DynamicImage::into_rgba8).map_err(|cause| unusable(&cause))
    }
}

/// The best that a format can compress, which a header's size is compared with before anything is allocated.
fn most_texels_per_byte(format: ImageFormat) -> u64 {
    match format {
        // Deflate's 1032 to 1, at one bit a pixel.
        ImageFormat::Png | ImageFormat::WebP => 1032 * 8,
        // A JPEG spends at least a bit on each 8×8 block. Run lengths do worse.
        _ => 64 * 8,
    }
}

pub(in crate::io) fn from_image(image: RgbaImage, wrap: [Wrap; 2]) -> TextureData {
    let (width, height) = image.dimensions();
    let texels = bytemuck::try_cast_vec(image.into_raw()).unwrap_or_else(|(_, bytes)| bytes.as_chunks().0.to_vec());
    TextureData { width, height, texels, wrap }
}

/// What was decoded, or else a warning or an error, as the failure calls for.
pub(in crate::io) fn or_warn<T>(decoded: Result<T, Failure>, warnings: &mut Warnings) -> Parsed<Option<T>> {
    match decoded {
        Ok(texture) => Ok(Some(texture)),
        Err(Failure::TooBig(cause)) => Err(cause),
        Err(Failure::Unusable(cause)) => {
            warnings.add(format_args!("a texture is left out: {cause}"));
            Ok(None)
        }
    }
}
