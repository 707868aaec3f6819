//! From bytes to UTF-8 text: gzip, workbooks and byte-order marks.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use calamine::{DataRef, Reader, Xlsx};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::data::cell::Decimal;
use crate::data::limits;
use crate::error::{Error, Place, Result};

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

pub(super) enum Source<'a> {
    Text(Bytes<'a>),
    /// A sheet, written out as CSV.
    Sheet(Vec<u8>),
}

/// A sheet's numbers are written with the `decimal` mark, to agree with any that are typed as text.
pub(super) fn open<'a>(file: &str, mut bytes: Bytes<'a>, decimal: Decimal) -> Result<Source<'a>> {
    let mut magic = Vec::new();
    bytes.by_ref().take(4).read_to_end(&mut magic).map_err(Error::io(file))?;
    let refuse = |kind: &str| {
        Err(Place::file(file).error(format!("this is {kind}. Save it as CSV or .xlsx")))
    };
    let whole: Bytes<'a> = Box::new(Cursor::new(magic.clone()).chain(bytes));
    let text: Bytes<'a> = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(Inflating::new(whole)),
        [b'P', b'K', 3, 4] => return first_sheet(file, whole, decimal).map(Source::Sheet),
        [0xd0, 0xcf, 0x11, 0xe0] => return refuse("an old or password-protected Excel file"),
        _ => whole,
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(Source::Text(Box::new(decoder.utf8_passthru(true).strip_bom(true).build(text))))
}

/// Decompresses gzip, and stops at a bomb.
struct Inflating<'a> {
    decoder: MultiGzDecoder<Counting<'a>>,
    consumed: Arc<AtomicU64>,
    produced: u64,
}

struct Counting<'a>(Bytes<'a>, Arc<AtomicU64>);

impl Read for Counting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

impl<'a> Inflating<'a> {
    fn new(bytes: Bytes<'a>) -> Self {
        let consumed = Arc::new(AtomicU64::new(0));
        Self {
            decoder: MultiGzDecoder::new(Counting(bytes, consumed.clone())),
            consumed,
            produced: 0,
        }
    }
}

impl Read for Inflating<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged =
            |cause| io::Error::other(format!("the gzip data is damaged or cut short ({cause})"));
        let count = self.decoder.read(buffer).map_err(damaged)?;
        self.produced += count as u64;
        if self.produced > allowed(self.consumed.load(Ordering::Relaxed)) {
            return Err(io::Error::other(too_compressed()));
        }
        Ok(count)
    }
}

fn allowed(compressed: u64) -> u64 {
    limits::EXPANSION_ALLOWANCE + limits::EXPANSION * compressed
}

fn too_compressed() -> String {
    format!(
        "it grows past the limit for compressed input, {} MiB plus {} times its own size. If that \
         is meant, decompress it or save it as CSV first",
        limits::EXPANSION_ALLOWANCE >> 20,
        limits::EXPANSION
    )
}

fn first_sheet(file: &str, bytes: Bytes<'_>, decimal: Decimal) -> Result<Vec<u8>> {
    let mut archive = Vec::new();
    bytes.take(limits::WORKBOOK_BYTES).read_to_end(&mut archive).map_err(Error::io(file))?;
    let limit = allowed(archive.len() as u64).min(limits::WORKBOOK_BYTES);
    let sheet = || -> Result<Option<Vec<u8>>, Box<dyn std::error::Error>> {
        // The sizes that an archive declares need not be true.
        let mut members = zip::ZipArchive::new(Cursor::new(&archive))?;
        let mut room = limit;
        for index in 0..members.len() {
            room -= io::copy(&mut members.by_index(index)?.take(room), &mut io::sink())?;
        }
        if room == 0 { Ok(None) } else { as_csv(Xlsx::new(Cursor::new(&archive))?, limit, decimal) }
    };
    let place = Place::file(file);
    match sheet() {
        Ok(Some(text)) => Ok(text),
        Ok(None) if limit < limits::WORKBOOK_BYTES => Err(place.error(too_compressed())),
        Ok(None) => Err(place.error("the workbook is past the limit of 1 GiB. Save it as CSV")),
        Err(cause) => {
            let cause = crate::text::shown(&cause.to_string(), 200);
            Err(place
                .error(format!("this is a zip archive, but not a whole .xlsx workbook ({cause})")))
        }
    }
}

/// Line numbers match the sheet's rows. `None` if the text would be longer than `limit`.
fn as_csv(
    mut workbook: Xlsx<Cursor<&Vec<u8>>>,
    limit: u64,
    decimal: Decimal,
) -> Result<Option<Vec<u8>>, Box<dyn std::error::Error>> {
    let name = workbook.sheet_names().into_iter().next().ok_or("it has no sheet")?;
    let mut cells = workbook.worksheet_cells_reader(&name)?;
    let mut rows: Vec<(u32, Vec<String>)> = Vec::new();
    let (mut width, mut size) = (0, 0);
    while let Some(cell) = cells.next_cell()? {
        let ((row, column), text) = (cell.get_position(), spelled(cell.get_value(), decimal));
        if text.is_empty() {
            continue;
        }
        if rows.last().is_none_or(|&(last, _)| last != row) {
            rows.push((row, Vec::new()));
        }
        (width, size) = (width.max(column as usize + 1), size + text.len());
        if (size + rows.len() * width * size_of::<String>()) as u64 > 4 * limit
            || size as u64 > limit
        {
            return Ok(None);
        }
        let last = rows.len() - 1;
        let fields = &mut rows[last].1;
        fields.resize(fields.len().max(column as usize + 1), String::new());
        fields[column as usize] = text;
    }
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    let mut next = 0;
    for (row, mut fields) in rows {
        (next..row.min(1 << 20)).try_for_each(|_| writer.write_record([""]))?;
        fields.resize(width, String::new());
        writer.write_record(&fields)?;
        next = row.saturating_add(1);
    }
    Ok(Some(writer.into_inner().map_err(|error| error.into_error())?))
}

fn spelled(value: &DataRef<'_>, decimal: Decimal) -> String {
    let with_mark =
        |number: f64| number.to_string().replace('.', &char::from(decimal.mark()).to_string());
    match value {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => with_mark(*number),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(time) if time.is_duration() || !(0.0..3e6).contains(&time.as_f64()) => {
            with_mark(time.as_f64())
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
