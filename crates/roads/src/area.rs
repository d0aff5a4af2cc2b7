//! A part of a map, given as a box or as GeoJSON polygons.

use geojson::{GeoJson, Geometry, GeometryValue};
use hexmatrix_key::{Position, closest_approach_m};

/// Roads this far outside an area belong to it too, so that its own edge is not the edge of what is known.
const MARGIN_M: f64 = 1000.0;

#[derive(Debug, thiserror::Error)]
pub enum InvalidArea {
    #[error("a box is WEST,SOUTH,EAST,NORTH in degrees, such as 7.40,43.72,7.44,43.76")]
    Box,
    #[error("not GeoJSON: {0}")]
    GeoJson(String),
    #[error("the GeoJSON has no polygon")]
    NoPolygon,
    #[error("the GeoJSON must hold longitudes and latitudes in degrees (WGS 84)")]
    Coordinates,
}

#[derive(Clone, Debug)]
pub struct Area {
    /// Outer rings only: roads through a hole still lead from one side to the other.
    rings: Vec<Vec<Position>>,
    south_west: Position,
    north_east: Position,
}

impl Area {
    pub fn from_box(text: &str) -> Result<Self, InvalidArea> {
        let numbers: Result<Vec<f64>, _> = text.split(',').map(|number| number.trim().parse()).collect();
        match numbers.as_deref() {
            Ok(&[west, south, east, north]) if west < east && south < north => {
                let corners = [(south, west), (south, east), (north, east), (north, west)];
                let ring: Result<_, _> = corners.into_iter().map(|(lat, lon)| Position::new(lat, lon)).collect();
                Self::from_rings(vec![ring.map_err(|_| InvalidArea::Box)?])
            }
            _ => Err(InvalidArea::Box),
        }
    }

    pub fn from_geojson(text: &str) -> Result<Self, InvalidArea> {
        let mut geometries: Vec<Geometry> = match text.parse() {
            Ok(GeoJson::Geometry(geometry)) => vec![geometry],
            Ok(GeoJson::Feature(feature)) => feature.geometry.into_iter().collect(),
            Ok(GeoJson::FeatureCollection(all)) => all.features.into_iter().filter_map(|one| one.geometry).collect(),
            Err(error) => return Err(InvalidArea::GeoJson(error.to_string())),
        };
        let mut polygons = Vec::new();
        while let Some(geometry) = geometries.pop() {
            match geometry.value {
                GeometryValue::Polygon { coordinates } => polygons.push(coordinates),
                GeometryValue::MultiPolygon { coordinates } => polygons.extend(coordinates),
                GeometryValue::GeometryCollection { geometries: inner } => geometries.extend(inner),
                _ => {}
            }
        }
        let corner = |corner: &geojson::Position| match *corner.as_slice() {
            [lon, lat, ..] => Position::new(lat, lon).map_err(|_| InvalidArea::Coordinates),
            _ => Err(InvalidArea::Coordinates),
        };
        let outer_rings = polygons.iter().filter_map(|rings| rings.first());
        Self::from_rings(outer_rings.map(|ring| ring.iter().map(corner).collect()).collect::<Result<_, _>>()?)
    }

    fn from_rings(rings: Vec<Vec<Position>>) -> Result<Self, InvalidArea> {
        let extreme = |pick: fn(i32, i32) -> i32| {
            let further = |a: Position, b: Position| {
                Position::from_e6(pick(a.lat_e6(), b.lat_e6()), pick(a.lon_e6(), b.lon_e6()))
            };
            rings.iter().flatten().copied().reduce(further).ok_or(InvalidArea::NoPolygon)
        };
        let south_west = extreme(i32::min)?.moved(-MARGIN_M, -MARGIN_M);
        let north_east = extreme(i32::max)?.moved(MARGIN_M, MARGIN_M);
        Ok(Self { rings, south_west, north_east })
    }

    /// Whether a position is inside the area or its margin.
    pub fn reaches(&self, at: Position) -> bool {
        (self.south_west.lat_e6()..=self.north_east.lat_e6()).contains(&at.lat_e6())
            && (self.south_west.lon_e6()..=self.north_east.lon_e6()).contains(&at.lon_e6())
            && self.rings.iter().any(|ring| ring_reaches(ring, at))
    }
}

fn ring_reaches(ring: &[Position], at: Position) -> bool {
    let shrink = at.lat().to_radians().cos();
    let metres = |corner: &Position| {
        let degrees = [(corner.lon() - at.lon()) * shrink, corner.lat() - at.lat()];
        degrees.map(|degrees| degrees * hexmatrix_key::METRES_PER_DEGREE)
    };
    let mut inside = false;
    for ([ax, ay], [bx, by]) in ring.iter().map(metres).zip(ring.iter().cycle().skip(1).map(metres)) {
        if closest_approach_m((ax, ay), (bx, by)) <= MARGIN_M {
            return true;
        }
        inside ^= (ay > 0.0) != (by > 0.0) && ax - ay * (bx - ax) / (by - ay) > 0.0;
    }
    inside
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_area_reaches_a_kilometre_past_its_edge() {
        let triangle = r#"{"type":"Feature","properties":{},"geometry":
            {"type":"Polygon","coordinates":[[[0,0],[1,0],[0,1],[0,0]]]}}"#;
        let area = Area::from_geojson(triangle).unwrap();
        let reaches = |lat, lon| area.reaches(Position::new(lat, lon).unwrap());
        assert!(reaches(0.2, 0.2) && reaches(-0.008, 0.5));
        assert!(!reaches(0.8, 0.8) && !reaches(-0.01, 0.5));
    }

    #[test]
    fn wrong_areas_are_refused() {
        for text in ["1,2,3", "3,2,1,4", "1,2,3,95", "a,b,c,d"] {
            assert!(Area::from_box(text).is_err(), "{text}");
        }
        assert!(matches!(Area::from_geojson(r#"{"type":"Point","coordinates":[1,2]}"#), Err(InvalidArea::NoPolygon)));
        let projected = r#"{"type":"Polygon","coordinates":[[[500000,0],[500100,0],[500000,100],[500000,0]]]}"#;
        assert!(matches!(Area::from_geojson(projected), Err(InvalidArea::Coordinates)));
    }
}
