//! Coordinate reference systems: recognised, compared and carried over, but never transformed.

mod keys;
mod wkt;

pub(crate) use keys::GeoKeys;
use serde::Serialize;
use wkt::Node;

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
}
