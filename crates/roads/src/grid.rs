//! Finds the nearest segment of road. The grid wraps around, so its size follows the roads and not their extent.

use std::io;

use bytemuck::{Pod, Zeroable};
use hexmatrix_key::{METRES_PER_DEGREE, Position};

use crate::index::prefetch;
use crate::sections::{Reader, Writer, offsets_fit};

/// A cell is 2^9 millionths of a degree, which is 57 m from south to north.
const CELL_SHIFT: u32 = 9;
/// A segment is also listed in cells that it passes this near, so that a GPS fix usually needs its own cell only.
const REACH_M: f32 = 12.0;
const METRES_PER_UNIT: f32 = (METRES_PER_DEGREE / 1e6) as f32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Segment {
    start: [i32; 2],
    step: [i16; 2],
    pub piece: u32,
    /// Centimetres from the middle of the piece to the segment's start.
    pub start_cm: i16,
    /// Whatever the grid's owner needs to choose between segments.
    pub traits: u16,
}

impl Segment {
    /// Longer steps than a segment can hold occur only near the poles, and on ferries; they are shortened.
    pub fn new(from: Position, to: Position, piece: u32, start_m: f32, traits: u16) -> Self {
        let step = [to.lat_e6() - from.lat_e6(), to.lon_e6() - from.lon_e6()];
        let step = step.map(|units| units.clamp(-32_000, 32_000) as i16);
        Self { start: [from.lat_e6(), from.lon_e6()], step, piece, start_cm: (start_m * 100.0).round() as i16, traits }
    }

    /// The position `share` of the way along it.
    pub fn at(&self, share: f32) -> Position {
        let at = |axis: usize| self.start[axis].saturating_add((f32::from(self.step[axis]) * share).round() as i32);
        Position::from_e6(at(0), at(1))
    }
}

#[derive(Clone, Copy)]
pub struct Nearest {
    pub segment: Segment,
    pub distance_m: f32,
    /// Metres along the segment, and the same as a share of it.
    pub along_m: f32,
    pub share: f32,
}

impl Nearest {
    pub fn position(&self) -> Position {
        self.segment.at(self.share)
    }

    /// Whether it is at, or within a coordinate's precision of, an end of its segment.
    pub fn is_on_node(&self) -> bool {
        self.along_m < METRES_PER_UNIT || self.along_m * (1.0 - self.share) < METRES_PER_UNIT * self.share
    }
}

pub struct Grid {
    side_shift: u32,
    first: Vec<u32>,
    segments: Vec<Segment>,
    /// The least and the greatest coordinates, by axis.
    bounds: [[i32; 2]; 2],
}

fn bounds(segments: &[Segment]) -> [[i32; 2]; 2] {
    [0, 1].map(|axis| {
        let ends =
            segments.iter().flat_map(|one| [one.start[axis], one.start[axis].saturating_add(one.step[axis].into())]);
        ends.fold([i32::MAX, i32::MIN], |[low, high], end| [low.min(end), high.max(end)])
    })
}

/// Metres per millionth of a degree, northward and eastward.
fn scale(lat_e6: i32) -> [f32; 2] {
    [METRES_PER_UNIT, METRES_PER_UNIT * (lat_e6 as f32 * 1e-6).to_radians().cos().max(0.05)]
}

impl Grid {
    pub fn new(segments: &[Segment]) -> Self {
        let side_shift = ((segments.len() * 2).max(256).ilog2() + 1).div_ceil(2).min(15);
        let mut grid = Self { side_shift, first: Vec::new(), segments: Vec::new(), bounds: bounds(segments) };
        let mut listed: Vec<(u32, u32)> = Vec::new();
        for (number, segment) in segments.iter().enumerate() {
            listed.extend(cells_near(segment).map(|cell| (grid.bucket(cell) as u32, number as u32)));
        }
        listed.sort_unstable();
        grid.first = crate::graph::offsets(1 << (2 * side_shift), listed.iter().map(|&(bucket, _)| bucket));
        grid.segments = listed.iter().map(|&(_, number)| segments[number as usize]).collect();
        grid
    }

    fn bucket(&self, [row, column]: [i32; 2]) -> usize {
        let mask = (1 << self.side_shift) - 1;
        ((row & mask) << self.side_shift | column & mask) as usize
    }

    fn listed(&self, cell: [i32; 2]) -> &[Segment] {
        let bucket = self.bucket(cell);
        &self.segments[self.first[bucket] as usize..self.first[bucket + 1] as usize]
    }

    /// Starts loading what a search from `at` reads first.
    pub fn prefetch(&self, at: Position) {
        prefetch(self.listed([at.lat_e6() >> CELL_SHIFT, at.lon_e6() >> CELL_SHIFT]));
    }

