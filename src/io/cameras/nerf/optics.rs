//! The keys of a frame that say how rays become pixels.
//!
//! Nerfstudio names its model in `camera_model`, and Instant NGP has a switch for each. Both use `k1` to `p2`.

use glam::DVec2;

use super::{Frame, Keys};
use crate::error::Setting;
use crate::io::cameras::view::{Optics, Projection, whole_panorama};
use crate::io::{Cause, Parsed, text};
use crate::scene::camera::Camera;
use crate::scene::camera::lens::LensModel;

/// The ways to give a focal length: in pixels, as an angle in radians, and as one in degrees.
const FOCAL_KEYS: [&str; 6] = ["fl_x", "fl_y", "camera_angle_x", "camera_angle_y", "x_fov", "y_fov"];
/// The angles among those, in the order in which they count, each with its axis and its unit in radians.
const ANGLE_KEYS: [(&str, usize, f64); 4] =
    [("camera_angle_x", 0, 1.0), ("camera_angle_y", 1, 1.0), ("x_fov", 0, DEGREE), ("y_fov", 1, DEGREE)];
const DEGREE: f64 = 1.0_f64.to_radians();
/// Two forms of one focal length may differ by this part of it, as typed numbers are rounded.
const FOCAL_TOLERANCE: f64 = 0.005;
/// The coefficients of Nerfstudio's perspective and fisheye lenses, in the order of its `distortion_params`.
pub(super) const COMMON_KEYS: &[&str] = &["k1", "k2", "k3", "k4", "p1", "p2"];
const RATIONAL_KEYS: &[&str] = &["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4"];
/// The angle from the axis is a polynomial in the distance from the principal point, in pixels. These are its terms.
pub(super) const F_THETA_KEYS: [&str; 5] = ["ftheta_p0", "ftheta_p1", "ftheta_p2", "ftheta_p3", "ftheta_p4"];
/// A constant term that moves no pixel by more than this is only the noise of a fit.
const NEGLIGIBLE_PIXELS: f64 = 0.01;
/// What Instant NGP multiplies the world by, unless the file says otherwise.
const DEFAULT_SCALE: f64 = 0.33;

/// What a `camera_model` or a switch stands for.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Perspective,
    Fisheye,
    /// A model that takes the file's coefficients as they are. They may have these keys.
    Plain(LensModel, &'static [&'static str]),
    /// Nerfstudio's, whose focal lengths are the pixels of half a turn across, and from pole to pole.
    Panorama(LensModel),
    /// Instant NGP's, which fills the frame whatever the focal lengths.
    WholePanorama(LensModel),
    /// Instant NGP's, which has no other focal length than its terms.
    FTheta,
    /// The focal length is in pixels per world unit.
    Orthographic,
    /// Instant NGP's, whose unit is that of the world after it has been scaled.
    ScaledOrthographic,
    Stereo,
    Unknown,
}

/// Instant NGP's switches. The first that is on counts.
const SWITCHES: [(&str, Kind); 5] = [
    ("latlong", Kind::WholePanorama(LensModel::Equirect)),
    ("equirectangular", Kind::WholePanorama(LensModel::EqualArea)),
    ("orthographic", Kind::ScaledOrthographic),
    ("ftheta_p0", Kind::FTheta),
    ("is_fisheye", Kind::Fisheye),
];

