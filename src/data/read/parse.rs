//! Turns a chunk of rows into a block of columns.

use foldhash::HashMap;

use super::chunk::{Chunk, Separator, each_row, is_line_end, line_ends};
use super::dialect::Dialect;
use crate::data::cell::{Cell, leading_number, trimmed};
use crate::data::limits;
use crate::data::numbers::{Keep, Numbers};
use crate::data::table::{Block, Cells, Spelling};
use crate::error::{Place, Result};
use crate::text::{counted, quoted};

/// How many spellings of whole numbers to note for each column of a block.
const NUMERALS: usize = 4;

/// Reads each chunk of one file.
pub(super) struct Parser<'a> {
    pub(super) file: &'a str,
    pub(super) dialect: &'a Dialect,
    /// Columns to keep as they are written too.
    pub(super) copied: &'a [usize],
    pub(super) keep: Keep,
}

#[derive(Default)]
struct Words {
    /// For each row so far, 0 or one more than its word's place in `spellings`.
    codes: Vec<u32>,
    spellings: Vec<Spelling>,
    known: HashMap<Box<str>, u32>,
}

struct Builder<'a> {
    parser: &'a Parser<'a>,
    /// Column by column, `capacity` rows each.
    numbers: Vec<f64>,
    capacity: usize,
    words: Vec<Option<Box<Words>>>,
    numerals: Vec<Vec<(f64, Box<str>)>>,
    block: Block,
}

impl Parser<'_> {
    pub(super) fn parse(&self, chunk: &Chunk) -> Result<Block> {
        let (text, Dialect { separator, width, .. }) = (chunk.text(self.file)?, self.dialect);
        // A row has a separator or a line end for each cell. An odd capacity spreads the columns
        // over the cache.
        let capacity = (line_ends(text.as_bytes()).min(text.len() / width) + 2) | 9;
        let mut builder = Builder {
            parser: self,
            numbers: vec![0.0; capacity * width],
            capacity,
            words: (0..*width).map(|_| None).collect(),
            numerals: vec![Vec::new(); *width],
            block: Block { copied: vec![Vec::new(); self.copied.len()], ..Block::default() },
        };
        if *separator == Separator::Space || text.contains('"') {
            each_row(text, chunk.first_line, *separator, |line, cells| builder.row(line, cells))?;
        } else {
            builder.unquoted(text, chunk.first_line)?;
        }
        Ok(builder.finish())
    }
}

/// Cells are short, so a plain loop beats a search for each.
fn split<'a>(row: &'a str, separator: u8, cells: &mut Vec<&'a str>) {
    let mut start = 0;
    for (at, byte) in row.bytes().enumerate() {
        if byte == separator && cells.len() < 4 * limits::COLUMNS {
            cells.push(&row[start..at]);
            start = at + 1;
        }
    }
    cells.push(&row[start..]);
}

