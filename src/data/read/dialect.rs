//! Works out, from a file's first rows, how it is written.

use foldhash::{HashMap, HashSet};

use super::ReadOptions;
use super::chunk::{Chunk, Separator, each_row};
use crate::data::cell::{Cell, Decimal, Matching, among_numbers, number, trimmed};
use crate::data::limits;
use crate::error::{Place, Result};
use crate::text::{counted, quoted};

pub(super) struct Dialect {
    pub(super) separator: Separator,
    pub(super) decimal: Decimal,
    /// Cells in a row, not counting empty ones after a trailing separator.
    pub(super) width: usize,
    /// The header as it is written, if there is one.
    pub(super) header: Option<Vec<String>>,
    /// Lines before this one are titles or the header.
    pub(super) first_line: usize,
    pub(super) notices: Vec<String>,
}

struct Row {
    line: usize,
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// Its length without empty cells at the end.
    fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#') && self.cell(0) != "#"
    }
}

fn is_number(cell: &str) -> bool {
    number(cell, Decimal::Point).or_else(|| number(cell, Decimal::Comma)).is_some()
}

fn is_word(cell: &str) -> bool {
    matches!(Cell::from(cell), Cell::Word(word) if !is_number(word) && among_numbers(word).is_none())
}

/// The sample as one separator splits it.
struct Split {
    separator: Separator,
    rows: Vec<Row>,
    /// The commonest number of cells in a row, and the share of rows that have it.
    width: usize,
    regularity: f64,
}

impl Split {
    fn new(file: &str, sample: &Chunk, separator: Separator) -> Result<Self> {
        let mut rows = Vec::new();
        each_row(sample.read_with(separator).text(file)?, 1, separator, |line, cells| {
            let row =
                Row { line, cells: cells.iter().map(|cell| trimmed(cell).to_owned()).collect() };
            rows.extend((row.extent() > 0).then_some(row));
            Ok(())
        })?;
        // Titles, comments and notes are no evidence against a separator.
        let mut counts = HashMap::default();
        let (first, last) =
            (rows.iter().position(|r| r.cells.len() > 1 && !r.is_comment()), rows.len());
        let body = &rows[first.filter(|&first| first < last - 1 || first == 0).unwrap_or(0)..];
        body.iter().for_each(|row| *counts.entry(row.cells.len()).or_insert(0) += 1);
        let first_width = body.first().map_or(0, |row| row.cells.len());
        let commonest =
            counts.into_iter().max_by_key(|&(width, count)| (count, width == first_width, width));
        let (width, count) = commonest.unwrap_or_default();
        let regularity =
            count as f64 / (body.len() as f64 + (rows.len() - body.len()) as f64 / 4.0).max(1.0);
        Ok(Self { separator, rows, width, regularity })
    }

    fn number_share(&self) -> f64 {
        let cells = || self.rows.iter().rev().take(20).flat_map(|row| row.filled().take(100));
        cells().filter(|cell| is_number(cell)).count() as f64 / cells().count().max(1) as f64
    }

    fn is_plausible(&self) -> bool {
        self.width > 1 && self.regularity >= 0.3
    }
}

fn best_split(file: &str, sample: &Chunk, options: &ReadOptions) -> Result<Split> {
    if let Some(separator) = options.separator {
        return Split::new(file, sample, separator);
    }
    let text = sample.text(file)?;
    let mut best: Option<Split> = None;
    for separator in
        [Separator::Tab, Separator::Semicolon, Separator::Pipe, Separator::Comma, Separator::Space]
    {
        let is_present = |byte: u8| memchr::memchr(byte, text.as_bytes()).is_some();
        if !is_present(separator.byte()) && !(separator == Separator::Space && is_present(b'\t')) {
            continue;
        }
        let split = Split::new(file, sample, separator)?;
        let is_better = |best: &Split| match (best.separator, separator) {
            // Runs of tabs that line up columns.
            (Separator::Tab, Separator::Space) => {
                split.width == best.width && split.regularity > best.regularity
            }
            // Commas that are all decimal marks.
            (_, Separator::Space) => {
                split.regularity >= best.regularity
                    && split.number_share() > best.number_share() + 0.1
                    && !split
                        .rows
                        .iter()
                        .flat_map(Row::filled)
                        .any(|cell| cell.contains(',') && !is_number(cell))
                    && best.separator == Separator::Comma
            }
            _ => {
                split.regularity + split.number_share() / 2.0
                    > best.regularity + best.number_share() / 2.0 + 0.01
            }
        };
        if split.is_plausible() && best.as_ref().is_none_or(is_better) {
            best = Some(split);
        }
    }
    best.map_or_else(|| Split::new(file, sample, Separator::Semicolon), Ok)
}

