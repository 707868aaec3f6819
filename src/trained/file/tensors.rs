//! A tensor in the model file: a list of numbers or, where that would be long, their compressed bytes.

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::v2::{TensorV2, ValuesV2};
use crate::common::{Shape, on_one_line};
use crate::numeric::Matrix;
use crate::trained::parts::Flaw;

/// A tensor with more values than this is packed, in parts of this many.
const PART: usize = 1 << 16;
/// No model that can be trained has a larger tensor, and a small file must not unpack to one.
const MOST_VALUES: usize = 1 << 26;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTensor {
    name: String,
    rows: usize,
    columns: usize,
    #[serde(serialize_with = "on_one_line")]
    values: StoredValues,
}

/// Row by row, in the precision that they were trained in.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum StoredValues {
    F32(Vec<f32>),
    F64(Vec<f64>),
    PackedF32(Vec<String>),
}

impl StoredTensor {
    pub(super) fn new(name: String, matrix: &Matrix) -> Self {
        let Shape { rows, columns } = matrix.shape();
        let values = match matrix.as_slice::<f32>() {
            Some(values) if values.len() > PART => {
                StoredValues::PackedF32(values.par_chunks(PART).map(packed).collect())
            }
            Some(values) => StoredValues::F32(values.to_vec()),
            None => StoredValues::F64(matrix.to_vec()),
        };
        Self { name, rows, columns, values }
    }

    pub(super) fn unpacked(self) -> Result<TensorV2, Flaw> {
        const DAMAGED: Flaw = "its packed weights are damaged";
        let Self { name, rows, columns, values } = self;
        let values = match values {
            StoredValues::F32(values) => ValuesV2::F32(values),
            StoredValues::F64(values) => ValuesV2::F64(values),
            StoredValues::PackedF32(parts) if parts.len() > MOST_VALUES / PART => {
                return Err(DAMAGED);
            }
            StoredValues::PackedF32(parts) => {
                let parts: Option<Vec<Vec<f32>>> =
                    parts.par_iter().map(|part| unpacked(part)).collect();
                ValuesV2::F32(parts.ok_or(DAMAGED)?.concat())
            }
        };
        Ok(TensorV2 { name, rows, columns, values })
    }
}

/// The first bytes of all `values` come first, then the second, and so on, since those are alike.
fn packed(values: &[f32]) -> String {
    let planes = (0..4).flat_map(|byte| values.iter().map(move |value| value.to_le_bytes()[byte]));
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    let bytes = encoder.write_all(&Vec::from_iter(planes)).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(bytes.expect("writing to memory does not fail"))
}

fn unpacked(part: &str) -> Option<Vec<f32>> {
    let mut planes = Vec::new();
    let bytes = BASE64_STANDARD.decode(part).ok()?;
    // One byte too many, so that the checksum at the end is reached.
    ZlibDecoder::new(&bytes[..]).take(4 * PART as u64 + 1).read_to_end(&mut planes).ok()?;
    let count = planes.len() / 4;
    let value =
        |place: usize| f32::from_le_bytes(std::array::from_fn(|byte| planes[byte * count + place]));
    planes.len().is_multiple_of(4).then(|| Vec::from_fn(count, value))
}
