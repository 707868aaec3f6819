//! Reads a file as people save it into blocks of columns, on all cores.

mod arff;
mod arriving;
mod chunk;
mod dialect;
mod gzip;
pub(crate) mod libsvm;
mod options;
mod parse;
mod quotes;
mod records;
mod source;
mod tables;
mod totals;
mod workbook;

use std::io::Read;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::limits;
use super::table::{Block, Heading, Skipped};
use crate::common::{Notice, Result};
use crate::numeric::Precision;
use chunk::{Chunk, Chunks, Cutting};
use dialect::Dialect;
use options::Format;
use parse::Parser;
use totals::Above;

pub use arriving::Arriving;
pub(crate) use options::{Expected, Metadata};
pub use options::{ReadOptions, Separator};

/// How many lines the dialect is worked out from.
const SAMPLE_LINES: usize = 200;

const ARFF_HEADER_LINES: usize = 2 * limits::COLUMNS;
/// Small enough to stay in a core's cache while it is parsed.
const CHUNK_BYTES: usize = 256 << 10;

/// Wide tables get larger chunks, so that a block's columns are worth their bookkeeping.
const CHUNK_BYTES_PER_COLUMN: usize = 1 << 10;

/// Bounds a block of sparse ARFF rows, whose zeros are written out.
const ARFF_BLOCK_CELLS: usize = 1 << 21;

pub(crate) struct Reader<'a> {
    pub(crate) heading: Heading,
    notices: Vec<Notice>,
    chunks: Mutex<Wave<'a>>,
    cutting: Cutting,
    dialect: Dialect,
    precision: Precision,
    metadata: Metadata,
    keeps_every_record: bool,
}

/// Chunks are handed to the threads a wave at a time, so that only a few are alive.
struct Wave<'a> {
    chunks: Chunks<'a>,
    /// How many have been handed out.
    count: usize,
    /// Whether the source has paused or failed, so that this wave must end.
    is_cut_short: bool,
}

/// What a thread made of one chunk.
struct Parsed<T> {
    above: Above,
    skipped: Skipped,
    /// `None` if it had no rows.
    outcome: Option<T>,
    /// The file's last row, if that is headed "Total".
    totals: Option<Chunk>,
}

impl<'a> Reader<'a> {
    /// Reads as far as the first rows.
    pub(crate) fn new(
        file: &str,
        bytes: impl Read + Send + 'a,
        mut options: ReadOptions,
        expected: Option<&Expected>,
    ) -> Result<Self> {
        let mut notices = Vec::new();
        let source = source::open(file, Box::new(bytes), &options, expected, &mut notices)?;
        if let Some(decimal) = source.sheet_decimal {
            (options.separator, options.decimal) = (Some(Separator::Comma), Some(decimal));
        }
        let mut chunks = Chunks::new(file, source.text, source.encoding);
        chunks.skip_lines(options.skip.unwrap_or(0))?;
        let mut dialect = dialect(file, &mut chunks, &options, expected)?;
        notices.append(&mut dialect.notices);
        let most_rows = if dialect.format == Format::Arff {
            ARFF_BLOCK_CELLS / dialect.width
        } else {
            usize::MAX
        };
        let cutting = Cutting {
            separator: dialect.separator,
            width: dialect.width,
            format: dialect.format,
            bytes: CHUNK_BYTES.max(CHUNK_BYTES_PER_COLUMN * dialect.width).min(limits::ROW_BYTES),
            most_rows: expected.map_or(most_rows, |model| model.most_block_rows.min(most_rows)),
        };
        let mut heading =
            Heading::new(file, dialect.header.as_deref(), dialect.width, dialect.decimal);
        for (declared, attribute) in heading.declared.iter_mut().zip(&dialect.attributes) {
            *declared = attribute.declared();
        }
        heading.has_pairs = dialect.format == Format::Libsvm;
        heading.has_queries = heading.has_pairs && dialect.width > 2;
        Ok(Self {
            heading,
            notices,
            chunks: Mutex::new(Wave { chunks, count: 0, is_cut_short: false }),
            cutting,
            dialect,
            precision: options.precision,
            metadata: expected.map_or(Metadata::All, |model| model.metadata),
            keeps_every_record: expected.is_some_and(|model| model.keeps_every_record),
        })
    }

