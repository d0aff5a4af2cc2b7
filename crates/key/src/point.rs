//! Positions and headings, checked once as they enter.

use serde::{Deserialize, Serialize};

pub const METRES_PER_DEGREE: f64 = 111_195.0;

/// A heading is dropped when the nearest road that runs its way is this much further than the nearest road.
pub const HEADING_DETOUR_M: f32 = 50.0;

/// A number outside the range of its field.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{field} must be a number from {min} to {max}")]
pub struct OutOfRange {
    pub field: &'static str,
    pub min: f64,
    pub max: f64,
}

impl OutOfRange {
    /// Passes `value` through unless it is NaN or outside `min..=max`.
    pub fn check(field: &'static str, value: f64, min: f64, max: f64) -> Result<f64, Self> {
        if (min..=max).contains(&value) { Ok(value) } else { Err(Self { field, min, max }) }
    }
}

/// A place on Earth, to a millionth of a degree (11 cm), which is also the engines' precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    lat_e6: i32,
    lon_e6: i32,
}

impl Position {
    /// ```
    /// # use hexmatrix_key::Position;
    /// assert_eq!(Position::new(43.7311, 7.4197).unwrap().lat(), 43.7311);
    /// assert!(Position::new(120.0, 7.4197).is_err());
    /// ```
    pub fn new(lat: f64, lon: f64) -> Result<Self, OutOfRange> {
        let lat = OutOfRange::check("latitude", lat, -90.0, 90.0)?;
        let lon = OutOfRange::check("longitude", lon, -180.0, 180.0)?;
        let millionths = |degrees: f64| (degrees * 1e6 + 0.5_f64.copysign(degrees)) as i32;
        Ok(Self { lat_e6: millionths(lat), lon_e6: millionths(lon) })
    }

    /// From millionths of a degree, clamped to the globe.
    pub fn from_e6(lat_e6: i32, lon_e6: i32) -> Self {
        Self { lat_e6: lat_e6.clamp(-90_000_000, 90_000_000), lon_e6: lon_e6.clamp(-180_000_000, 180_000_000) }
    }

    pub fn lat_e6(self) -> i32 {
        self.lat_e6
    }

    pub fn lon_e6(self) -> i32 {
        self.lon_e6
    }

    pub fn lat(self) -> f64 {
        f64::from(self.lat_e6) / 1e6
    }

    pub fn lon(self) -> f64 {
        f64::from(self.lon_e6) / 1e6
    }

    /// The position a caller meant if they mixed up latitude and longitude.
    pub fn swapped(self) -> Option<Self> {
        Self::new(self.lon(), self.lat()).ok()
    }

    /// Great-circle distance.
    pub fn distance_m(self, other: Self) -> f64 {
        h3o::LatLng::from(self).distance_m(other.into())
    }

    /// Metres north and east to a nearby position.
    pub fn offset_m(self, to: Self) -> (f64, f64) {
        let shrink = ((self.lat() + to.lat()) / 2.0).to_radians().cos();
        ((to.lat() - self.lat()) * METRES_PER_DEGREE, (to.lon() - self.lon()) * METRES_PER_DEGREE * shrink)
    }

    /// Degrees clockwise from north to a nearby position.
    pub fn bearing_to(self, to: Self) -> f64 {
        let (north, east) = self.offset_m(to);
        east.atan2(north).to_degrees().rem_euclid(360.0)
    }

    pub fn moved(self, north_m: f64, east_m: f64) -> Self {
        let millionths = |metres: f64| (metres / METRES_PER_DEGREE * 1e6).round() as i32;
        let shrink = self.lat().to_radians().cos().max(0.01);
        Self::from_e6(self.lat_e6 + millionths(north_m), self.lon_e6 + millionths(east_m / shrink))
    }

    /// The position `share` of the way to `to`.
    pub fn towards(self, to: Self, share: f64) -> Self {
        let between = |from: i32, to: i32| from + (f64::from(to - from) * share).round() as i32;
        Self::from_e6(between(self.lat_e6, to.lat_e6), between(self.lon_e6, to.lon_e6))
    }
}