/// `label 1:0.5 7:1 …`
fn is_libsvm(text: &str) -> bool {
    let is_pair = |pair: &str| {
        pair.split_once(':').is_some_and(|(i, v)| {
            i.parse::<u32>().is_ok() && is_number(v) && (!i.starts_with('0') || i == "0")
        })
    };
    let lines =
        || text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).take(10);
    lines().any(|line| line.contains(':'))
        && lines().all(|line| {
            let mut words = line.split_whitespace();
            words.next().is_some_and(is_number) && words.all(is_pair)
        })
}

/// Above 0 if `first` looks like names for the columns of `rest`, and below 0 if like one of them.
fn header_evidence(first: &Row, rest: &[Row], width: usize) -> f64 {
    let numbers: Vec<f64> = first.filled().filter_map(|cell| cell.parse().ok()).collect();
    let is_numbered = numbers.len() > 1 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    let vote = |column: usize| {
        let name = first.cell(column);
        let below: Vec<&str> =
            rest.iter().map(|row| row.cell(column)).filter(|c| !c.is_empty()).collect();
        let words = below.iter().filter(|cell| is_word(cell)).count();
        let distinct: HashSet<&str> = below.iter().copied().collect();
        match () {
            _ if name.is_empty() || below.is_empty() => 0.0,
            _ if 2 * words < below.len() && is_word(name) => 1.0,
            // Names such as 0, 1, 2 or 2019, 2020, above numbers unlike them.
            _ if is_number(name) && is_numbered => {
                if distinct.contains(name) {
                    -0.1
                } else {
                    0.3
                }
            }
            _ if distinct.contains(name) => -1.0,
            _ if is_number(name) && 2 * words < below.len() => -0.5,
            _ if 2 * distinct.len() <= below.len() => 0.5,
            _ => 0.0,
        }
    };
    (0..width.min(1000)).map(vote).sum()
}

fn has_header(first: &Row, rest: &[Row], width: usize, known: Option<&[String]>) -> bool {
    let key = |name: &str| Matching::Loose.key(Cell::from(name)).into_owned();
    let known_keys: HashSet<String> =
        known.unwrap_or_default().iter().map(|name| key(name)).collect();
    let named = || first.filled().filter(|cell| known_keys.contains(&key(cell)));
    if named().any(is_word)
        || known_keys.len() > 1 && named().count() >= known_keys.len() - 1 && named().count() > 1
    {
        return true;
    }
    let evidence = header_evidence(first, rest, width);
    // With nothing to compare, a row of words is names, unless a model expects other names.
    evidence > 0.0
        || evidence == 0.0 && known.is_none() && first.filled().all(|cell| !is_number(cell))
}

/// The first row that is neither a title nor a comment.
fn table_start(rows: &[Row], split: &Split, width: usize, known: Option<&[String]>) -> usize {
    let is_title = |at: usize| {
        let (row, rest) = (&rows[at], &rows[at + 1..]);
        let is_header_next = rest.first().is_some_and(|next| {
            next.cells.len() + 1 >= width
                && has_header(next, &rest[1..], width, known)
                && rest.len() > 1
        });
        let is_short = row.cells.len() < width;
        let has_words = row.filled().any(is_word);
        match row.filled().count() {
            _ if rest.is_empty() || !has_words && !is_short => false,
            1 if width > 1 && !row.cell(0).is_empty() => {
                has_words && (is_short || width > 2 || is_header_next)
            }
            _ if row.is_comment() => {
                row.cells.len() != split.width || is_header_next || rest[0].is_comment()
            }
            filled if is_short || row.extent() > width || 2 * filled <= width => {
                is_header_next
                    || rest.iter().take(20).any(|below| below.extent() == width)
                        && is_note(row, rest, width)
            }
            _ => false,
        }
    };
    (0..rows.len()).find(|&at| !is_title(at)).unwrap_or(0)
}

/// Whether `row` is one of several lines of notes, above a header further down.
fn is_note(row: &Row, rest: &[Row], width: usize) -> bool {
    let full = rest
        .iter()
        .position(|below| below.cells.len() >= width && 2 * below.filled().count() > width);
    row.filled().any(is_word)
        && full.is_some_and(|at| at > 0 && header_evidence(&rest[at], &rest[at + 1..], width) > 0.0)
}

