//! A table in memory: blocks of rows, each holding its columns' numbers and words.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use foldhash::HashMap;

use super::cell::{Cell, Decimal, Matching, among_numbers};
use super::limits;
use super::numbers::Numbers;
use super::read::{ReadOptions, Reader, Separator};
use crate::error::{Error, Place, Result};
use crate::matrix::Precision;
use crate::text::{counted, listed, quoted};

/// Rows of numbers and text, with no meaning given to the columns yet.
///
/// ```
/// use rosenblatt::{ReadOptions, Table};
///
/// let text = "Harvest 2020\n\nweight;fruit\n1,5;apple\n0,25;plum\n";
/// let table = Table::from_reader("harvest", text.as_bytes(), ReadOptions::default())?;
/// assert_eq!(table.rows(), 2);
/// assert_eq!(table.columns(), ["weight", "fruit"]);
/// # Ok::<(), rosenblatt::Error>(())
/// ```
pub struct Table {
    pub(crate) heading: Heading,
    pub(crate) blocks: Vec<Block>,
    pub(crate) notices: Vec<String>,
    /// How long it took to read.
    pub(crate) seconds: f64,
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Table({:?}, {} rows of {:?})", self.heading.file, self.rows(), self.columns())
    }
}

impl Table {
    /// Reads delimited text, gzip or the first sheet of an `.xlsx`, inferring how it is written.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(Error::io(&name))?;
        Self::from_reader(&name, file, ReadOptions::default())
    }

    /// Like [`Table::read`], from any bytes. Errors call them `name`.
    pub fn from_reader(name: &str, bytes: impl Read + Send, options: ReadOptions) -> Result<Self> {
        Self::collect(|| Reader::new(name, bytes, options, None))
    }

    /// A table of `rows` of numbers or text, which are read as a file's cells would be.
    ///
    /// ```
    /// let table = rosenblatt::Table::from_rows(["a", "b", "and"], [[0, 1, 0], [1, 1, 1]])?;
    /// assert_eq!(table.rows(), 2);
    /// # Ok::<(), rosenblatt::Error>(())
    /// ```
    pub fn from_rows(
        names: impl IntoIterator<Item: Display>,
        rows: impl IntoIterator<Item: IntoIterator<Item: Display>>,
    ) -> Result<Self> {
        const NAME: &str = "the rows in memory";
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        let failed = |cause: csv::Error| Error::io(NAME)(cause.into());
        writer.write_record(names.into_iter().map(|name| name.to_string())).map_err(failed)?;
        for row in rows {
            writer.write_record(row.into_iter().map(|cell| cell.to_string())).map_err(failed)?;
        }
        let text = writer.into_inner().map_err(|error| Error::io(NAME)(error.into_error()))?;
        let options = ReadOptions {
            header: Some(true),
            separator: Some(Separator::Comma),
            decimal: Some(Decimal::Point),
            precision: Precision::F64,
        };
        Self::collect(|| Reader::new(NAME, text.as_slice(), options, None))
    }

    pub(crate) fn collect<'a>(open: impl FnOnce() -> Result<Reader<'a>>) -> Result<Self> {
        let started = std::time::Instant::now();
        let mut reader = open()?;
        let (heading, mut notices) = (reader.heading.clone(), std::mem::take(&mut reader.notices));
        let (mut blocks, mut tally) = (Vec::new(), Tally::default());
        reader.each_block(&[], Ok, |block| {
            tally.add(&Tally::of(&block));
            if tally.rows > limits::ROWS || tally.rows * heading.names.len() > limits::CELLS {
                let (rows, cells) = (limits::ROWS, limits::CELLS);
                return Err(heading.place().error(format!(
                    "the table is past the limit of {rows} rows or {cells} cells"
                )));
            }
            blocks.extend((block.rows > 0).then_some(block));
            Ok(())
        })?;
        notices.extend(tally.notices(&heading)?);
        Ok(Self { heading, blocks, notices, seconds: started.elapsed().as_secs_f64() })
    }

    /// How many rows of data it has.
    pub fn rows(&self) -> usize {
        self.blocks.iter().map(|block| block.rows).sum()
    }

    /// The columns' names. Without a header they are `column 1`, `column 2` and so on.
    pub fn columns(&self) -> &[String] {
        &self.heading.names
    }

    /// What was guessed or skipped in reading it.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Cuts `items`, of which each row has `width`, into a part for each block.
    pub(crate) fn split_by_block<'a, T>(
        &self,
        mut items: &'a mut [T],
        width: usize,
    ) -> Vec<&'a mut [T]> {
        self.blocks.iter().filter_map(|block| items.split_off_mut(..block.rows * width)).collect()
    }

    /// Each block, and the number of its first row.
    pub(crate) fn numbered_blocks(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.blocks
            .iter()
            .scan(0, |next, block| Some((std::mem::replace(next, *next + block.rows), block)))
    }

    /// Calls `visit` with each cell of the column at `index`, counted from 0.
    pub fn each_cell(&self, index: usize, mut visit: impl FnMut(Cell<'_>)) {
        for block in &self.blocks {
            let Some(cells) = block.columns.get(index) else { return };
            let numbers = block.numbers(index);
            (0..block.rows)
                .for_each(|row| visit(cells.word(row).map_or(numbers[row].into(), Cell::Word)));
        }
    }
}