    /// The segment within `limit_m` whose distance plus handicap is least. One without a handicap is not eligible.
    pub fn nearest(&self, at: Position, limit_m: f32, handicap_m: impl Fn(&Segment) -> Option<f32>) -> Option<Nearest> {
        let (at, scale) = ([at.lat_e6(), at.lon_e6()], scale(at.lat_e6()));
        let outside = |axis: usize| {
            self.bounds[axis][0].saturating_sub(at[axis]).max(at[axis].saturating_sub(self.bounds[axis][1]))
        };
        if (0..2).any(|axis| outside(axis) as f32 * scale[axis] > limit_m) {
            return None;
        }
        let home = at.map(|units| units >> CELL_SHIFT);
        let (mut best, mut best_score) = (None, f32::INFINITY);
        let mut search = |cell: [i32; 2]| {
            for segment in self.listed(cell) {
                let Some(handicap) = handicap_m(segment) else { continue };
                let from = [0, 1].map(|axis| at[axis].wrapping_sub(segment.start[axis]) as f32 * scale[axis]);
                let step = [0, 1].map(|axis| f32::from(segment.step[axis]) * scale[axis]);
                let squared = step[0] * step[0] + step[1] * step[1];
                let share = ((from[0] * step[0] + from[1] * step[1]) / squared.max(1e-9)).clamp(0.0, 1.0);
                let distance_m = ((from[0] - share * step[0]).powi(2) + (from[1] - share * step[1]).powi(2)).sqrt();
                if distance_m + handicap < best_score && distance_m <= limit_m {
                    best_score = distance_m + handicap;
                    best = Some(Nearest { segment: *segment, distance_m, along_m: share * squared.sqrt(), share });
                }
            }
            best_score
        };
        let mut score = search(home);
        // The searched box grows by a row or a column on whichever side is nearest.
        let (mut low, mut high) = (home, home);
        loop {
            let below = |axis: usize| (at[axis] - (low[axis] << CELL_SHIFT)) as f32 * scale[axis];
            let above = |axis: usize| (((high[axis] + 1) << CELL_SHIFT) - at[axis]) as f32 * scale[axis];
            let gaps = [below(0), below(1), above(0), above(1)];
            let side = (1..4).fold(0, |nearest, side| if gaps[side] < gaps[nearest] { side } else { nearest });
            if gaps[side] + REACH_M >= score.min(limit_m) {
                return best;
            }
            let (axis, across) = (side % 2, 1 - side % 2);
            let (edge, outward) = if side < 2 { (&mut low[axis], -1) } else { (&mut high[axis], 1) };
            *edge += outward;
            let mut cell = [*edge; 2];
            for along in low[across]..=high[across] {
                cell[across] = along;
                score = search(cell);
            }
        }
    }

    pub fn write(&self, to: &mut Writer<impl io::Write>) -> io::Result<()> {
        to.put(&self.first)?;
        to.put(&self.segments)
    }

    pub fn read(from: &mut Reader<impl io::Read>, pieces: u32) -> io::Result<Self> {
        let (first, segments): (Vec<u32>, Vec<Segment>) = (from.take()?, from.take()?);
        let side_shift = first.len().max(1).ilog2() / 2;
        from.require(first.len() == (1 << (2 * side_shift)) + 1 && offsets_fit(&first, segments.len()))?;
        from.require(segments.iter().all(|segment| segment.piece < pieces))?;
        Ok(Self { side_shift, first, bounds: bounds(&segments), segments })
    }
}

/// The cells within reach of a segment: row by row, the columns that its part in that row spans.
fn cells_near(segment: &Segment) -> impl Iterator<Item = [i32; 2]> {
    let reach = scale(segment.start[0]).map(|metres| (REACH_M / metres) as i32 + 2);
    let (start, step) = (segment.start, segment.step.map(i32::from));
    let span = move |axis: usize, a: i32, b: i32| {
        (start[axis] + a.min(b) - reach[axis]) >> CELL_SHIFT..=(start[axis] + a.max(b) + reach[axis]) >> CELL_SHIFT
    };
    span(0, 0, step[0]).flat_map(move |row| {
        let east_at = |north: i32| ((north - start[0]) as f32 / step[0] as f32).clamp(0.0, 1.0) * step[1] as f32;
        let ends = [(row << CELL_SHIFT) - reach[0], ((row + 1) << CELL_SHIFT) + reach[0]].map(east_at);
        let columns = if step[0] == 0 { span(1, 0, step[1]) } else { span(1, ends[0] as i32, ends[1] as i32) };
        columns.map(move |column| [row, column])
    })
}

/// Tells how far a position is from the nearest of some segments.
pub struct Proximity(Grid);

impl Proximity {
    pub fn new(segments: impl Iterator<Item = [Position; 2]>) -> Self {
        Self(Grid::new(&segments.map(|[from, to]| Segment::new(from, to, 0, 0.0, 0)).collect::<Vec<_>>()))
    }

    pub fn is_within(&self, at: Position, limit_m: f32) -> bool {
        self.0.nearest(at, limit_m, |_| Some(0.0)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_finds_what_a_full_scan_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for (lat, lon) in [(0.0, 0.0), (-30.0, -51.0), (69.0, 18.0)] {
            let centre = Position::new(lat, lon).unwrap();
            let mut near =
                |at: Position, metres: f64| at.moved((random.f64() - 0.5) * metres, (random.f64() - 0.5) * metres);
            let segment = |piece| {
                let from = near(centre, 3000.0);
                Segment::new(from, near(from, 280.0), piece, 0.0, 0)
            };
            let segments: Vec<_> = (0..200).map(segment).collect();
            let (grid, singles) =
                (Grid::new(&segments), segments.iter().map(|one| Grid::new(&[*one])).collect::<Vec<_>>());
            for _ in 0..200 {
                let at = near(centre, 4000.0);
                let distance = |grid: &Grid| grid.nearest(at, 400.0, |_| Some(0.0)).map(|found| found.distance_m);
                assert_eq!(distance(&grid), singles.iter().filter_map(distance).reduce(f32::min));
                let sampled = segments.iter().flat_map(|segment| {
                    (0..=50).map(move |step| crate::lines::length_m(at, segment.at(step as f32 / 50.0)) as f32)
                });
                let truth = sampled.reduce(f32::min).unwrap();
                assert!(distance(&grid).map_or(truth > 399.0, |found| (found - truth).abs() < 2.5));
            }
        }
    }
}