/// Most cells show their decimal mark. `1,234` and `1.234` alone do not.
fn decimal_mark(
    file: &str,
    rows: &[Row],
    separator: Separator,
    notices: &mut Vec<String>,
) -> Result<Decimal> {
    let cells =
        || rows.iter().flat_map(|row| row.filled().take(1000).map(move |cell| (row.line, cell)));
    let readings = |cell: &str| (number(cell, Decimal::Point), number(cell, Decimal::Comma));
    let with_commas = || cells().filter(|(_, cell)| cell.contains(',') && is_number(cell));
    let Some((line, example)) = with_commas().next() else {
        return Ok(Decimal::Point);
    };
    let points = cells().filter(|(_, cell)| matches!(readings(cell), (Some(_), None))).count();
    let commas = cells().filter(|(_, cell)| matches!(readings(cell), (None, Some(_)))).count();
    let decimal = match (commas.cmp(&points), separator) {
        (std::cmp::Ordering::Greater, _) => Decimal::Comma,
        (std::cmp::Ordering::Less, _) | (_, Separator::Comma) => Decimal::Point,
        _ => {
            return Err(Place::file(file).line(line).error(format!(
                "the comma in {} could mark decimals or thousands. Say which with --decimal comma \
                 or --decimal point",
                quoted(example)
            )));
        }
    };
    if let Some(value) = number(example, decimal) {
        let (example, other) = (quoted(example), decimal.other().name());
        notices.push(format!(
            "Read {example} on line {line} as {value} (--decimal {other} overrules)"
        ));
    }
    Ok(decimal)
}

impl Dialect {
    /// `known` holds the column names that a model expects, if the file is for one.
    pub(super) fn sniff(
        file: &str,
        sample: &Chunk,
        options: &ReadOptions,
        known: Option<&[String]>,
    ) -> Result<Self> {
        let place = || Place::file(file);
        let text = sample.text(file)?;
        if text.chars().all(|c| c.is_whitespace() || ",;|".contains(c)) {
            return Err(place().error("the file is empty"));
        }
        if is_libsvm(text) {
            return Err(place().error(
                "this is a LIBSVM file (index:value pairs), which is not supported. Save it as CSV",
            ));
        }
        let split = best_split(file, sample, options)?;
        let rows = &split.rows[..];
        let regular = rows.iter().filter(|row| row.cells.len() == split.width);
        let width =
            regular.map(Row::extent).max().ok_or_else(|| place().error("the file is empty"))?;
        if width > limits::COLUMNS {
            return Err(place()
                .error(format!("the table is past the limit of {} columns", limits::COLUMNS)));
        }

        let mut notices = Vec::new();
        let start = table_start(rows, &split, width, known);
        if start > 0 {
            let (skipped, title) =
                (counted(start, "line"), quoted(&rows[0].filled().collect::<Vec<_>>().join(" ")));
            notices.push(format!("Skipped {skipped} above the table, starting with {title}"));
        }
        let (first, rest) = (&rows[start], &rows[start + 1..]);
        // R writes no name above its row names. With commas, a split decimal is likelier.
        let lacks_a_name = split.separator != Separator::Comma
            && first.cells.len() + 1 == width
            && first.filled().all(is_word)
            && rest.iter().map(|row| row.cell(0)).collect::<HashSet<_>>().len() == rest.len()
            && rest.iter().all(|row| row.extent() <= width)
            && rest.len() > 1
            && (rest.iter().all(|row| is_word(row.cell(0)))
                || rest[0].cell(0) == "1" && rest[1].cell(0).parse::<u32>().is_ok());
        let is_header =
            options.header.unwrap_or_else(|| lacks_a_name || has_header(first, rest, width, known));
        match (options.header, is_header) {
            (None, true) => notices
                .push(format!("Took line {} as the header (--header no overrules)", first.line)),
            (None, false) => notices
                .push("Found no header, so columns go by position (--header yes overrules)".into()),
            _ => {}
        }

        let (mut width, mut header) = (width, None);
        if is_header {
            let mut names = first.cells.clone();
            if lacks_a_name {
                names.insert(0, String::new());
            } else if first.cells.len() >= width {
                width = width.max(first.extent());
            } else {
                // The first row that is too long will be named.
                width = first.cells.len();
            }
            names.truncate(width);
            if let Some(name) = names
                .first_mut()
                .filter(|_| first.is_comment())
                .filter(|name| name.starts_with("# "))
            {
                *name = name[2..].to_owned();
            }
            header = Some(names);
        }
        let data = if is_header { rest } else { &rows[start..] };
        let decimal = match options.decimal {
            Some(decimal) => decimal,
            None => decimal_mark(file, data, split.separator, &mut notices)?,
        };
        let first_line = first.line + usize::from(is_header);
        Ok(Self { separator: split.separator, decimal, width, header, first_line, notices })
    }
}