impl Kind {
    /// The names are Nerfstudio's and COLMAP's, but for `EQUAL_AREA` and `F_THETA`, which neither has.
    fn named(name: &str) -> Self {
        match &*name.to_ascii_uppercase() {
            "SIMPLE_PINHOLE" | "PINHOLE" | "PERSPECTIVE" | "SIMPLE_RADIAL" | "RADIAL" | "OPENCV" => Self::Perspective,
            "OPENCV_FISHEYE" | "SIMPLE_FISHEYE" | "FISHEYE" | "SIMPLE_RADIAL_FISHEYE" | "RADIAL_FISHEYE" => {
                Self::Fisheye
            }
            "FULL_OPENCV" => Self::Plain(LensModel::OpenCv, RATIONAL_KEYS),
            "THIN_PRISM_FISHEYE" => {
                Self::Plain(LensModel::ThinPrismFisheye, &["k1", "k2", "p1", "p2", "k3", "k4", "sx1", "sy1"])
            }
            "FISHEYE624" | "RAD_TAN_THIN_PRISM_FISHEYE" => Self::Plain(LensModel::Fisheye624, &[]),
            "FOV" => Self::Plain(LensModel::Fov, &["omega"]),
            "SIMPLE_DIVISION" | "DIVISION" => Self::Plain(LensModel::Division, &["k"]),
            "EUCM" => Self::Plain(LensModel::Eucm, &["alpha", "beta"]),
            "F_THETA" => Self::Plain(LensModel::FTheta, &[]),
            "EQUIRECTANGULAR" => Self::Panorama(LensModel::Equirect),
            "EQUAL_AREA" => Self::Panorama(LensModel::EqualArea),
            "ORTHOPHOTO" => Self::Orthographic,
            other if other.contains("STEREO") || other.starts_with("VR180") => Self::Stereo,
            _ => Self::Unknown,
        }
    }
}

/// Nerfstudio's focal lengths for a panorama that fills a frame of this size.
pub(super) fn whole_panorama_in_file(size: DVec2) -> DVec2 {
    size * DVec2::new(0.5, 1.0)
}

impl<'a> Frame<'a> {
    /// `size` is that of the frame's image, if it is known.
    pub(super) fn optics(&self, size: Option<[u32; 2]>, warnings: &mut Vec<String>) -> Result<Optics, Cause> {
        let (kind, name) = self.kind()?;
        let name = text::quote(name.as_bytes());
        let projection = match kind {
            Kind::Stereo => {
                let cause = "is one half of a stereo pair: its rays do not start at the eye of its pose";
                return Err(format!("the camera model {name} is not supported, as it {cause}").into());
            }
            Kind::Orthographic | Kind::ScaledOrthographic => Projection::Parallel,
            Kind::Panorama(model) | Kind::WholePanorama(model) => Projection::Panorama(model),
            Kind::FTheta => f_theta(self.f_theta_terms()?),
            _ => self.distorted(kind, &name)?,
        };
        if kind == Kind::Unknown && !matches!(projection, Projection::Unsupported(_)) {
            warnings.push(format!("the camera model {name} is not known, and is taken as a pinhole"));
        }

        let size = size.map_or_else(|| self.size_without_image(kind), Ok)?;
        let sides = DVec2::from(size.map(f64::from));
        let mut centre = DVec2::new(self.get("cx")?.unwrap_or(sides.x / 2.0), self.get("cy")?.unwrap_or(sides.y / 2.0));
        let focal = match kind {
            Kind::WholePanorama(model) => {
                centre = sides / 2.0;
                whole_panorama(model, sides)
            }
            Kind::Panorama(model) => {
                let whole = whole_panorama_in_file(sides);
                whole_panorama(model, sides) * (self.focal_in_pixels()?.unwrap_or(whole) / whole)
            }
            Kind::FTheta => DVec2::splat(self.f_theta_terms()?[1].recip()),
            Kind::ScaledOrthographic => self.focal(sides)? * self.world_scale()?,
            _ => {
                let focal = self.focal(sides)?;
                warnings.extend(self.contradicting_angle(focal, sides));
                focal
            }
        };
        if matches!(projection, Projection::Parallel) && (focal.x / focal.y - 1.0).abs() > 1e-6 {
            warnings.push("an orthographic camera has square pixels here, so `fl_y` is taken for `fl_x` too".into());
        }
        Ok(Optics { size, focal, centre, skew: self.get("skew")?.unwrap_or(0.0), projection })
    }

