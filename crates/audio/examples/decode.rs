//! Prints a recording's properties, and writes one channel as raw 32-bit floats.
//!
//! ```sh
//! cargo run -p yodomi-audio --example decode -- talk.opus mix > talk.f32
//! ```

use std::io::{BufWriter, Write};

use yodomi_audio::{Recording, Selection};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: decode FILE [CHANNEL]")?;
    let channel = arguments.next().as_deref().unwrap_or("mix").parse()?;

    let mut recording = Recording::open(path)?;
    let seconds = recording.duration()?;
    eprintln!("{} Hz, {} channel(s), {seconds} s", recording.sample_rate(), recording.channels());

    let mut out = BufWriter::new(std::io::stdout().lock());
    let mut stream = recording.stream(&Selection { channel, ..Selection::default() })?;
    while let Some(chunk) = stream.next_chunk()? {
        chunk.iter().try_for_each(|sample| out.write_all(&sample.to_le_bytes()))?;
    }
    Ok(out.flush()?)
}
