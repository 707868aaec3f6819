//! Turns a chunk of rows into a block of columns.

use smallvec::SmallVec;

use super::chunk::Chunk;
use super::dialect::Dialect;
use super::libsvm;
use super::options::{Format, Separator};
use super::quotes::{is_line_end, line_ends};
use super::records::each_row;
use crate::common::{Place, Result, counted, quoted};
use crate::data::limits;
use crate::data::table::{
    Block, Cell, Cells, Fraction, Keep, Numerals, PairList, Pairs, Words, leading_number,
    note_numeral, trimmed,
};
use crate::numeric::Precision;

/// Cells that are read before long fractions may be rounded.
const EXACT_CELLS: usize = 1 << 20;

/// Reads each chunk of one file.
pub(super) struct Parser<'a> {
    pub(super) file: &'a str,
    pub(super) dialect: &'a Dialect,
    /// Columns to keep as they are written too.
    pub(super) copied: &'a [usize],
    pub(super) precision: Precision,
    /// Whether a record with only blank cells is a row.
    pub(super) keeps_blanks: bool,
}

struct BlockBuilder<'a> {
    parser: &'a Parser<'a>,
    /// Column by column, `capacity` rows each.
    numbers: Vec<f64>,
    capacity: usize,
    /// For each of `numbers`.
    fractions: Vec<Fraction>,
    words: Vec<Option<Box<Words>>>,
    unusual_numerals: Vec<Option<Box<Words>>>,
    keep: Keep,
    block: Block,
}

/// How to keep the numbers of a block that has about so many `cells` before it.
fn keeping(cells: usize, precision: Precision) -> Keep {
    if cells > EXACT_CELLS && precision == Precision::F32 { Keep::Single } else { Keep::Exact }
}

impl Parser<'_> {
    pub(super) fn parse(&self, chunk: &Chunk) -> Result<Block> {
        let text = chunk.text(self.file)?;
        let Dialect { separator, width, .. } = self.dialect;
        // A row has a separator or a line end for each cell. An odd capacity spreads the columns
        // over the cache.
        let capacity = (line_ends(text.as_bytes()).min(text.len() / width) + 2) | 9;
        let mut builder = BlockBuilder {
            parser: self,
            numbers: vec![0.0; capacity * width],
            capacity,
            words: (0..*width).map(|_| None).collect(),
            fractions: vec![Fraction::NONE; capacity * width],
            unusual_numerals: (0..*width).map(|_| None).collect(),
            keep: keeping(chunk.first_line * width, self.precision),
            block: Block { copied: vec![Vec::new(); self.copied.len()], ..Block::default() },
        };
        if self.dialect.format == Format::Libsvm {
            return builder.libsvm_rows(text, chunk.first_line);
        }
        let (done, line) = match separator {
            Separator::Space => (0, chunk.first_line),
            _ => builder.simple_rows(text, chunk.first_line)?,
        };
        if done < text.len() {
            each_row(&text[done..], line, *separator, |line, cells| builder.row(line, cells))?;
        }
        let mut block = builder.finish();
        block.lacks_line_end = !text.ends_with(['\n', '\r']);
        self.check_lengths(&block)?;
        Ok(block)
    }

    fn check_lengths(&self, block: &Block) -> Result<()> {
        let words = (0..block.columns.len()).flat_map(|column| block.words(column));
        let Some((word, row)) = words.into_iter().find(|(word, _)| word.len() > limits::CELL_BYTES)
        else {
            return Ok(());
        };
        let problem = format!(
            "{} is past the limit of {} MiB for a cell",
            quoted(word),
            limits::CELL_BYTES >> 20
        );
        Err(Place::file(self.file).line(block.line(row)).error(problem))
    }
}

/// What splitting one line found.
struct SplitLine {
    length: usize,
    cells: usize,
}