    /// The model, and the word that chose it. A frame that chooses one takes no switch from the file.
    fn kind(&self) -> Parsed<(Kind, &'a str)> {
        for keys in self.0.map(|keys| Frame([keys, keys])) {
            let named = keys.get::<&str>("camera_model")?.map(|name| (Kind::named(name), name));
            let switched = SWITCHES.into_iter().find(|(key, _)| self.switches_on(key) && keys.switches_on(key));
            // Converters write a perspective model whatever the lens, so a switch says more than that does.
            let telling = named.filter(|(kind, _)| !matches!(kind, Kind::Perspective | Kind::Unknown));
            if let Some(chosen) = telling.or(switched.map(|(key, kind)| (kind, key))).or(named) {
                return Ok(chosen);
            }
        }
        Ok((Kind::Perspective, "OPENCV"))
    }

    fn switches_on(&self, key: &str) -> bool {
        let is_off = |value: serde_json::Value| value == false || (value == 0 && key != F_THETA_KEYS[0]);
        self.get(key).ok().flatten().is_some_and(|value| !is_off(value))
    }

    /// The projection of a model whose coefficients are in `distortion_params`, or else each under its own key.
    fn distorted(&self, kind: Kind, name: &str) -> Parsed<Projection> {
        let keys = if let Kind::Plain(_, keys) = kind { keys } else { COMMON_KEYS };
        let own = self.0[0];
        let listed: Option<Vec<f64>> = match has_any(own, keys) {
            true => Frame([own, own]).get("distortion_params")?,
            false => self.get("distortion_params")?,
        };
        let is_stray =
            |key: &&&str| !keys.contains(key) && self.get::<f64>(key).ok().flatten().is_some_and(|k| k != 0.0);
        if let Some(stray) = RATIONAL_KEYS.iter().find(is_stray).filter(|_| listed.is_none()) {
            let hint = if kind == Kind::Perspective { " (OpenCV's rational model is `FULL_OPENCV`)" } else { "" };
            return Ok(Projection::Unsupported(format!("the camera model {name} has no `{stray}`{hint}")));
        }
        let by_key = || keys.iter().map(|key| Ok(self.get(key)?.unwrap_or(0.0))).collect::<Parsed<_>>();
        let mut coefficients = listed.map_or_else(by_key, Ok)?;
        if coefficients.iter().all(|&k| k == 0.0) {
            coefficients.clear();
        }
        let lens = |model, coefficients: &[f64]| Projection::Lens(model, coefficients.into());
        Ok(match (kind, &coefficients[..]) {
            (Kind::Plain(model, _), all) => lens(model, all),
            (Kind::Perspective, []) => lens(LensModel::OpenCv, &[]),
            (Kind::Perspective, &[k1, k2, k3, 0.0, p1, p2]) => lens(LensModel::OpenCv, &[k1, k2, p1, p2, k3]),
            // This k4 goes with r⁸, and is not the one that OpenCV divides by.
            (Kind::Perspective, all @ [_, _, _, _, _, _]) => lens(LensModel::Polynomial, all),
            (Kind::Fisheye, radial @ ([] | [_, _, _, _])) => lens(LensModel::Fisheye, radial),
            (Kind::Fisheye, &[k1, k2, k3, k4, 0.0, 0.0]) => lens(LensModel::Fisheye, &[k1, k2, k3, k4]),
            (Kind::Fisheye, &[k1, k2, k3, k4, p1, p2]) => {
                lens(LensModel::ThinPrismFisheye, &[k1, k2, p1, p2, k3, k4, 0.0, 0.0])
            }
            (Kind::Unknown, []) if !name.to_ascii_uppercase().contains("FISHEYE") => lens(LensModel::OpenCv, &[]),
            (Kind::Unknown, _) => Projection::Unsupported(format!("the camera model {name} is not known")),
            (_, all) => Projection::Unsupported(format!(
                "`distortion_params` has {} numbers, and the camera model {name} takes k1, k2, k3, k4, p1, p2",
                all.len()
            )),
        })
    }

    fn f_theta_terms(&self) -> Parsed<[f64; 5]> {
        let mut terms = [0.0; 5];
        for (term, key) in terms.iter_mut().zip(F_THETA_KEYS) {
            *term = self.get(key)?.unwrap_or(0.0);
        }
        if terms[1] > 0.0 { Ok(terms) } else { Err(format!("`ftheta_p1` is {}, and must be above 0", terms[1])) }
    }

