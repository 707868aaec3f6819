//! Works out, from a file's first rows, how it is written.

mod header;
mod sample;

use std::cmp::Ordering;

use super::arff::ArffAttribute;
use super::chunk::Chunk;
use super::options::{Expected, Format, ReadOptions, Separator};
use crate::common::{Notice, Place, Result, Setting, Topic, counted, message, quoted};
use crate::data::limits;
use crate::data::table::{Decimal, number, trimmed};
use header::Top;
use sample::{Opening, Row, is_number, names_in};

pub(super) struct Dialect {
    pub(super) separator: Separator,
    pub(super) decimal: Decimal,
    /// Cells in a row, not counting empty ones after a trailing separator.
    pub(super) width: usize,
    /// The header as it is written, if there is one.
    pub(super) header: Option<Vec<String>>,
    /// Lines before this one are titles or the header.
    pub(super) first_line: usize,
    pub(super) format: Format,
    /// Those of an ARFF file.
    pub(super) attributes: Vec<ArffAttribute>,
    /// Whether the sample had a row of what a model expects, so that more lines need not be waited for.
    pub(super) is_settled: bool,
    pub(super) notices: Vec<Notice>,
}

impl Dialect {
    /// For a `format` that leaves nothing to guess.
    pub(super) fn known(format: Format, names: Vec<String>) -> Self {
        Self {
            separator: Separator::Comma,
            decimal: Decimal::Point,
            width: names.len(),
            header: Some(names),
            first_line: 0,
            format,
            attributes: Vec::new(),
            is_settled: true,
            notices: Vec::new(),
        }
    }

    pub(super) fn sniff(
        file: &str,
        chunk: &Chunk,
        options: &ReadOptions,
        expected: Option<&Expected>,
    ) -> Result<Self> {
        let sample = sample(file, chunk, options, expected)?;
        let width = width(file, &sample, expected)?;
        let top = Top { width, expected };
        let mut notices = Vec::new();
        let (titles, rows) =
            sample.rows.split_at(options.skip.map_or_else(|| top.titles(&sample.rows), |_| 0));
        if let Some(title) = titles.first() {
            let title = quoted(&title.filled().collect::<Vec<_>>().join(" "));
            let lines = counted(titles.len(), "line");
            let skipped = format!("Skipped {lines} above the table, starting with {title}");
            notices.push(Topic::Reading.guess(skipped, Setting::Skip));
        }

        let first = &rows[0];
        let rest = &rows[1..];
        // With commas, a split decimal is likelier than R's row names, unless those have quotes or count the rows.
        let counts_rows = rest.len() > 4
            && (1..).zip(rest).all(|(number, row)| row.cell(0).parse() == Ok(number));
        let may_have_row_names = sample.separator != Separator::Comma
            || counts_rows
            || chunk
                .text(file)?
                .split(['\n', '\r'])
                .rfind(|line| !line.is_empty())
                .is_some_and(|line| line.starts_with('"'));
        let lacks_first_name = may_have_row_names && top.lacks_first_name(first, rest);
        let is_header =
            options.header.unwrap_or_else(|| lacks_first_name || top.is_header(first, rest));
        if options.header.is_none() {
            let (guess, otherwise) = match is_header {
                true => (format!("Took line {} as the header", first.line), "no"),
                false => ("Found no header, so columns go by position".into(), "yes"),
            };
            notices.push(Topic::Reading.guess(guess, Setting::Header.to(otherwise)));
        }
        let mut header = is_header.then(|| names(first, width, lacks_first_name));
        let mut header_rows = usize::from(is_header);
        if let (Some(upper), [second, below @ ..]) = (&mut header, rest)
            && top.is_second_header(upper, second, below)
        {
            *upper = top.combined(upper, second);
            header_rows = 2;
            let took = format!("Took line {} as a second row of the header", second.line);
            notices.push(Topic::Reading.guess(took, Setting::Skip));
        }
        if header.iter().flatten().any(|name| name.len() > limits::CELL_BYTES) {
            let problem =
                format!("a name is past the limit of {} MiB for a cell", limits::CELL_BYTES >> 20);
            return Err(Place::file(file).line(first.line).error(problem));
        }
        let (heads, body) = rows.split_at(header_rows);
        let remembered = expected.and_then(|model| model.decimal);
        let decimal = match options.decimal {
            Some(decimal) => decimal,
            None => decimal_mark(file, body, sample.separator, remembered, &mut notices)?,
        };
        let is_expected = |model: &Expected| match &header {
            Some(names) => {
                model.keys.is_empty() || names_in(model, names.iter().map(String::as_str))
            }
            None => {
                width > 1 && width <= model.width
                    || model.allows(width) && first.filled().all(is_number)
            }
        };
        Ok(Self {
            separator: sample.separator,
            decimal,
            width: header.as_ref().map_or(width, Vec::len),
            is_settled: !body.is_empty() && expected.is_some_and(is_expected),
            header,
            first_line: heads.last().map_or(first.line, |last| last.line + 1),
            format: Format::Delimited,
            attributes: Vec::new(),
            notices,
        })
    }
}

