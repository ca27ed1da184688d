use anyhow::Result;
use clap::Args;
use mudeck_app::queries::survey;
use mudeck_app::report::{health, json, summary};
use mudeck_app::status::Status;
use mudeck_model::HealthState;
use mudeck_model::failure::{CHANGES_FOUND, DONE, FAILED};

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct Show {
    /// A deploy id, or the start of one
    deploy: String,
    /// Also read each resource's health and drift from the cloud
    #[arg(long)]
    live: bool,
    /// Exit 3 if anything is degraded, down or drifted, or else 1 if anything is unknown
    #[arg(long, requires = "live")]
    exit_code: bool,
}

impl Show {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let (backend, id) = (globals.offline_backend()?, globals.find(&self.deploy).await?);
        let mut status = Status::read(&backend, &id).await?;
        if self.live {
            survey::look_at(&globals.backend()?, &mut status).await?;
        }
        let now = backend.now();
        if globals.json {
            output::json(&json::status(&status, now));
        } else {
            output::result(
                [
                    vec![summary::headline(&status, now)],
                    summary::tree(&status, now),
                    if self.live { health::sections(&status) } else { Vec::new() },
                    summary::details(&status, now, &globals.flags()),
                ]
                .concat(),
            );
        }
        Ok(if self.exit_code { verdict(&status) } else { DONE })
    }
}

fn verdict(status: &Status) -> u8 {
    match status.overall() {
        Some(all) if all.health.state > HealthState::Unknown || all.drifted > 0 => CHANGES_FOUND,
        Some(all) if all.health.state == HealthState::Ok && all.uncompared == 0 => DONE,
        _ => FAILED,
    }
}
