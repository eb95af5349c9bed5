//! Coordinate reference systems: recognised, compared and carried over, but never transformed.

mod epsg;
mod keys;
mod wkt;

pub(crate) use keys::{EncodedKeys, GeoKeys};
use serde::Serialize;
use wkt::Node;

use crate::error::{Error, Result};

/// The coordinate reference system that a file states.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Crs {
    /// The code of the system that x and y are in.
    pub epsg: Option<u32>,
    pub wkt: Option<String>,
    /// Present where keys are what defines the system.
    #[serde(skip)]
    keys: Option<GeoKeys>,
}

impl Crs {
    /// A system that `keys` define, and that `wkt` may describe once more.
    pub fn from_keys(keys: GeoKeys, wkt: Option<String>) -> Self {
        Self { epsg: keys.epsg().or_else(|| Node::parse(wkt.as_ref()?)?.horizontal().epsg()), wkt, keys: Some(keys) }
    }

    pub fn from_wkt(wkt: String) -> Self {
        Self { epsg: Node::parse(&wkt).and_then(|root| root.horizontal().epsg()), wkt: Some(wkt), keys: None }
    }

    pub fn from_epsg(code: u32) -> Result<Self> {
        match as_key(code) {
            Some(_) => Ok(Self { epsg: Some(code), wkt: None, keys: None }),
            None => Err(Error::Options(format!(
                "EPSG:{code} is not a code that GeoTIFF can hold: those run from 1024 to 32766"
            ))),
        }
    }

    fn root(&self) -> Option<Node<'_>> {
        Node::parse(self.wkt.as_ref()?)
    }

    fn key(&self, key: u16) -> Option<u32> {
        self.keys.as_ref()?.code(key)
    }

    fn vertical_epsg(&self) -> Option<u32> {
        self.key(keys::VERTICAL).or_else(|| self.root()?.vertical()?.epsg())
    }

    /// Whether x and y are longitude and latitude.
    pub fn is_geographic(&self) -> bool {
        match (&self.keys, self.root()) {
            (Some(keys), _) => !keys.is_projected(),
            (None, Some(root)) => root.horizontal().is_geographic(),
            (None, None) => self.epsg.is_some_and(epsg::is_geographic),
        }
    }

    /// Whether two systems can be seen to be one, without a database of them. What only one states is no difference.
    pub fn is_same(&self, other: &Self) -> bool {
        fn both<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<bool> {
            Some(a? == b?)
        }
        let squeezed = |crs: &Self| crs.wkt.as_ref().map(|wkt| wkt.replace(char::is_whitespace, "").to_lowercase());
        let defining_keys = |crs: &Self| crs.keys.as_ref().map(GeoKeys::without_citations);
        let is_same_horizontal = both(self.epsg, other.epsg).unwrap_or_else(|| {
            both(squeezed(self), squeezed(other)) == Some(true)
                || both(defining_keys(self), defining_keys(other)) == Some(true)
        });
        is_same_horizontal
            && both(self.key(keys::LINEAR_UNIT), other.key(keys::LINEAR_UNIT)) != Some(false)
            && both(self.vertical_epsg(), other.vertical_epsg()) != Some(false)
    }

    /// The keys that state this system in a GeoTIFF, if any can.
    pub fn geo_keys(&self) -> Option<GeoKeys> {
        let own = self.keys.clone();
        own.clone().filter(GeoKeys::are_complete).or_else(|| self.keys_by_code()).or_else(|| self.keys_by_wkt()).or(own)
    }

    /// Codes are what every program understands, so they are used where they say it all.
    fn keys_by_code(&self) -> Option<GeoKeys> {
        let (model, key) = match self.root().map(Node::horizontal) {
            _ if self.is_geographic() => (keys::MODEL_GEOGRAPHIC, keys::GEOGRAPHIC),
            Some(system) if !system.is_projected() => return None,
            _ => (keys::MODEL_PROJECTED, keys::PROJECTED),
        };
        let mut keys = GeoKeys::default();
        keys.set(keys::MODEL, model);
        keys.set(key, as_key(self.epsg?)?);
        if let Some(vertical) = self.root().and_then(Node::vertical) {
            keys.set(keys::VERTICAL, as_key(vertical.epsg()?)?);
        }
        Some(keys)
    }

    /// GDAL and ArcGIS read a whole WKT from a citation with this prefix.
    fn keys_by_wkt(&self) -> Option<GeoKeys> {
        const LONGEST: usize = 60_000;
        let wkt = self.wkt.as_ref().filter(|wkt| wkt.len() <= LONGEST && self.root().is_some_and(Node::is_system))?;
        let mut keys = GeoKeys::default();
        keys.set(keys::MODEL, keys::USER_DEFINED);
        keys.set_text(keys::PROJECTED_CITATION, &format!("ESRI PE String = {wkt}"));
        Some(keys)
    }
}

/// An EPSG code as a key holds it, if one can.
fn as_key(code: u32) -> Option<u16> {
    code.try_into().ok().filter(|code| (1024..keys::USER_DEFINED).contains(code))
}

/// The code or the name, for messages.
impl std::fmt::Display for Crs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = self.root().and_then(Node::name).or_else(|| self.keys.as_ref()?.citation()).or(self.wkt.as_deref());
        match (self.epsg, self.vertical_epsg(), name) {
            (Some(code), Some(vertical), _) => write!(f, "EPSG:{code}+{vertical}"),
            (Some(code), None, _) => write!(f, "EPSG:{code}"),
            (None, _, Some(name)) => f.write_str(&crate::io::text::quote(name.as_bytes())),
            (None, _, None) => f.write_str("user-defined"),
        }
    }
}
