//! Rectangles of cells, and tables of their costs.

use serde::{Deserialize, Serialize};

use crate::Cost;

/// The cells `rows` x `columns` of a matrix, as indexes into its origins and destinations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub rows: Vec<u32>,
    pub columns: Vec<u32>,
}

impl Rect {
    pub fn whole(rows: usize, columns: usize) -> Self {
        Self { rows: (0..rows as u32).collect(), columns: (0..columns as u32).collect() }
    }

    pub fn cells(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// Runs of whole rows with at most `most_cells` cells, or parts of single rows where one is longer.
    pub fn bands(&self, most_cells: usize) -> impl Iterator<Item = Self> {
        let height = (most_cells / self.columns.len().max(1)).max(1);
        self.rows.chunks(height).flat_map(move |rows| {
            self.columns.chunks(most_cells).map(|columns| Self { rows: rows.to_vec(), columns: columns.to_vec() })
        })
    }

    /// The part whose rows and columns all pass, and the rest as up to two rectangles.
    pub fn split(self, row_passes: impl Fn(u32) -> bool, column_passes: impl Fn(u32) -> bool) -> (Self, Vec<Self>) {
        if self.rows.iter().all(|&row| row_passes(row)) && self.columns.iter().all(|&column| column_passes(column)) {
            return (self, Vec::new());
        }
        let (rows, other_rows): (Vec<u32>, _) = self.rows.iter().partition(|&&row| row_passes(row));
        let (columns, other_columns): (Vec<u32>, _) = self.columns.iter().partition(|&&column| column_passes(column));
        if rows.is_empty() || columns.is_empty() {
            return (Self::default(), vec![self]);
        }
        let rest =
            [Self { rows: rows.clone(), columns: other_columns }, Self { rows: other_rows, columns: self.columns }];
        (Self { rows, columns }, rest.into_iter().filter(|rect| rect.cells() > 0).collect())
    }
}

/// Costs row by row, in the two flat arrays that go on the wire.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub width: usize,
    pub durations_s: Vec<f32>,
    pub distances_m: Vec<f32>,
}

impl Table {
    /// Every cell starts as "no route".
    pub fn new(height: usize, width: usize) -> Self {
        Self {
            width,
            durations_s: vec![f32::INFINITY; height * width],
            distances_m: vec![f32::INFINITY; height * width],
        }
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Cost {
        let cell = row * self.width + column;
        Cost { duration_s: self.durations_s[cell], distance_m: self.distances_m[cell] }
    }

    #[inline]
    pub fn set(&mut self, row: usize, column: usize, cost: Cost) {
        let cell = row * self.width + column;
        (self.durations_s[cell], self.distances_m[cell]) = (cost.duration_s, cost.distance_m);
    }

    /// The table of the chosen cells.
    pub fn select(&self, cells: &Rect) -> Self {
        let gather = |values: &[f32]| {
            let mut chosen = Vec::with_capacity(cells.cells());
            for &row in &cells.rows {
                let row = &values[row as usize * self.width..][..self.width];
                chosen.extend(cells.columns.iter().map(|&column| row[column as usize]));
            }
            chosen
        };
        Self {
            width: cells.columns.len(),
            durations_s: gather(&self.durations_s),
            distances_m: gather(&self.distances_m),
        }
    }

    /// Writes `part` to the chosen cells.
    pub fn fill(&mut self, cells: &Rect, part: &Self) {
        for (from_row, &row) in cells.rows.iter().enumerate() {
            for (from_column, &column) in cells.columns.iter().enumerate() {
                self.set(row as usize, column as usize, part.get(from_row, from_column));
            }
        }
    }

    pub fn has_gaps(&self) -> bool {
        // Not `any`: without the early exit this is a vector loop.
        self.durations_s.iter().fold(false, |found, &duration| found | (duration == f32::INFINITY))
    }
}