    /// A frame that has a focal length of its own, in whatever form, takes no other form from the file.
    fn focal_keys(&self) -> Self {
        let [own, shared] = self.0;
        let has_own_pixels = own.contains_key("fl_x") || own.contains_key("fl_y");
        Frame([own, if has_any(own, &FOCAL_KEYS) && !has_own_pixels { own } else { shared }])
    }

    fn focal_in_pixels(&self) -> Parsed<Option<DVec2>> {
        let keys = self.focal_keys();
        Ok(either_for_both(keys.get("fl_x")?, keys.get("fl_y")?))
    }

    /// An angle stands for a pinhole's focal length, whatever the lens.
    fn focal(&self, sides: DVec2) -> Parsed<DVec2> {
        if let Some(focal) = self.focal_in_pixels()? {
            return Ok(focal);
        }
        let (keys, mut focal) = (self.focal_keys(), [None; 2]);
        for (key, axis, unit) in ANGLE_KEYS {
            let from_angle = keys.get::<f64>(key)?.map(|angle| focal_for(angle * unit, sides[axis]));
            focal[axis] = focal[axis].or(from_angle);
        }
        either_for_both(focal[0], focal[1]).ok_or_else(|| "it has no `fl_x` and no `camera_angle_x`".into())
    }

    /// A warning if an angle beside the keys that gave `focal` gives another. Tools differ on which comes first.
    fn contradicting_angle(&self, focal: DVec2, sides: DVec2) -> Option<String> {
        let keys = self.0.into_iter().find(|keys| has_any(keys, &FOCAL_KEYS))?;
        let contradicts = |&(key, axis, unit): &(&str, usize, f64)| {
            let other =
                keys.get(key).and_then(|angle| angle.as_f64()).map(|angle| focal_for(angle * unit, sides[axis]));
            other.is_some_and(|other| (other / focal[axis] - 1.0).abs() > FOCAL_TOLERANCE)
        };
        let (key, ..) = ANGLE_KEYS.into_iter().find(contradicts)?;
        Some(format!("`{key}` disagrees with the focal length that another key gives, and is not used"))
    }

    /// An angle suits any size, and pixels do not.
    fn size_without_image(&self, kind: Kind) -> Result<[u32; 2], Cause> {
        let has_pixels = self.focal_in_pixels()?.is_some() || self.get::<f64>("cx")?.or(self.get("cy")?).is_some();
        if has_pixels || kind == Kind::FTheta {
            return Err(Cause::settled_by(Setting::CameraSize, "it has no `w` and `h`, and its image is not there"));
        }
        Ok(Camera::builder().unplaced()?.size())
    }

    /// Instant NGP scales the box `aabb` to a longest side of 1, if there is one.
    fn world_scale(&self) -> Parsed<f64> {
        Ok(match self.get::<[[f64; 3]; 2]>("aabb")? {
            Some([low, high]) => (0..3).map(|axis| (high[axis] - low[axis]).abs()).fold(0.0, f64::max).recip(),
            None => self.get("scale")?.unwrap_or(DEFAULT_SCALE),
        })
    }
}

/// The focal length of a pinhole that sees `angle` across `side` pixels.
fn focal_for(angle: f64, side: f64) -> f64 {
    side / 2.0 / (angle / 2.0).tan()
}

/// From terms in pixels to terms in focal lengths.
fn f_theta([constant, linear, higher @ ..]: [f64; 5]) -> Projection {
    if (constant / linear).abs() > NEGLIGIBLE_PIXELS {
        return Projection::Unsupported(format!("`ftheta_p0` is {constant}, so no pixel looks along the axis"));
    }
    let scaled = higher.into_iter().zip(2..).map(|(term, power)| term / linear.powi(power));
    Projection::Lens(LensModel::FTheta, scaled.collect())
}

fn has_any(keys: &Keys, wanted: &[&str]) -> bool {
    wanted.iter().any(|&key| keys.get(key).is_some_and(|value| !value.is_null()))
}

fn either_for_both(x: Option<f64>, y: Option<f64>) -> Option<DVec2> {
    x.or(y).zip(y.or(x)).map(DVec2::from)
}
