use anyhow::{Context, Result};
use clap::Subcommand;
use mudeck_app::report::Line;
use mudeck_app::sandbox::{self, DRONGO, Emulator, MOTO};
use mudeck_model::failure::{DONE, FAILED};
use mudeck_store::Home;
use serde_json::json;

use super::globals::Globals;
use super::output;

#[derive(Subcommand)]
pub enum Sandbox {
    /// Install it if need be, and start it
    Start,
    /// Say whether it is running; exit 1 if not
    Status,
    /// Stop it; everything in it is lost
    Stop,
    /// Print the variables that point other AWS tools at it
    Env,
}

impl Sandbox {
    pub fn run(self, globals: &Globals) -> Result<u8> {
        let home = Home::find(globals.home.as_deref(), true)?;
        match self {
            Self::Start => show(globals, Some(&sandbox::start(&home, &MOTO)?)),
            Self::Status => {
                let emulator = sandbox::running(&home, &MOTO);
                show(globals, emulator.as_ref());
                return Ok(if emulator.is_some() { DONE } else { FAILED });
            }
            Self::Stop => {
                if sandbox::stop(&home, &DRONGO)? | sandbox::stop(&home, &MOTO)? {
                    output::progress_text(
                        "Its resources are gone. Its deploys are still listed: a groom builds one \
                         again, and a cleanup forgets it.\n",
                    );
                }
                show(globals, None);
            }
            Self::Env => {
                let variables = sandbox::running(&home, &MOTO)
                    .context("the sandbox is not running; `mudeck sandbox start` starts it")?
                    .variables();
                if globals.json {
                    output::json(&std::collections::BTreeMap::from(variables));
                } else {
                    output::result(
                        variables
                            .map(|(name, value)| Line::plain(format!("export {name}={value}"))),
                    );
                    output::result([Line::plain("unset AWS_PROFILE AWS_SESSION_TOKEN")]);
                }
            }
        }
        Ok(DONE)
    }
}

fn show(globals: &Globals, emulator: Option<&Emulator>) {
    match emulator {
        _ if globals.json => output::json(&json!({
            "running": emulator.is_some(),
            "endpoint": emulator.map(Emulator::url),
            "pid": emulator.map(|each| each.pid),
        })),
        Some(emulator) => output::result([Line::plain(format!(
            "The sandbox is running at {} (process {}).",
            emulator.url(),
            emulator.pid
        ))]),
        None => output::result([Line::plain("The sandbox is stopped.")]),
    };
}
