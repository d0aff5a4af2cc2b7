//! Simplifies a line for an overview.

use hexmatrix_key::{Position, closest_approach_m};

/// Douglas and Peucker's method. It drops what lies within a thousandth of the line's extent, a pixel on a screen.
pub fn simplify(line: &[Position]) -> Vec<Position> {
    let Some(&start) = line.first() else { return Vec::new() };
    let flat: Vec<_> = line.iter().map(|&position| start.offset_m(position)).collect();
    let tolerance_m = flat.iter().map(|(north, east)| north.hypot(*east)).fold(0.0, f64::max) / 1000.0;
    let (mut kept, mut spans) = (vec![start], vec![(0, line.len() - 1)]);
    while let Some((from, to)) = spans.pop() {
        let seen_from = |at: usize, end: usize| (flat[end].0 - flat[at].0, flat[end].1 - flat[at].1);
        let strays = (from + 1..to).map(|at| (at, closest_approach_m(seen_from(at, from), seen_from(at, to))));
        match strays.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, stray_m)) if stray_m > tolerance_m => spans.extend([(index, to), (from, index)]),
            _ => kept.push(line[to]),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simplifying_keeps_corners_and_turning_points() {
        let at = |north, east| Position::default().moved(north, east);
        let line = [at(0.0, 0.0), at(0.2, 500.0), at(0.0, 1000.0), at(800.0, 1000.0), at(400.0, 1000.0)];
        assert_eq!(simplify(&line), [line[0], line[2], line[3], line[4]]);
    }
}
