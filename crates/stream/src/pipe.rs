//! Running a session between a reader and a writer, in real time.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use crate::Session;
use crate::lines::Parser;

const PIECE_BYTES: usize = 4096;
const PIECES_AHEAD: usize = 16;

impl Session {
    /// Reads JSON lines or plain words in UTF-8 until `input` ends, and writes each event as a line
    /// of JSON. A thread of its own reads, so that words are emitted while the input is quiet.
    ///
    /// # Errors
    /// When reading or writing fails. What was read until then is still emitted.
    pub fn pipe(
        &mut self,
        input: impl Read + Send + 'static,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let (sender, pieces) = sync_channel(PIECES_AHEAD);
        std::thread::Builder::new().spawn(move || forward(input, &sender))?;
        let mut parser = Parser::default();
        let result = loop {
            let started = Instant::now();
            match pieces.recv_timeout(self.timeout().unwrap_or(Duration::MAX)) {
                Ok(Ok(piece)) => {
                    self.wait(started.elapsed());
                    parser.read(&piece, self);
                }
                Ok(Err(cause)) => break Err(cause),
                Err(RecvTimeoutError::Timeout) => self.wait(started.elapsed()),
                Err(RecvTimeoutError::Disconnected) => break Ok(()),
            }
            self.write_events(output)?;
        };
        parser.end_line(self);
        self.flush();
        self.write_events(output).and(result)
    }

    fn write_events(&mut self, output: &mut dyn Write) -> io::Result<()> {
        let mut lines = Vec::new();
        for event in self.events() {
            serde_json::to_writer(&mut lines, &event)?;
            lines.push(b'\n');
        }
        output.write_all(&lines)?;
        output.flush()
    }
}

fn forward(mut input: impl Read, sender: &SyncSender<io::Result<Vec<u8>>>) {
    let mut buffer = [0; PIECE_BYTES];
    loop {
        let piece = match input.read(&mut buffer) {
            Ok(0) => return,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            result => result.map(|length| buffer[..length].to_vec()),
        };
        if sender.send(piece).is_err() {
            return;
        }
    }
}