/// What reading has counted.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) rows: usize,
    comments: usize,
    repeated_headers: usize,
}

impl Tally {
    pub(crate) fn of(block: &Block) -> Self {
        Self {
            rows: block.rows,
            comments: block.comments,
            repeated_headers: block.repeated_headers,
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.rows += other.rows;
        self.comments += other.comments;
        self.repeated_headers += other.repeated_headers;
    }

    /// What was skipped in a whole file, which must have had a row.
    pub(crate) fn notices(&self, heading: &Heading) -> Result<Vec<String>> {
        if self.rows == 0 {
            return Err(heading.place().error("there is a header, but no row of data"));
        }
        let skipped = [(self.comments, "comment line"), (self.repeated_headers, "repeated header")];
        let skipped = skipped.into_iter().filter(|&(count, _)| count > 0);
        Ok(skipped.map(|(count, noun)| format!("Skipped {}", counted(count, noun))).collect())
    }
}

/// A file's name and the names of its columns.
#[derive(Clone, Debug)]
pub(crate) struct Heading {
    pub(crate) file: String,
    /// No two are the same, and none is empty.
    pub(crate) names: Vec<String>,
    pub(crate) has_header: bool,
    pub(crate) decimal: Decimal,
    by_key: HashMap<String, Vec<usize>>,
}

/// Column names match whatever their letter case, spacing or Unicode form.
fn name_key(name: &str) -> String {
    Matching::Loose.key(Cell::Word(name)).into_owned()
}

impl Heading {
    pub(super) fn new(
        file: &str,
        header: Option<&[String]>,
        width: usize,
        decimal: Decimal,
    ) -> Self {
        let mut taken = foldhash::HashSet::default();
        let mut by_key: HashMap<String, Vec<usize>> = HashMap::default();
        let mut names = Vec::new();
        for index in 0..width {
            let given = header.map(|names| &names[index]).filter(|name| !name.is_empty());
            let mut name = given.cloned().unwrap_or_else(|| Self::default_name(index));
            while !taken.insert(name.clone()) {
                name = format!("{name} (column {})", index + 1);
            }
            by_key.entry(name_key(&name)).or_default().push(index);
            names.push(name);
        }
        Self { file: file.to_owned(), names, has_header: header.is_some(), decimal, by_key }
    }

    pub(crate) fn default_name(index: usize) -> String {
        format!("column {}", index + 1)
    }

    pub(crate) fn place(&self) -> Place {
        Place::file(&self.file)
    }

    /// The place of one cell.
    pub(crate) fn at(&self, block: &Block, row: usize, column: usize) -> Place {
        self.place().line(block.line(row)).column(&self.names[column])
    }

    /// The column with this name. Its exact spelling matters only between names that are alike.
    pub(crate) fn named(&self, name: &str) -> Option<usize> {
        match self.by_key.get(&name_key(name))?[..] {
            [only] => Some(only),
            ref alike => alike.iter().copied().find(|&index| self.names[index] == name),
        }
    }

