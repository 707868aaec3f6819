//! Cuts text into chunks of whole rows, which threads split into cells independently.

use std::io::Read;

use memchr::{memchr, memchr_iter, memchr2, memrchr2};

use super::source::Bytes;
use crate::data::limits;
use crate::error::{Error, Place, Result};
use crate::message::message;
use crate::setting::Setting;

/// What stands between cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Separator {
    /// A tab.
    Tab,
    /// `;`
    Semicolon,
    /// `|`
    Pipe,
    /// `,`
    Comma,
    /// Any run of spaces and tabs.
    Space,
}

impl Separator {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Pipe => b'|',
            Self::Comma => b',',
            Self::Space => b' ',
        }
    }
}

pub(super) struct Chunks<'a> {
    file: String,
    reader: Bytes<'a>,
    /// Read, but not yet handed out.
    pending: Vec<u8>,
    line: usize,
    ended: bool,
}

/// Whole rows.
pub(super) struct Chunk {
    bytes: Vec<u8>,
    pub(super) first_line: usize,
    pub(super) is_last: bool,
}

impl<'a> Chunks<'a> {
    pub(super) fn new(file: &str, reader: Bytes<'a>) -> Self {
        Self { file: file.to_owned(), reader, pending: Vec::new(), line: 1, ended: false }
    }

    fn fill(&mut self, size: usize) -> Result<()> {
        let wanted = size.saturating_sub(self.pending.len());
        if !self.ended && wanted > 0 {
            self.pending.reserve(wanted);
            let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
            self.ended = read.map_err(Error::io(&self.file))? < wanted;
        }
        Ok(())
    }

    fn too_long(&self, advice: &str) -> Error {
        let problem =
            format!("this row is past the limit of {} MiB{advice}", limits::ROW_BYTES >> 20);
        Place::file(&self.file).line(self.line).error(problem)
    }

    /// Drops `count` lines, whatever they hold.
    pub(super) fn skip_lines(&mut self, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        self.fill(limits::ROW_BYTES)?;
        let is_last_of_its_end = |&at: &usize| !self.pending[at..].starts_with(b"\r\n");
        let end = memchr::memchr2_iter(b'\n', b'\r', &self.pending)
            .filter(is_last_of_its_end)
            .nth(count - 1);
        let end = end.ok_or_else(|| {
            Place::file(&self.file).error(message![Setting::Skip.to(count), " leaves no table"])
        })?;
        self.pending.drain(..=end);
        self.line += count;
        Ok(())
    }

    /// The first `lines` lines or so, without consuming them.
    pub(super) fn peek(&mut self, lines: usize) -> Result<Chunk> {
        let mut size = 64 << 10;
        loop {
            self.fill(size)?;
            let ends = memchr::memchr2_iter(b'\n', b'\r', &self.pending);
            let mut ends = ends.filter(|&at| at > 0 && !is_line_end(self.pending[at - 1]));
            let end = match ends.nth(lines) {
                None if self.ended => Some(self.pending.len()),
                None if size > 2 << 20 => memrchr2(b'\n', b'\r', &self.pending),
                end => end,
            };
            let sample = |end: usize| Chunk {
                bytes: self.pending[..end].to_vec(),
                first_line: self.line,
                is_last: false,
            };
            match end {
                Some(end) => return Ok(sample(end)),
                None if self.pending.contains(&0) => return Ok(sample(size)),
                None if size >= limits::ROW_BYTES => return Err(self.too_long("")),
                None => size *= 4,
            }
        }
    }

    /// About `size` bytes, or `None` at the end.
    pub(super) fn next(&mut self, separator: Separator, mut size: usize) -> Result<Option<Chunk>> {
        loop {
            self.fill(size)?;
            if self.pending.is_empty() {
                return Ok(None);
            }
            let scan = scan(&mut self.pending, separator, self.ended);
            let end = match scan {
                Scan { unclosed: Some(at), .. } => {
                    let line = self.line + line_ends(&self.pending[..at]);
                    let problem = "a quote opens here and does not close. Is the file cut short?";
                    return Err(Place::file(&self.file).line(line).error(problem));
                }
                _ if self.ended => self.pending.len(),
                Scan { end: Some(end), .. } => end,
                _ if size >= limits::ROW_BYTES => {
                    return Err(self.too_long(". Is a quote left open?"));
                }
                _ => {
                    size *= 2;
                    continue;
                }
            };
            let rest = self.pending.split_off(end);
            let bytes = std::mem::replace(&mut self.pending, rest);
            let first_line = self.line;
            self.line += line_ends(&bytes);
            return Ok(Some(Chunk { bytes, first_line, is_last: self.ended }));
        }
    }
}

