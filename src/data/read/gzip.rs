//! Decompresses gzip, and stops at a bomb.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use flate2::bufread::GzDecoder;

use crate::data::limits;

pub(super) struct Inflating<R> {
    /// That of the member being read. Files that were joined have several.
    decoder: Option<GzDecoder<BufReader<Counting<R>>>>,
    produced: u64,
}

struct Counting<R> {
    source: R,
    consumed: u64,
}

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.consumed += count as u64;
        Ok(count)
    }
}

impl<R: Read> Inflating<R> {
    pub(super) fn new(source: R) -> Self {
        let source = BufReader::with_capacity(32 << 10, Counting { source, consumed: 0 });
        Self { decoder: Some(GzDecoder::new(source)), produced: 0 }
    }
}

impl<R: Read> Read for Inflating<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = self.decoder.as_mut().filter(|_| !buffer.is_empty()) {
            let count = decoder.read(buffer).map_err(damaged)?;
            self.produced += count as u64;
            if self.produced > allowed(decoder.get_ref().get_ref().consumed) {
                return Err(io::Error::other(too_compressed()));
            }
            if count > 0 {
                return Ok(count);
            }
            let has_more = skip_padding(decoder.get_mut())?;
            self.decoder = self
                .decoder
                .take()
                .filter(|_| has_more)
                .map(|done| GzDecoder::new(done.into_inner()));
        }
        Ok(0)
    }
}

fn damaged(cause: io::Error) -> io::Error {
    match cause.kind() {
        ErrorKind::WouldBlock => cause,
        _ => io::Error::other(format!("the gzip data is damaged or cut short ({cause})")),
    }
}

/// Passes the zeros that tapes and some archivers add, and says whether anything follows.
fn skip_padding(source: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = source.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => source.consume(zeros),
        }
    }
}

pub(super) fn allowed(compressed: u64) -> u64 {
    limits::EXPANSION_ALLOWANCE + limits::EXPANSION * compressed
}

pub(super) fn too_compressed() -> String {
    format!(
        "it grows past the limit for compressed input, {} MiB plus {} times its own size. If that \
         is meant, decompress it or save it as CSV first",
        limits::EXPANSION_ALLOWANCE >> 20,
        limits::EXPANSION
    )
}