impl Builder<'_> {
    /// Text without quotes has a row on each line, and most large files have only plain numbers.
    fn unquoted(&mut self, text: &str, mut line: usize) -> Result<()> {
        let Parser { dialect, copied, .. } = self.parser;
        let (bytes, separator) = (text.as_bytes(), dialect.separator.byte());
        let (mut at, mut cells) = (0, Vec::new());
        let mut may_be_plain = false;
        while at < bytes.len() {
            let rest = &bytes[at..];
            let length = match may_be_plain.then(|| self.plain_row(line, rest)) {
                Some(Some(length)) => length,
                _ => {
                    let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
                    cells.clear();
                    split(&text[at..at + length], separator, &mut cells);
                    let rows = self.block.rows;
                    self.row(line, &cells)?;
                    // Only this way notes spellings, so it reads a block's first row.
                    may_be_plain = self.block.rows > rows
                        && copied.is_empty()
                        && separator != dialect.decimal.mark()
                        && self.numbers[rows..].iter().step_by(self.capacity).all(|v| !v.is_nan());
                    length
                }
            };
            at += length + 1 + usize::from(rest[length..].starts_with(b"\r\n"));
            line += 1;
        }
        Ok(())
    }

    /// Reads a row of nothing but plain numbers, and returns its length.
    #[inline]
    fn plain_row(&mut self, line: usize, bytes: &[u8]) -> Option<usize> {
        let dialect = self.parser.dialect;
        let (separator, mark) = (dialect.separator.byte(), dialect.decimal.mark());
        let (mut at, mut last) = (0, separator);
        for slot in self.numbers[self.block.rows..].iter_mut().step_by(self.capacity) {
            let (value, length) =
                leading_number(bytes.get(at..)?, mark).filter(|_| last == separator)?;
            *slot = value;
            last = *bytes.get(at + length)?;
            at += length + 1;
        }
        is_line_end(last).then(|| {
            self.count_row(line);
            at - 1
        })
    }

    fn count_row(&mut self, line: usize) {
        let block = &mut self.block;
        if block.line_jumps.last().is_none_or(|&(row, first)| first + block.rows - row != line) {
            block.line_jumps.push((block.rows, line));
        }
        block.rows += 1;
    }

    fn row(&mut self, line: usize, cells: &[&str]) -> Result<()> {
        let Parser { file, dialect, copied, .. } = self.parser;
        let is_empty = |cells: &[&str]| cells.iter().all(|cell| trimmed(cell).is_empty());
        if line < dialect.first_line || is_empty(cells) {
            return Ok(());
        }
        if cells.len() < dialect.width || !is_empty(&cells[dialect.width..]) {
            if cells[0].starts_with('#') {
                self.block.comments += 1;
                return Ok(());
            }
            let (found, shown) = (
                counted(cells.len(), "cell"),
                cells.join(&char::from(dialect.separator.byte()).to_string()),
            );
            let above = if dialect.header.is_some() { "the header has" } else { "other rows have" };
            let problem =
                format!("this row has {found}, but {above} {}: {}", dialect.width, quoted(&shown));
            return Err(Place::file(file).line(line).error(problem));
        }
        let repeats = |names: &Vec<String>| {
            names.iter().zip(cells).all(|(name, cell)| name == trimmed(cell))
                && names
                    .iter()
                    .any(|name| matches!(Cell::parse(name, dialect.decimal), Cell::Word(_)))
        };
        if dialect.header.as_ref().is_some_and(repeats) {
            self.block.repeated_headers += 1;
            return Ok(());
        }

        let row = self.block.rows;
        for (column, &text) in cells[..dialect.width].iter().enumerate() {
            self.numbers[column * self.capacity + row] = self.cell(column, text);
        }
        for (kept, &column) in self.block.copied.iter_mut().zip(*copied) {
            kept.push(trimmed(cells[column]).into());
        }
        self.count_row(line);
        Ok(())
    }

    /// The cell's number, or NaN after noting its word.
    #[inline]
    fn cell(&mut self, column: usize, text: &str) -> f64 {
        let row = self.block.rows;
        let known = self.words[column].as_ref().and_then(|words| words.known.get(text).copied());
        let (code, word) = match known.ok_or_else(|| Cell::parse(text, self.parser.dialect.decimal))
        {
            Ok(code) => (code, ""),
            Err(Cell::Word(word)) => (0, word),
            Err(Cell::Missing) => return f64::NAN,
            Err(Cell::Number(value)) => {
                let numerals = &mut self.numerals[column];
                if numerals.len() < NUMERALS
                    && value == value as i32 as f64
                    && text.bytes().any(|byte| matches!(byte, b'+' | b'.' | b','))
                    && numerals.iter().all(|&(noted, _)| noted != value)
                {
                    numerals.push((value, trimmed(text).into()));
                }
                return value;
            }
        };
        let words = self.words[column].get_or_insert_default();
        let code = if code > 0 {
            code
        } else {
            words.spellings.push(Spelling { text: word.into(), row });
            words.known.insert(text.into(), words.spellings.len() as u32);
            words.spellings.len() as u32
        };
        words.codes.resize(row, 0);
        words.codes.push(code);
        f64::NAN
    }

    fn finish(mut self) -> Block {
        let rows = self.block.rows;
        let columns = self.numbers.chunks(self.capacity).zip(self.words).zip(self.numerals);
        let columns = columns.map(|((numbers, words), numerals)| {
            let Words { mut codes, spellings, .. } = words.map(|words| *words).unwrap_or_default();
            codes.resize(if codes.is_empty() { 0 } else { rows }, 0);
            Cells {
                numbers: Numbers::pack(&numbers[..rows], self.parser.keep),
                codes,
                spellings,
                numerals,
            }
        });
        self.block.columns = columns.collect();
        self.block
    }
}