pub(super) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Counts LF, CRLF and CR alike.
pub(super) fn line_ends(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

#[derive(Default)]
struct Scan {
    /// Just past the last line end that is outside quotes.
    end: Option<usize>,
    /// An opening quote with no proper closing one, which would swallow the rows after it.
    unclosed: Option<usize>,
}

/// Follows the quotes of `bytes`. It also moves each opening quote in front of its padding, where
/// the `csv` crate looks for it.
fn scan(bytes: &mut [u8], separator: Separator, ended: bool) -> Scan {
    let is_blank = |byte: u8| byte == b' ' || byte == b'\t';
    let ends_cell = |byte: u8| {
        byte == separator.byte()
            || is_line_end(byte)
            || separator == Separator::Space && is_blank(byte)
    };
    let is_padding = |byte: &&u8| is_blank(**byte) && !ends_cell(**byte);
    // The last byte may be half of a CRLF or of a doubled quote.
    let known = bytes.len() - usize::from(!ended);
    let (mut scan, mut at) = (Scan::default(), 0);
    while at < known {
        let quote = memchr(b'"', &bytes[at..known]).map_or(known, |found| at + found);
        if let Some(found) = memrchr2(b'\n', b'\r', &bytes[at..quote]) {
            let is_crlf = bytes[at + found..].starts_with(b"\r\n");
            scan.end = Some(at + found + 1 + usize::from(is_crlf));
        }
        let start = quote - bytes[at..quote].iter().rev().take_while(is_padding).count();
        at = quote + 1;
        if quote == known || start > 0 && !ends_cell(bytes[start - 1]) {
            continue;
        }
        bytes.swap(start, quote);
        loop {
            let Some(found) = memchr(b'"', &bytes[at.min(known)..known]) else {
                return Scan { unclosed: ended.then_some(start), ..scan };
            };
            at += found + 1;
            if bytes.get(at) != Some(&b'"') {
                break;
            }
            at += 1;
        }
        let after = bytes[at..].iter().find(|byte| !is_padding(byte));
        if after.is_some_and(|&byte| !ends_cell(byte))
            && memchr2(b'\n', b'\r', &bytes[start..at]).is_some()
        {
            return Scan { unclosed: Some(start), ..scan };
        }
    }
    scan
}

impl Chunk {
    pub(super) fn text(&self, file: &str) -> Result<&str> {
        let (at, problem) = match (memchr(0, &self.bytes), std::str::from_utf8(&self.bytes)) {
            (None, Ok(text)) => return Ok(text),
            (Some(at), _) => {
                (at, "this is binary data, not UTF-8 text. Save the table as CSV in UTF-8")
            }
            (_, Err(error)) => {
                (error.valid_up_to(), "this is not UTF-8 text. Save the file as UTF-8")
            }
        };
        Err(Place::file(file).line(self.first_line + line_ends(&self.bytes[..at])).error(problem))
    }

    /// This sample as `separator` would read it, without a last row that it cuts short.
    pub(super) fn read_with(&self, separator: Separator) -> Self {
        let mut bytes = self.bytes.clone();
        if let Scan { unclosed: Some(_), end } = scan(&mut bytes, separator, true) {
            bytes.truncate(end.unwrap_or(bytes.len()));
        }
        Self { bytes, ..*self }
    }
}

/// The general parser. Calls `visit` with the first line and the cells of each row of `text`, which starts on `line`.
pub(super) fn each_row(
    text: &str,
    mut line: usize,
    separator: Separator,
    mut visit: impl FnMut(usize, &[&str]) -> Result<()>,
) -> Result<()> {
    let spaced;
    let bytes = if separator == Separator::Space && text.contains('\t') {
        spaced = text.replace('\t', " ");
        spaced.as_bytes()
    } else {
        text.as_bytes()
    };
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator.byte());
    let (mut reader, mut record) = (builder.from_reader(bytes), csv::StringRecord::new());
    let mut counted = 0;
    // Text in memory has no read errors, and ragged rows are allowed here.
    while let Ok(true) = reader.read_record(&mut record) {
        let from = record.position().map_or(0, |position| position.byte() as usize);
        let start = from + bytes[from..].iter().take_while(|&&byte| is_line_end(byte)).count();
        line += line_ends(&bytes[counted..start]);
        counted = start;
        let cells = record.iter().filter(|cell| separator != Separator::Space || !cell.is_empty());
        visit(line, &cells.take(4 * limits::COLUMNS).collect::<smallvec::SmallVec<[_; 64]>>())?;
    }
    Ok(())
}
