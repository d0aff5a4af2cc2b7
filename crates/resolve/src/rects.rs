//! Sets of cells as rectangles.

use hexmatrix_key::Rect;
use rustc_hash::FxHashMap;

use crate::Block;

/// The most that is asked of the engine at once, and so held in memory.
const ASK_SIDE: usize = 1024;
/// Up to this many rectangles are asked as they are, rather than with cached cells around them.
const FEW: usize = 8;

/// Chosen cells, grouped by whichever end gives fewer rectangles.
pub fn of_pairs(mut pairs: Vec<(u32, u32)>) -> Vec<Rect> {
    let mut grouped = |key: fn(&(u32, u32)) -> (u32, u32)| -> Vec<(Vec<u32>, Vec<u32>)> {
        pairs.sort_unstable_by_key(key);
        pairs.dedup();
        let groups = pairs.chunk_by(|a, b| key(a).0 == key(b).0);
        groups.map(|group| (vec![key(&group[0]).0], group.iter().map(|pair| key(pair).1).collect())).collect()
    };
    let (by_origin, by_destination) = (grouped(|&(from, to)| (from, to)), grouped(|&(from, to)| (to, from)));
    if by_origin.len() <= by_destination.len() {
        by_origin.into_iter().map(|(rows, columns)| Rect { rows, columns }).collect()
    } else {
        by_destination.into_iter().map(|(columns, rows)| Rect { rows, columns }).collect()
    }
}

/// The chosen cells of a table, as positions within it. Rows with the same chosen columns share a rectangle.
pub fn matching<T: Copy>(marks: &[T], width: usize, is_chosen: impl Fn(T) -> bool) -> Vec<Rect> {
    let chosen: Vec<u8> = marks.iter().map(|&mark| u8::from(is_chosen(mark))).collect();
    let mut rows_by_mask: Vec<(&[u8], Vec<u32>)> = Vec::new();
    let (mut numbers, mut last) = (FxHashMap::<&[u8], usize>::default(), 0);
    for (mask, row) in chosen.chunks(width).zip(0..).filter(|(mask, _)| mask.contains(&1)) {
        // Most rows are like the one before, and comparing is quicker than hashing.
        if rows_by_mask.get(last).is_none_or(|(other, _)| *other != mask) {
            last = *numbers.entry(mask).or_insert(rows_by_mask.len());
            rows_by_mask.extend((last == rows_by_mask.len()).then_some((mask, Vec::new())));
        }
        rows_by_mask[last].1.push(row);
    }
    let columns = |mask: &[u8]| (0..width as u32).filter(|&column| mask[column as usize] == 1).collect();
    rows_by_mask.into_iter().map(|(mask, rows)| Rect { rows, columns: columns(mask) }).collect()
}

/// Joins rectangles that have the same columns, and drops empty ones.
fn stacked(rects: impl IntoIterator<Item = Rect>) -> Vec<Rect> {
    let mut rows_by_columns: FxHashMap<Vec<u32>, Vec<u32>> = FxHashMap::default();
    for rect in rects.into_iter().filter(|rect| rect.cells() > 0) {
        rows_by_columns.entry(rect.columns).or_default().extend(rect.rows);
    }
    let mut rects: Vec<_> = rows_by_columns.into_iter().map(|(columns, rows)| Rect { rows, columns }).collect();
    rects.sort_unstable_by_key(|rect| (rect.rows[0], rect.columns[0]));
    rects
}

/// Adds a rectangle, joining it to one of the last few if they have the same columns.
pub fn push_stacked(rects: &mut Vec<Rect>, rect: Rect) {
    match rects.iter_mut().rev().take(FEW).find(|other| other.columns == rect.columns) {
        Some(other) => other.rows.extend(rect.rows),
        None => rects.push(rect),
    }
}

pub fn count(rects: &[Rect]) -> usize {
    rects.iter().map(Rect::cells).sum()
}

/// The cells whose row and column both pass, and the rest.
pub fn split_all(
    mut rects: Vec<Rect>,
    row_passes: impl Fn(u32) -> bool,
    column_passes: impl Fn(u32) -> bool,
) -> (Vec<Rect>, Vec<Rect>) {
    let mut rest = Vec::new();
    rects.retain_mut(|rect| {
        let (passing, others) = std::mem::take(rect).split(&row_passes, &column_passes);
        rest.extend(others);
        *rect = passing;
        rect.cells() > 0
    });
    (rects, rest)
}

/// Positions within `outer`, as the indexes that it holds there.
pub fn within(outer: &Rect, inner: &Rect) -> Rect {
    let pick = |indexes: &[u32], positions: &[u32]| positions.iter().map(|&at| indexes[at as usize]).collect();
    Rect { rows: pick(&outer.rows, &inner.rows), columns: pick(&outer.columns, &inner.columns) }
}

