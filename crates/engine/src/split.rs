//! Work of any size, as calls that the engine takes.

use std::ops::Range;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use hexmatrix_key::{Leg, Point, Rect, Snap, Table};
use tracing::{Instrument, Span, field};

use crate::adapter::Refusal;
use crate::limits::Sizes;
use crate::{Ask, Engine, Error, Matrix};

/// Of one table. The engine's gate bounds the calls of all requests together.
const CALLS_AT_ONCE: usize = 8;

impl Engine {
    /// Wraps one call in a span that tells its size and outcome, and nothing of its points.
    pub(crate) async fn traced<T>(
        &self,
        operation: &'static str,
        cells: usize,
        call: impl Future<Output = Result<T, Refusal>>,
    ) -> Result<T, Refusal> {
        let (engine, cells) = (self.name(), cells as i64);
        let span = if Span::current().is_disabled() {
            Span::none()
        } else {
            tracing::info_span!(
                "engine",
                otel.kind = "client",
                engine,
                operation,
                cells,
                otel.status_description = field::Empty
            )
        };
        let outcome = call.instrument(span.clone()).await;
        if let Err(Refusal::Error(error)) = &outcome {
            span.record("otel.status_description", error.to_string());
        }
        outcome
    }

    /// The engine's own table. `Refusal::NoRoad` is passed on: the caller must find the point.
    pub(crate) fn split_table<'a>(
        &'a self,
        origins: &'a [Point],
        destinations: &'a [Point],
        ask: Ask,
    ) -> BoxFuture<'a, Result<Matrix, Refusal>> {
        async move {
            // The first tile finds the limit alone, so that the others need not all be refused.
            let (first, height, width) = loop {
                let (height, width) = self.limits.get().tile(origins.len(), destinations.len());
                let call = self.adapter.table(&origins[..height], &destinations[..width], ask);
                match self.traced("table", height * width, call).await {
                    Ok(first) => break (first, height, width),
                    Err(Refusal::NoRoad) => return Err(Refusal::NoRoad),
                    Err(refusal) => {
                        self.limits.lower(refusal, Sizes::of_table(height, width)).map_err(Refusal::Error)?
                    }
                }
            };
            if (height, width) == (origins.len(), destinations.len()) {
                return Ok(first);
            }
            let mut whole = Matrix::unanswered(origins.len(), destinations.len());
            whole.place(&rect(0..height, 0..width), &first);
            let tiles = runs(origins.len(), height)
                .flat_map(|rows| runs(destinations.len(), width).map(move |columns| (rows.clone(), columns)));
            let calls = stream::iter(tiles.skip(1).collect::<Vec<_>>()).map(|(rows, columns)| async move {
                let part = self.split_table(&origins[rows.clone()], &destinations[columns.clone()], ask).await;
                (rect(rows, columns), part)
            });
            let mut calls = calls.buffer_unordered(CALLS_AT_ONCE);
            while let Some((cells, part)) = calls.next().await {
                whole.place(&cells, &part?);
            }
            Ok(whole)
        }
        .boxed()
    }

    /// Where each point meets a road that runs its way, with no limit on the distance and no rule for headings.
    pub async fn raw_snaps(&self, points: &[Point], ask: Ask) -> Result<Vec<Option<Snap>>, Error> {
        let (mut snaps, mut most) = (Vec::with_capacity(points.len()), usize::MAX);
        while snaps.len() < points.len() {
            let sizes = self.limits.get();
            let part =
                &points[snaps.len()..][..(points.len() - snaps.len()).min(most).min(sizes.points - 1).min(sizes.cells)];
            match self.traced("snap", part.len(), self.adapter.snap(part, ask)).await {
                Ok(found) => {
                    snaps.extend(found);
                    most = most.saturating_mul(2);
                }
                Err(Refusal::NoRoad) if part.len() == 1 => snaps.push(None),
                Err(Refusal::NoRoad) => most = part.len() / 2,
                Err(refusal) => self.limits.lower(refusal, Sizes::of_table(1, part.len()))?,
            }
        }
        Ok(snaps)
    }

    /// Where the engine moves each point to, however far, if the road that it snaps to is cut off.
    pub async fn diversions(&self, points: &[Point], ask: Ask) -> Result<Vec<Option<Point>>, Error> {
        let mut found = Vec::with_capacity(points.len());
        for part in points.chunks(self.limits.get().points) {
            found.extend(self.traced("snap", part.len(), self.adapter.diversions(part, ask)).await?);
        }
        Ok(found)
    }

    /// The trip from each stop to the next. `None` only where the engine says that there is no route.
    pub async fn legs(&self, stops: &[Point], ask: Ask) -> Result<Vec<Option<Leg>>, Error> {
        let (mut legs, mut most) = (Vec::with_capacity(stops.len()), usize::MAX);
        while legs.len() + 1 < stops.len() {
            let sizes = self.limits.get();
            let count = (stops.len() - legs.len() - 1).min(most).min(sizes.stops.min(sizes.points) - 1);
            match self.traced("legs", count, self.adapter.legs(&stops[legs.len()..][..=count], ask)).await {
                Ok(found) => {
                    legs.extend(found.into_iter().map(Some));
                    most = most.saturating_mul(2);
                }
                // One leg without a route fails them all.
                Err(Refusal::NoRoute | Refusal::NoRoad) if count == 1 => legs.push(None),
                Err(Refusal::NoRoute | Refusal::NoRoad) => most = count.div_ceil(4),
                Err(refusal) => self.limits.lower(refusal, Sizes { cells: 0, points: count + 1, stops: count + 1 })?,
            }
        }
        Ok(legs)
    }
}

fn runs(length: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(step).map(move |start| start..length.min(start + step))
}

fn rect(rows: Range<usize>, columns: Range<usize>) -> Rect {
    Rect { rows: rows.map(|row| row as u32).collect(), columns: columns.map(|column| column as u32).collect() }
}

impl Matrix {
    pub fn unanswered(height: usize, width: usize) -> Self {
        Self { table: Table::new(height, width), origins: vec![None; height], destinations: vec![None; width] }
    }

    /// A matrix with these snaps and no routes yet, and those of its cells that have a road at both ends.
    pub(crate) fn of_snaps(mut snaps: Vec<Option<Snap>>, height: usize) -> (Self, Rect) {
        let (destinations, origins) = (snaps.split_off(height), snaps);
        let on_roads =
            |snaps: &[Option<Snap>]| (0..snaps.len() as u32).filter(|&at| snaps[at as usize].is_some()).collect();
        let cells = Rect { rows: on_roads(&origins), columns: on_roads(&destinations) };
        (Self { table: Table::new(height, destinations.len()), origins, destinations }, cells)
    }

    fn place(&mut self, cells: &Rect, part: &Self) {
        self.table.fill(cells, &part.table);
        cells.rows.iter().zip(&part.origins).for_each(|(&row, &snap)| self.origins[row as usize] = snap);
        cells
            .columns
            .iter()
            .zip(&part.destinations)
            .for_each(|(&column, &snap)| self.destinations[column as usize] = snap);
    }
}