fn sample(
    file: &str,
    chunk: &Chunk,
    options: &ReadOptions,
    expected: Option<&Expected>,
) -> Result<Opening> {
    let text = chunk.text(file)?;
    if text.chars().all(|c| c.is_whitespace() || ",;|".contains(c)) {
        return Err(Place::file(file).error("the file is empty"));
    }
    let first_line = text.split(['\n', '\r']).map(trimmed).find(|line| !line.is_empty());
    let is_one_name = expected.is_some_and(|expected| names_in(expected, first_line.into_iter()));
    match options.separator {
        Some(separator) => Opening::new(file, chunk, separator),
        None if is_one_name => Opening::single_column(file, chunk),
        None => Opening::best(file, chunk),
    }
}

/// Cells that are empty at the end of every row follow a trailing separator, unless a model needs them.
fn width(file: &str, sample: &Opening, expected: Option<&Expected>) -> Result<usize> {
    let regular = sample.rows.iter().filter(|row| row.cells.len() == sample.width);
    match regular.map(Row::extent).max() {
        None => Err(Place::file(file).error("the file is empty")),
        Some(extent) if extent > limits::COLUMNS => Err(Place::file(file)
            .error(format!("the table is past the limit of {} columns", limits::COLUMNS))),
        Some(extent)
            if expected
                .is_some_and(|model| model.allows(sample.width) && !model.allows(extent)) =>
        {
            Ok(sample.width)
        }
        Some(extent) => Ok(extent),
    }
}

/// A header that is too short stays so, and the first row that does not fit it will be named.
fn names(header: &Row, width: usize, lacks_first_name: bool) -> Vec<String> {
    let mut names = header.cells.clone();
    if lacks_first_name {
        names.insert(0, String::new());
    }
    names.truncate(width.max(header.extent()));
    if let Some(name) = names[0].strip_prefix("# ").filter(|name| !name.starts_with("of ")) {
        names[0] = name.to_owned();
    }
    names
}

/// Most cells show their decimal mark. `1,234` and `1.234` alone do not, and then a mark that a
/// model has `remembered` holds.
fn decimal_mark(
    file: &str,
    rows: &[Row],
    separator: Separator,
    remembered: Option<Decimal>,
    notices: &mut Vec<Notice>,
) -> Result<Decimal> {
    let cells = || rows.iter().flat_map(|row| row.filled().take(1000).map(|cell| (row.line, cell)));
    let votes = |mark: Decimal| {
        cells()
            .filter(|(_, cell)| {
                number(cell, mark).is_some() && number(cell, mark.other()).is_none()
            })
            .count()
    };
    let has_mark =
        |cell: &str| cell.contains(',') || remembered == Some(Decimal::Comma) && cell.contains('.');
    let doubtful_point = || {
        let is_open = separator != Separator::Comma && remembered.is_none();
        point_among_whole_numbers(rows).filter(|_| is_open && votes(Decimal::Point) == 0)
    };
    let marked = cells().find(|(_, cell)| has_mark(cell) && is_number(cell));
    let Some((line, example)) = marked.or_else(doubtful_point) else {
        return Ok(remembered.filter(|_| separator != Separator::Comma).unwrap_or_default());
    };
    let decimal = match (votes(Decimal::Comma).cmp(&votes(Decimal::Point)), separator) {
        (Ordering::Greater, _) => Decimal::Comma,
        (Ordering::Less, _) => Decimal::Point,
        _ if let Some(remembered) = remembered => remembered,
        (_, Separator::Comma) => Decimal::Point,
        _ => {
            let mark = if example.contains(',') { "comma" } else { "point" };
            return Err(Place::file(file).line(line).error(message![
                format!("the {mark} in {} could mark decimals or thousands", quoted(example)),
                ". Say which with ",
                Setting::Decimal.to("comma"),
                " or ",
                Setting::Decimal.to("point"),
            ]));
        }
    };
    if let Some(value) = number(example, decimal) {
        let read = format!("Read {} on line {line} as {value}", quoted(example));
        notices.push(Topic::Reading.guess(read, Setting::Decimal.to(decimal.other())));
    }
    Ok(decimal)
}

/// A cell such as `1.250`, with its line, in a column that also has the likes of `950`. To mistake
/// its point would put that column's values in the wrong order.
fn point_among_whole_numbers(rows: &[Row]) -> Option<(usize, &str)> {
    let width = rows.last()?.cells.len();
    (0..width.min(1000)).find_map(|column| {
        let mut numbers = rows
            .iter()
            .map(|row| (row.line, row.cell(column)))
            .filter(|(_, cell)| number(cell, Decimal::Comma).is_some());
        let pointed = numbers.clone().find(|(_, cell)| cell.contains('.'))?;
        let is_small = |cell| number(cell, Decimal::Comma).is_some_and(|value| value.abs() < 1e3);
        numbers.any(|(_, cell)| is_small(cell)).then_some(pointed)
    })
}