    /// Runs `work` on each block in parallel, and hands the results to `sink` in the file's order.
    /// Blocks keep the text of their `copied` columns. Returns what was guessed and skipped.
    pub(crate) fn each_block<T: Send>(
        self,
        copied: &[usize],
        work: impl Fn(Block) -> Result<T> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<Vec<Notice>> {
        let mut above = Above::default();
        let mut skipped = Skipped::default();
        let mut totals = None;
        while let Some(wave) = self.wave(copied, &work) {
            for parsed in wave {
                let parsed = parsed?;
                above.add(parsed.above);
                skipped.add(parsed.skipped);
                totals = parsed.totals;
                parsed.outcome.map_or(Ok(()), &mut sink)?;
            }
        }
        // One that cannot even be read as a row is surely totals.
        match totals.map(|chunk| self.parse(&chunk, copied)) {
            Some(Ok(last)) if last.rows == 0 => {}
            Some(Ok(last)) if !above.is_totalled_by(&last) => {
                above.rows += last.rows;
                sink(work(last)?)?;
            }
            Some(_) => skipped.totals += 1,
            None => {}
        }
        if above.rows == 0 {
            return Err(self.heading.place().error("there is a header, but no row of data"));
        }
        Ok(self.notices.into_iter().chain(skipped.notices()).collect())
    }

    /// The next few chunks, in order, or `None` at the end.
    fn wave<T: Send>(
        &self,
        copied: &[usize],
        work: &(impl Fn(Block) -> Result<T> + Sync),
    ) -> Option<impl Iterator<Item = Result<Parsed<T>>>> {
        let source = || self.chunks.lock().unwrap_or_else(PoisonError::into_inner);
        source().is_cut_short = false;
        let next = |_| {
            let mut wave = Some(source()).filter(|wave| !wave.is_cut_short)?;
            let chunk = wave.chunks.next(self.cutting).transpose()?;
            wave.is_cut_short = !chunk.as_ref().is_ok_and(|chunk| !chunk.is_before_a_pause);
            wave.count += 1;
            let index = wave.count;
            drop(wave);
            Some((index, chunk.and_then(|chunk| self.process(chunk, copied, work))))
        };
        let size = rayon::current_num_threads() * (16 * CHUNK_BYTES / self.cutting.bytes).max(1);
        let mut results: Vec<_> =
            (0..size).into_par_iter().with_max_len(1).filter_map(next).collect();
        results.sort_by_key(|&(index, _)| index);
        (!results.is_empty()).then(|| results.into_iter().map(|(_, parsed)| parsed))
    }

    fn process<T>(
        &self,
        mut chunk: Chunk,
        copied: &[usize],
        work: impl Fn(Block) -> Result<T>,
    ) -> Result<Parsed<T>> {
        if self.dialect.format == Format::Arff {
            chunk =
                chunk.arff_as_csv(&self.heading.file, &self.dialect.attributes, self.metadata)?;
        }
        let totals = (self.dialect.format != Format::Libsvm)
            .then(|| chunk.split_off_totals(self.dialect.separator))
            .flatten();
        let block = self.parse(&chunk, copied)?;
        let above = Above::of(&block, self.keeps_every_record);
        let skipped = block.skipped;
        Ok(Parsed {
            above,
            skipped,
            totals,
            outcome: (block.rows > 0).then(|| work(block)).transpose()?,
        })
    }

    fn parse(&self, chunk: &Chunk, copied: &[usize]) -> Result<Block> {
        let file = &self.heading.file;
        let dialect = &self.dialect;
        let keeps_blanks = self.keeps_every_record;
        Parser { file, dialect, copied, precision: self.precision, keeps_blanks }.parse(chunk)
    }
}

/// Works out how the file is written. From a source that pauses, a few rows will do if they are
/// what the model expects.
fn dialect(
    file: &str,
    chunks: &mut Chunks<'_>,
    options: &ReadOptions,
    expected: Option<&Expected>,
) -> Result<Dialect> {
    loop {
        let sample = chunks.peek(SAMPLE_LINES)?;
        let start = sample.text(file)?;
        let is_arff = match arff::has_only_comments(start) {
            true => arff::is_arff(chunks.peek(ARFF_HEADER_LINES)?.text(file)?),
            false => arff::is_arff(start),
        };
        let dialect = match is_arff {
            true => arff::read_declarations(file, chunks.peek(ARFF_HEADER_LINES)?.text(file)?)
                .and_then(|found| {
                    chunks.skip_lines(found.lines)?;
                    Ok(Dialect {
                        attributes: found.attributes,
                        ..Dialect::known(Format::Arff, found.names)
                    })
                }),
            false
                if options.separator.is_none()
                    && options.header != Some(true)
                    && libsvm::is_libsvm(start) =>
            {
                Ok(Dialect::known(Format::Libsvm, libsvm::names(start)))
            }
            false => Dialect::sniff(file, &sample, options, expected),
        };
        if !sample.is_before_a_pause || dialect.as_ref().is_ok_and(|dialect| dialect.is_settled) {
            return dialect;
        }
        chunks.resume();
    }
}
