//! The model file: versioned JSON, with types of its own.
//!
//! `docs/model-file.md` describes it. Every later release must open every released version.

mod tensors;
mod v1;
mod v2;
mod v3;

use std::io::{Read, Write};

use serde::Deserialize;

use super::parts::{Flaw, Parts};
use crate::common::{Error, Place, Result, shown};

const FORMAT: &str = "rosenblatt-model";
pub(super) const VERSION: u64 = 3;

/// Far beyond the largest model that can be trained.
const MOST_BYTES: u64 = 4 << 30;

/// Read first, so that a newer file is called newer rather than damaged.
#[derive(Deserialize)]
struct Stamp {
    format: Option<String>,
    version: Option<u64>,
}

#[derive(serde::Serialize)]
struct Stamped<T> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    contents: T,
}

pub(super) fn write(parts: &Parts, mut writer: impl Write) -> std::io::Result<()> {
    let stamped = Stamped { format: FORMAT, version: VERSION, contents: v3::FileV3::from(parts) };
    serde_json::to_writer_pretty(&mut writer, &stamped)?;
    writer.write_all(b"\n")
}

/// The checked contents of the file that errors call `name`.
pub(super) fn read(name: &str, mut reader: impl Read) -> Result<Parts> {
    // A large table given by mistake is refused from its first bytes.
    let mut bytes = Vec::new();
    reader.by_ref().take(64).read_to_end(&mut bytes).map_err(Error::io(name))?;
    if bytes.contains(&b'{') {
        reader.take(MOST_BYTES).read_to_end(&mut bytes).map_err(Error::io(name))?;
    }
    parse(bytes.trim_prefix("\u{feff}".as_bytes()))
        .map_err(|problem| Place::file(name).error(problem))
}

fn parse(bytes: &[u8]) -> Result<Parts, String> {
    const FOREIGN: &str = "this is not a rosenblatt model file. Training saves one";
    let inconsistent = |flaw: Flaw| format!("this model file is inconsistent: {flaw}");
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(FOREIGN.into());
    }
    let parts = match json(bytes)? {
        Stamp { format, .. } if format.as_deref() != Some(FORMAT) => return Err(FOREIGN.into()),
        Stamp { version: Some(1), .. } => json::<v1::FileV1>(bytes)?.try_into(),
        Stamp { version: Some(2), .. } => json::<v2::FileV2>(bytes)?.try_into(),
        Stamp { version: Some(3), .. } => json::<v3::FileV3>(bytes)?.try_into(),
        Stamp { version: Some(version), .. } if version > VERSION => {
            return Err(format!(
                "this model file has version {version}, which is newer than this program's \
                 {VERSION}. Upgrade rosenblatt"
            ));
        }
        _ => Err("its version is unknown"),
    };
    parts.and_then(|parts: Parts| parts.check().map(|()| parts)).map_err(inconsistent)
}

fn json<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    serde_json::from_slice(bytes).map_err(|error| {
        let how = if error.is_eof() { "is cut short" } else { "is damaged" };
        format!("this model file {how}: {}", shown(&error.to_string(), 200))
    })
}