    /// The column that a user means by a name or a position from 1. A name wins.
    pub(crate) fn find(&self, column: &str) -> Result<usize> {
        let position = column.trim().parse::<usize>().ok();
        let by_position =
            position.filter(|at| (1..=self.names.len()).contains(at)).map(|at| at - 1);
        self.named(column).or(by_position).ok_or_else(|| {
            let choices = match self.has_header {
                true => format!("Its columns are {}", listed(&self.names)),
                false => {
                    format!("It has no header, so give a position from 1 to {}", self.names.len())
                }
            };
            Error::Settings(format!("{} has no column {}. {choices}", self.place(), quoted(column)))
        })
    }
}

#[derive(Default)]
pub(crate) struct Block {
    pub(crate) rows: usize,
    pub(crate) columns: Vec<Cells>,
    /// The text of the columns that the reader was asked to copy.
    pub(crate) copied: Vec<Vec<Box<str>>>,
    /// Each row that is not on the line after the row before, and its line.
    pub(super) line_jumps: Vec<(usize, usize)>,
    /// Whether the file ends in this block, without a line end.
    pub(super) lacks_line_end: bool,
    pub(super) comments: usize,
    pub(super) repeated_headers: usize,
}

/// One column of a block.
pub(crate) struct Cells {
    pub(super) numbers: Numbers,
    /// For each row, 0 or one more than its word's place in `spellings`. Empty without words.
    pub(super) codes: Vec<u32>,
    pub(super) spellings: Vec<Spelling>,
    /// How some whole numbers were written: a label such as `+1` or `1.0` keeps its spelling.
    pub(super) numerals: Vec<(f64, Box<str>)>,
}

pub(super) struct Spelling {
    pub(super) text: Box<str>,
    /// The first row that has it.
    pub(super) row: usize,
}

impl Cells {
    fn word(&self, row: usize) -> Option<&str> {
        let code = self.codes.get(row)?.checked_sub(1)?;
        Some(&self.spellings[code as usize].text)
    }

    /// `value` as this column writes it.
    pub(super) fn numeral(&self, value: f64) -> String {
        let noted = self.numerals.iter().find(|&&(noted, _)| noted == value);
        let zeros =
            self.numerals.first().and_then(|(_, text)| text.find(".0").map(|at| &text[at..]));
        match (noted, zeros) {
            (Some((_, text)), _) => text.to_string(),
            (None, Some(zeros))
                if value.fract() == 0.0 && zeros[1..].bytes().all(|b| b == b'0') =>
            {
                format!("{value}{zeros}")
            }
            _ => value.to_string(),
        }
    }
}

/// A column of a block as categories.
pub(crate) struct Levels<'a> {
    /// For each row, its place in `cells`.
    pub(crate) codes: Vec<u32>,
    /// Each distinct cell, and the first row that has it.
    pub(crate) cells: Vec<(Cell<'a>, usize)>,
}

impl Block {
    pub(crate) fn line(&self, row: usize) -> usize {
        let (start, line) =
            self.line_jumps[self.line_jumps.partition_point(|&(at, _)| at <= row) - 1];
        line + row - start
    }

    /// A column's numbers, with NaN for its words and missing cells.
    pub(super) fn numbers(&self, column: usize) -> Vec<f64> {
        let mut numbers = vec![0.0; self.rows];
        self.columns[column].numbers.unpack(0, &mut numbers);
        numbers
    }

    /// Fills `numbers` with a column of numbers from row `start` on. Stray words become NaN.
    pub(super) fn read_numbers(&self, column: usize, start: usize, numbers: &mut [f64]) {
        let cells = &self.columns[column];
        cells.numbers.unpack(start, numbers);
        for (number, row) in numbers.iter_mut().zip(start..cells.codes.len()) {
            if let Some(word) = cells.word(row) {
                *number = among_numbers(word).unwrap_or(f64::NAN);
            }
        }
    }

    /// The first word of a column that is neither a number nor a missing value, and its row.
    pub(super) fn stray_word(&self, column: usize) -> Option<(&str, usize)> {
        let mut spellings = self.columns[column].spellings.iter();
        spellings
            .find(|word| among_numbers(&word.text).is_none())
            .map(|word| (&*word.text, word.row))
    }

    pub(crate) fn levels(&self, column: usize) -> Levels<'_> {
        let source = &self.columns[column];
        let mut cells: Vec<_> =
            (source.spellings.iter()).map(|word| (Cell::Word(&word.text), word.row)).collect();
        let mut seen: HashMap<u64, u32> = HashMap::default();
        let code = |(row, number): (usize, f64)| match source.codes.get(row) {
            Some(&code) if code > 0 => code - 1,
            _ => *seen.entry(number.to_bits()).or_insert_with(|| {
                cells.push((number.into(), row));
                cells.len() as u32 - 1
            }),
        };
        let codes = self.numbers(column).into_iter().enumerate().map(code).collect();
        Levels { codes, cells }
    }
}