/// The cells as rectangles that each fit in a block.
///
/// Boxed, because the compiler cannot tell that a future which holds these closures may move between threads.
pub fn blocks(rects: &[Rect]) -> Box<dyn Iterator<Item = Rect> + Send + '_> {
    Box::new(rects.iter().flat_map(|rect| rect.bands(Block::MOST_CELLS)))
}

/// The smallest rectangle that holds them all.
pub fn hull<'a>(rects: impl IntoIterator<Item = &'a Rect>) -> Rect {
    let mut hull = Rect::default();
    for rect in rects {
        hull.rows.extend(&rect.rows);
        hull.columns.extend(&rect.columns);
    }
    for indexes in [&mut hull.rows, &mut hull.columns] {
        indexes.sort_unstable();
        indexes.dedup();
    }
    hull
}

/// Groups of rectangles, each to be cut from one engine table over its hull.
///
/// An engine pays per point far more than per cell. So rectangles are merged where that is cheaper, if they are many
/// or if it adds hardly any cells.
pub fn asks(rects: Vec<Rect>) -> Vec<Vec<Rect>> {
    let rects = if rects.len() > 1 { stacked(rects) } else { rects };
    let are_many = rects.len() > FEW;
    let cost = |rect: &Rect| 3 + rect.rows.len() + rect.columns.len() + rect.cells() / 170;
    // Tiles of one strip of columns come together, so that they can merge.
    let mut tiles: Vec<Rect> = rects.into_iter().flat_map(tiles).collect();
    tiles.sort_by_key(|tile| tile.columns[0] as usize / ASK_SIDE);
    let (mut groups, mut open): (Vec<Vec<Rect>>, _) = (Vec::new(), Rect::default());
    for tile in tiles {
        let merged = hull([&open, &tile]);
        let adds_little = merged.cells() * 50 <= (open.cells() + tile.cells()) * 51;
        let is_cheaper = merged.cells() <= ASK_SIDE * ASK_SIDE && cost(&merged) <= cost(&open) + cost(&tile);
        match groups.last_mut().filter(|_| is_cheaper && (are_many || adds_little)) {
            Some(group) => {
                open = merged;
                group.push(tile);
            }
            None => {
                open = tile.clone();
                groups.push(vec![tile]);
            }
        }
    }
    groups
}

fn tiles(rect: Rect) -> Vec<Rect> {
    if rect.cells() <= ASK_SIDE * ASK_SIDE {
        return vec![rect];
    }
    let strips = rect.columns.len().div_ceil(ASK_SIDE * ASK_SIDE / rect.rows.len().min(ASK_SIDE));
    let strip = |columns: &[u32]| Rect { rows: rect.rows.clone(), columns: columns.to_vec() };
    let strips = rect.columns.chunks(rect.columns.len().div_ceil(strips)).map(strip);
    strips.flat_map(|strip| strip.bands(ASK_SIDE * ASK_SIDE).collect::<Vec<_>>()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cells<'a>(rects: impl IntoIterator<Item = &'a Rect>) -> Vec<(u32, u32)> {
        let of =
            |rect: &'a Rect| rect.rows.iter().flat_map(|&row| rect.columns.iter().map(move |&column| (row, column)));
        let mut cells: Vec<_> = rects.into_iter().flat_map(of).collect();
        cells.sort_unstable();
        cells
    }

    #[test]
    fn no_way_of_grouping_loses_or_repeats_a_cell() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (height, width, share) = (random.u32(1..30), random.u32(1..30), random.f32() * 1.2);
            let marks: Vec<bool> = (0..height * width).map(|_| random.f32() < share).collect();
            let wanted: Vec<_> =
                (0..height * width).filter(|&at| marks[at as usize]).map(|at| (at / width, at % width)).collect();
            let rects = matching(&marks, width as usize, |mark| mark);
            assert_eq!(cells(&rects), wanted);
            assert_eq!(cells(asks(rects).iter().flatten()), wanted);
            assert_eq!(cells(&of_pairs([&wanted[..], &wanted].concat())), wanted);
        }
    }

    #[test]
    fn a_large_matrix_is_asked_in_squares_and_scattered_misses_in_one_call() {
        let sides = |group: &Vec<Rect>| (hull(group).rows.len(), hull(group).columns.len());
        assert!(asks(vec![Rect::whole(2048, 3072)]).iter().map(sides).eq([(1024, 1024); 6]));
        let with_two_holes: Vec<bool> = (0..10_000).map(|at| at != 17 && at != 5050).collect();
        assert!(asks(matching(&with_two_holes, 100, |mark| mark)).iter().map(sides).eq([(100, 100)]));
        let all_but_the_diagonal: Vec<bool> = (0..2500).map(|at| at % 51 != 0).collect();
        assert!(asks(matching(&all_but_the_diagonal, 50, |mark| mark)).iter().map(sides).eq([(50, 50)]));
    }
}
