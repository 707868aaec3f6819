//! Input that comes a little at a time, as on a pipe.

use std::io::{self, Cursor, ErrorKind, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

/// The source has paused if it sends nothing for this long.
const LULL: Duration = Duration::from_millis(2);

/// A steady trickle counts as pausing this often.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// Wraps a pipe or a socket, so that [`Model::predict_csv`](crate::Model::predict_csv) answers its
/// rows as they arrive, instead of waiting for enough to keep every core busy.
///
/// When the source pauses, one read fails with [`ErrorKind::WouldBlock`], and the next one waits.
pub struct Arriving {
    pieces: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
    /// When the first bytes since the last pause came.
    busy_since: Option<Instant>,
}

impl Arriving {
    /// Reads `source` on a thread of its own, which ends at its next read after this is dropped.
    pub fn new(mut source: impl Read + Send + 'static) -> Self {
        let (sender, pieces) = sync_channel(64);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            loop {
                let piece = match source.read(&mut buffer) {
                    Ok(0) => return,
                    Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                    read => read.map(|count| buffer[..count].to_vec()),
                };
                let has_failed = piece.is_err();
                if sender.send(piece).is_err() || has_failed {
                    return;
                }
            }
        });
        Self { pieces, current: Cursor::default(), busy_since: None }
    }
}

impl Read for Arriving {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            let piece = match self.busy_since {
                None => self.pieces.recv().map_err(RecvTimeoutError::from),
                Some(since) if since.elapsed() > LONGEST_WAIT => Err(RecvTimeoutError::Timeout),
                Some(_) => self.pieces.recv_timeout(LULL),
            };
            match piece {
                Ok(bytes) => self.current = Cursor::new(bytes?),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(RecvTimeoutError::Timeout) => {
                    self.busy_since = None;
                    return Err(ErrorKind::WouldBlock.into());
                }
            }
            self.busy_since.get_or_insert_with(Instant::now);
        }
        self.current.read(buffer)
    }
}

/// Appends up to `most` bytes to `bytes`, and waits through any pauses.
pub(super) fn read_through(source: impl Read, most: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut source = source.take(most);
    loop {
        match source.read_to_end(bytes) {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
            outcome => return outcome.map(drop),
        }
    }
}
