//! Nominates the columns that may tell series apart, from the rows of two neighbouring periods.

use foldhash::HashSet;

use crate::data::schema::Schema;
use crate::data::table::{Role, Table};

/// Of the columns that are tried, alone and in twos and threes, and of the sets that are nominated.
const MOST_COLUMNS: usize = 12;
const MOST_SETS: usize = 3;

/// Sets of positions, the likeliest first. Each gives no two rows of one period the same key, and most series a row
/// in both `periods`. `time` has the positions of the time's own columns.
pub(super) fn key_sets(
    table: &Table,
    schema: &Schema,
    periods: [&[usize]; 2],
    time: &[usize],
) -> Vec<Vec<usize>> {
    let mut rows = periods.concat();
    rows.sort_unstable();
    let is_first = Vec::from_iter(rows.iter().map(|row| periods[0].binary_search(row).is_ok()));
    let sample = table.select(&rows);
    let block = &sample.blocks[0];

    let may_be_a_key = |&position: &usize| {
        let is_whole =
            || block.numbers(position).iter().all(|value| value.is_nan() || value.fract() == 0.0);
        let repeats = (2..=table.rows() / 2).contains(&schema.facts[position].distinct);
        let is_open = matches!(
            schema.columns[position].role,
            Role::Categorical | Role::Group | Role::Numeric | Role::Text | Role::Ignored
        );
        is_open && repeats && !time.contains(&position) && is_whole()
    };
    let mut columns = Vec::from_iter((0..schema.columns.len()).filter(may_be_a_key));
    // A size or a population may tell stores apart as well as their names do.
    columns.sort_by_key(|&position| {
        (
            schema.columns[position].role == Role::Numeric,
            schema.columns[position].role != Role::Group,
        )
    });
    columns.truncate(MOST_COLUMNS);
    let codes = Vec::from_iter(
        columns
            .iter()
            .map(|&position| block.categories(position, &schema.facts[position].convention)),
    );

    let tells_apart = |set: &Vec<usize>| {
        let mut keys = [HashSet::default(), HashSet::default()];
        for (row, &is_first) in is_first.iter().enumerate() {
            let key: [u64; 3] = std::array::from_fn(|place| {
                set.get(place).map_or(0, |&column| codes[column][row].to_bits())
            });
            if !keys[usize::from(is_first)].insert(key) {
                return false;
            }
        }
        2 * keys[0].intersection(&keys[1]).count() >= periods[0].len().min(periods[1].len())
    };
    let mut sets = vec![Vec::new()];
    for _ in 0..3 {
        let longer = sets.iter().flat_map(|set: &Vec<usize>| {
            (set.last().map_or(0, |last| last + 1)..columns.len())
                .map(|next| [&set[..], &[next]].concat())
        });
        sets = longer.collect();
        let found = sets.iter().filter(|set| tells_apart(set)).take(MOST_SETS);
        let mut found = Vec::from_iter(
            found.map(|set| Vec::from_iter(set.iter().map(|&column| columns[column]))),
        );
        if !found.is_empty() {
            found.iter_mut().for_each(|set| set.sort_unstable());
            return found;
        }
    }
    Vec::new()
}
