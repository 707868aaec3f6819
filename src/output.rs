//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// A file that takes its name only on [`OutputFile::commit`], so that a failure leaves whatever
/// was there before.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("note.txt");
/// rosenblatt::OutputFile::write(&path, |file| file.write_all(b"whole"))?;
/// assert_eq!(std::fs::read(&path).unwrap(), b"whole");
/// # Ok::<(), rosenblatt::Error>(())
/// ```
pub struct OutputFile {
    name: String,
    writer: BufWriter<File>,
    /// The temporary file and its final path. A device or a pipe is written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl OutputFile {
    /// Starts the file at `path`. A link is followed, and an existing file keeps its permissions.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let (file, rename) =
            Self::open(path.as_ref()).map_err(Error::io(format_args!("cannot write {name}")))?;
        Ok(Self { name, writer: BufWriter::new(file), rename })
    }

    fn open(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
        let existing = fs::metadata(path).ok();
        if path.file_name().is_none()
            || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if existing.is_some() {
            // Renaming would also replace a file that is protected against writing.
            let file = File::options().append(true).open(path)?;
            if !file.metadata()?.is_file() || path.starts_with("/dev") {
                return Ok((file, None));
            }
        }
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(Path::new("."));
        let create = |temporary: &Path| File::create_new(temporary);
        let (file, temporary) =
            tempfile::Builder::new().prefix(".rosenblatt-").make_in(folder, create)?.into_parts();
        existing.into_iter().try_for_each(|old| file.set_permissions(old.permissions()))?;
        Ok((file, Some((temporary, path))))
    }

    /// Finishes the file, and gives it its name.
    pub fn commit(mut self) -> Result<()> {
        let finish = || {
            self.writer.flush()?;
            let Some((temporary, path)) = self.rename else { return Ok(()) };
            self.writer.get_ref().sync_all()?;
            temporary.persist(path).map_err(|failure| failure.error)
        };
        finish().map_err(Error::io(format_args!("cannot write {}", self.name)))
    }

    /// Creates, fills and commits the file at `path`.
    pub fn write(
        path: impl AsRef<Path>,
        fill: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> Result<()> {
        let mut file = Self::create(path)?;
        fill(&mut file).map_err(Error::io(format_args!("cannot write {}", file.name)))?;
        file.commit()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// The input or output error behind a `csv` error, so that a closed pipe stays recognisable.
pub(crate) fn csv_cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}