impl BlockBuilder<'_> {
    /// Reads rows while each is one line with no escaped quote, as in nearly every large file, at
    /// three times the speed of a general CSV parser. Returns the byte and line that it reached.
    fn simple_rows(&mut self, text: &str, mut line: usize) -> Result<(usize, usize)> {
        let Parser { dialect, copied, .. } = self.parser;
        let may_be_direct = copied.is_empty() && dialect.separator.byte() != dialect.decimal.mark();
        let mut at = 0;
        let mut others = Vec::new();
        let mut is_direct = false;
        while at < text.len() {
            let Some(found) = self.split(&text[at..], is_direct, &mut others) else { break };
            let rows = self.block.rows;
            if !is_direct {
                let cells: SmallVec<&str, 64> = others.iter().map(|&(_, cell)| cell).collect();
                self.row(line, &cells)?;

                let mut numbers = self.numbers[rows..].iter().step_by(self.capacity);
                is_direct = may_be_direct
                    && self.block.rows > rows
                    && found.cells == dialect.width
                    && numbers.any(|value| !value.is_nan());
            } else if found.cells == dialect.width && others.len() < found.cells {
                for &(column, cell) in &others {
                    self.numbers[column * self.capacity + rows] = self.cell(column, cell);
                }
                self.count_row(line);
            } else {
                // It may be empty, ragged or a repeated header: read it again the careful way.
                is_direct = false;
                continue;
            }
            at += found.length + 1 + usize::from(text[at + found.length..].starts_with("\r\n"));
            line += 1;
        }
        Ok((at, line))
    }

    /// Splits the first line of `text` into `others`, by column. If `is_direct`, plain numbers go
    /// straight to their columns instead. `None` if the line's quotes need a general parser.
    #[inline]
    fn split<'t>(
        &mut self,
        text: &'t str,
        is_direct: bool,
        others: &mut Vec<(usize, &'t str)>,
    ) -> Option<SplitLine> {
        let bytes = text.as_bytes();
        let dialect = self.parser.dialect;
        let separator = dialect.separator.byte();
        let mark = dialect.decimal.mark();
        let byte = |at: usize| bytes.get(at).copied().unwrap_or(b'\n');
        let ends_cell = |at: usize| byte(at) == separator || is_line_end(byte(at));
        let mut at = 0;
        let mut slot = if is_direct { self.block.rows } else { self.numbers.len() };
        others.clear();
        for column in 0..4 * limits::COLUMNS {
            if let Some(number) = self.numbers.get_mut(slot)
                && let Some(plain) = leading_number(&bytes[at..], mark)
                && ends_cell(at + plain.length)
            {
                *number = plain.value;
                self.fractions[slot] = plain.fraction;
                at += plain.length;
            } else if byte(at) == b'"' {
                let close = (at + 1..).find(|&at| byte(at) == b'"' || is_line_end(byte(at)));
                let close = close.filter(|&close| byte(close) == b'"' && ends_cell(close + 1))?;
                others.push((column, &text[at + 1..close]));
                at = close + 1;
            } else {
                let end = (at..).find(|&at| ends_cell(at))?;
                others.push((column, &text[at..end]));
                at = end;
            }
            if byte(at) != separator {
                return Some(SplitLine { length: at, cells: column + 1 });
            }
            (at, slot) = (at + 1, slot + self.capacity);
        }
        None
    }

    fn libsvm_rows(mut self, text: &str, first_line: usize) -> Result<Block> {
        let Parser { file, copied, precision, .. } = self.parser;
        let bytes = text.as_bytes();
        let mut list = PairList::with_capacity(bytes.len() / "1234:0.5 ".len());
        let end = if memchr::memchr(b'\n', bytes).is_some() { b'\n' } else { b'\r' };
        let mut start = 0;
        let ends = memchr::memchr_iter(end, bytes).chain([bytes.len()]);
        let lines =
            ends.map(|end| libsvm::statement(&text[std::mem::replace(&mut start, end + 1)..end]));
        for (line, statement) in
            (first_line..).zip(lines).filter(|(_, statement)| !statement.is_empty())
        {
            let (label, pairs) = libsvm::split(statement);
            let place = || Place::file(file).line(line);
            if label.contains(',') {
                return Err(place().error(format!(
                    "{} is several labels, and a row may have only one",
                    quoted(label)
                )));
            }
            libsvm::read(pairs, &mut list).map_err(|problem| place().error(problem))?;
            let cells = [if copied.contains(&0) { pairs } else { "" }, label, libsvm::query(pairs)];
            self.add(line, &cells);
        }
        let mut block = self.finish();
        let keep = keeping(first_line * list.entry_count() / block.rows.max(1), *precision);
        block.columns[0].pairs = Some(Pairs::new(list, keep));
        Ok(block)
    }

    fn count_row(&mut self, line: usize) {
        let block = &mut self.block;
        if block.line_jumps.last().is_none_or(|&(row, first)| first + block.rows - row != line) {
            block.line_jumps.push((block.rows, line));
        }
        block.rows += 1;
    }

    fn row(&mut self, line: usize, cells: &[&str]) -> Result<()> {
        let Parser { file, dialect, .. } = self.parser;
        let is_empty = |cells: &[&str]| cells.iter().all(|cell| trimmed(cell).is_empty());
        if line < dialect.first_line {
            return Ok(());
        }
        if is_empty(cells) {
            // An empty line is a record only where records have no separator to show for themselves.
            if self.parser.keeps_blanks && cells.len().max(1) >= dialect.width {
                self.add(line, &vec![""; dialect.width]);
            }
            return Ok(());
        }
        if cells.len() < dialect.width || !is_empty(&cells[dialect.width..]) {
            if cells[0].starts_with('#') {
                self.block.skipped.comments += 1;
                return Ok(());
            }
            let found = counted(cells.len(), "cell");
            let shown = cells.join(&char::from(dialect.separator.byte()).to_string());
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
            self.block.skipped.repeated_headers += 1;
            return Ok(());
        }

        self.add(line, cells);
        Ok(())
    }

    fn add(&mut self, line: usize, cells: &[&str]) {
        let Parser { dialect, copied, .. } = self.parser;
        let row = self.block.rows;
        for (column, &text) in cells[..dialect.width].iter().enumerate() {
            self.numbers[column * self.capacity + row] = self.cell(column, text);
        }
        for (kept, &column) in self.block.copied.iter_mut().zip(*copied) {
            kept.push(trimmed(cells[column]).into());
        }
        self.count_row(line);
    }

    /// The cell's number, or NaN after noting its word.
    #[inline]
    fn cell(&mut self, column: usize, text: &str) -> f64 {
        let row = self.block.rows;
        let decimal = self.parser.dialect.decimal;
        let fraction = &mut self.fractions[column * self.capacity + row];
        *fraction = Fraction::NONE;
        let known = self.words[column].as_ref().and_then(|words| words.known(text));
        let code = match known.ok_or_else(|| Cell::parse(text, decimal)) {
            Ok(code) => code,
            Err(Cell::Word(word)) => {
                self.words[column].get_or_insert_default().learn(text, word, row)
            }
            Err(Cell::Missing) => return f64::NAN,
            Err(Cell::Number(value)) => {
                *fraction = note_numeral(text, decimal, row, &mut self.unusual_numerals[column]);
                return value;
            }
        };
        self.words[column].get_or_insert_default().set(row, code);
        f64::NAN
    }

    fn finish(mut self) -> Block {
        let rows = self.block.rows;
        let numerals = self.fractions.chunks(self.capacity).zip(self.unusual_numerals);
        let numerals =
            numerals.map(|(fractions, unusual)| Numerals::new(&fractions[..rows], unusual));
        let columns = self.numbers.chunks(self.capacity).zip(self.words).zip(numerals);
        let columns = columns.map(|((numbers, words), numerals)| {
            let words = words.map_or_default(|words| *words);
            Cells { numerals, ..Cells::new(&numbers[..rows], self.keep, words) }
        });
        self.block.columns = columns.collect();
        self.block
    }
}
