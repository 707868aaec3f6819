//! Reads a file as people save it into blocks of columns, on all cores.

mod chunk;
mod dialect;
mod parse;
mod source;

use std::io::{Cursor, Read};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::block::Block;
use super::cell::Decimal;
use super::heading::Heading;
use super::numbers::Keep;
use super::skipped::Skipped;
use crate::error::Result;
use crate::message::Notice;
use crate::precision::Precision;
use chunk::Chunks;
use dialect::Dialect;
use parse::Parser;
use source::Source;

pub use chunk::Separator;
pub(crate) use dialect::Expected;

/// Overrules what would be inferred about how a file is written.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// How many lines stand above the table, such as titles.
    pub skip: Option<usize>,
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// With `F32`, a table of over a million cells keeps only 7 digits of long fractions, which
    /// halves its memory. Smaller tables, and numbers of up to 9 digits, are always exact.
    pub precision: Precision,
}

/// How many lines the dialect is worked out from.
const SAMPLE_LINES: usize = 200;

/// Small enough to stay in a core's cache while it is parsed.
const CHUNK_BYTES: usize = 256 << 10;

/// Wide tables get larger chunks, so that a block's columns are worth their bookkeeping.
const CHUNK_BYTES_PER_COLUMN: usize = 1 << 10;

/// Cells that are read before long fractions may be rounded.
const EXACT_CELLS: usize = 1 << 20;

pub(crate) struct Reader<'a> {
    pub(crate) heading: Heading,
    notices: Vec<Notice>,
    chunks: Chunks<'a>,
    dialect: Dialect,
    precision: Precision,
}

impl<'a> Reader<'a> {
    /// Reads as far as the first rows.
    pub(crate) fn new(
        file: &str,
        bytes: impl Read + Send + 'a,
        mut options: ReadOptions,
        expected: Option<&Expected>,
    ) -> Result<Self> {
        let decimal = options.decimal.unwrap_or_default();
        let text = match source::open(file, Box::new(bytes), decimal)? {
            Source::Text(text) => text,
            Source::Sheet(text) => {
                (options.separator, options.decimal) = (Some(Separator::Comma), Some(decimal));
                Box::new(Cursor::new(text))
            }
        };
        let mut chunks = Chunks::new(file, text);
        chunks.skip_lines(options.skip.unwrap_or(0))?;
        let mut dialect = Dialect::sniff(file, &chunks.peek(SAMPLE_LINES)?, &options, expected)?;
        Ok(Self {
            heading: Heading::new(file, dialect.header.as_deref(), dialect.width, dialect.decimal),
            notices: std::mem::take(&mut dialect.notices),
            chunks,
            dialect,
            precision: options.precision,
        })
    }

    /// Runs `work` on each block in parallel, and hands the results to `sink` in the file's order.
    /// Only a few blocks are alive at a time. Blocks keep the text of their `copied` columns.
    /// Returns what was guessed and skipped.
    pub(crate) fn each_block<T: Send>(
        self,
        copied: &[usize],
        work: impl Fn(Block) -> Result<T> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<Vec<Notice>> {
        let Self { heading, chunks, dialect, precision, mut notices } = self;
        let (mut rows, mut skipped) = (0, Skipped::default());
        let size =
            CHUNK_BYTES.max(CHUNK_BYTES_PER_COLUMN * dialect.width).min(super::limits::ROW_BYTES);
        let source = Mutex::new((chunks, 0));
        let next = |_| {
            let (index, chunk) = {
                let (chunks, count) = &mut *source.lock().unwrap_or_else(PoisonError::into_inner);
                *count += 1;
                (*count, chunks.next(dialect.separator, size).transpose()?)
            };
            let block = chunk.and_then(|chunk| {
                let is_large = chunk.first_line * dialect.width > EXACT_CELLS;
                let keep = if is_large && precision == Precision::F32 {
                    Keep::Single
                } else {
                    Keep::Exact
                };
                Parser { file: &heading.file, dialect: &dialect, copied, keep }.parse(&chunk)
            });
            Some((index, block.and_then(|block| Ok((block.rows, block.skipped, work(block)?)))))
        };
        let wave = rayon::current_num_threads() * (16 * CHUNK_BYTES / size).max(1);
        loop {
            let mut results: Vec<_> =
                (0..wave).into_par_iter().with_max_len(1).filter_map(next).collect();
            results.sort_by_key(|&(index, _)| index);
            let is_last = results.len() < wave;
            for (_, result) in results {
                let (own_rows, own_skipped, outcome) = result?;
                rows += own_rows;
                skipped.add(own_skipped);
                if own_rows > 0 {
                    sink(outcome)?;
                }
            }
            if is_last {
                break;
            }
        }
        if rows == 0 {
            return Err(heading.place().error("there is a header, but no row of data"));
        }
        notices.extend(skipped.notices());
        Ok(notices)
    }
}
