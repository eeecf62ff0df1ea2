//! Standard output, whose reader may leave early, as `head` does.

use std::io::{self, BufWriter, ErrorKind, Write};

/// Standard output, buffered. What is written after its reader has left is dropped, so a command runs to its end and
/// exits with the status that it would have had.
pub(super) fn open() -> impl Write {
    BufWriter::new(IgnoringClosedPipe(io::stdout().lock()))
}

/// Whether `error` says only that the reader of a pipe has left.
pub(super) fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == ErrorKind::BrokenPipe
}

struct IgnoringClosedPipe<W>(W);

impl<W: Write> Write for IgnoringClosedPipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| if is_closed_pipe(&error) { Ok(bytes.len()) } else { Err(error) })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
    }
}