impl From<Position> for h3o::LatLng {
    fn from(position: Position) -> Self {
        Self::new(position.lat(), position.lon()).expect("a position is finite")
    }
}

/// How near the segment between two [offsets](Position::offset_m) comes to where they are measured from.
pub fn closest_approach_m(from: (f64, f64), to: (f64, f64)) -> f64 {
    let along = (to.0 - from.0, to.1 - from.1);
    let share = -(from.0 * along.0 + from.1 * along.1) / (along.0 * along.0 + along.1 * along.1).max(1e-9);
    let share = share.clamp(0.0, 1.0);
    ((from.0 + share * along.0).powi(2) + (from.1 + share * along.1).powi(2)).sqrt()
}

/// A direction of travel in whole degrees, and how far a road's direction may be from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Heading {
    degrees: u16,
    tolerance: u8,
}

impl Heading {
    pub const DEFAULT_TOLERANCE: u8 = 45;

    /// Fails outside 0 to 360.
    pub fn new(degrees: f64) -> Result<Self, OutOfRange> {
        OutOfRange::check("heading", degrees, 0.0, 360.0).map(Self::wrapping)
    }

    /// From any angle.
    pub fn wrapping(degrees: f64) -> Self {
        let turned = if (0.0..=360.0).contains(&degrees) { degrees } else { degrees.rem_euclid(360.0) };
        Self { degrees: (turned + 0.5) as u16 % 360, tolerance: Self::DEFAULT_TOLERANCE }
    }

    /// Fails outside 0 to 180.
    pub fn within(self, tolerance: f64) -> Result<Self, OutOfRange> {
        Ok(Self { tolerance: OutOfRange::check("heading tolerance", tolerance, 0.0, 180.0)?.round() as u8, ..self })
    }

    pub fn degrees(self) -> u16 {
        self.degrees
    }

    pub fn tolerance(self) -> u8 {
        self.tolerance
    }

    /// The angle to a bearing of 0 to 359, around the circle.
    #[inline]
    pub fn angle_to(self, bearing: u16) -> u16 {
        let apart = self.degrees.abs_diff(bearing);
        apart.min(360 - apart)
    }
}

/// What an engine is asked about: a position, and perhaps a direction of travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Point {
    pub position: Position,
    pub heading: Option<Heading>,
}

impl Point {
    pub fn without_heading(self) -> Self {
        self.position.into()
    }

    /// The same position, and no turn to make: the trip between the two costs nothing.
    pub fn is_identical(self, other: Self) -> bool {
        self.position == other.position && self.heading.zip(other.heading).is_none_or(|(a, b)| a.degrees == b.degrees)
    }
}

impl From<Position> for Point {
    fn from(position: Position) -> Self {
        Self { position, heading: None }
    }
}

/// Where a point meets the road network.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snap {
    pub position: Position,
    pub distance_m: f32,
    pub heading_ignored: bool,
}

impl Snap {
    pub fn of(point: Point, position: Position) -> Self {
        Self { position, distance_m: point.position.distance_m(position) as f32, heading_ignored: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_out_of_range_are_refused() {
        for (lat, lon) in [(90.1, 0.0), (0.0, -180.1), (f64::NAN, 0.0), (0.0, f64::INFINITY)] {
            assert!(Position::new(lat, lon).is_err());
        }
        assert!(Position::new(-90.0, 180.0).is_ok());
        assert!([-0.1, 360.1, f64::NAN].into_iter().all(|degrees| Heading::new(degrees).is_err()));
        assert_eq!(Heading::new(360.0), Heading::new(0.0));
    }

    #[test]
    fn opposite_headings_at_one_position_are_not_identical() {
        let facing = |degrees| Point { heading: Some(Heading::wrapping(degrees)), ..Point::default() };
        assert!(facing(10.0).is_identical(Point::default()));
        assert!(!facing(10.0).is_identical(facing(190.0)));
    }
}
