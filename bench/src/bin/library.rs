//! `library clean|tag FILE` prints the seconds of one call of the Rust library, for `everything.py`.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use yodomi_engine::Engine;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [function, file] = &arguments[..] else { bail!("library clean|tag FILE") };
    let text = std::fs::read_to_string(file).context(file.clone())?;
    let engine = Engine::built_in(Default::default());
    // This loads the model.
    engine.tag("Hello.")?;
    let started = Instant::now();
    match &function[..] {
        "clean" => drop(engine.clean(&text, &Default::default())?),
        "tag" => drop(engine.tag(&text)?),
        other => bail!("there is no function {other}"),
    }
    eprintln!("{}", started.elapsed().as_secs_f64());
    Ok(())
}
