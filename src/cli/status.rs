use anyhow::Result;
use clap::Args;
use mudeck_app::report::{json, summary};
use mudeck_app::status::Status;
use mudeck_model::failure::DONE;

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct Show {
    /// A deploy id, or the start of one
    deploy: String,
}

impl Show {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let (backend, id) = (globals.offline_backend()?, globals.find(&self.deploy).await?);
        let (status, now) = (Status::read(&backend, &id).await?, backend.now());
        if globals.json {
            output::json(&json::status(&status, now));
        } else {
            output::result(
                [
                    vec![summary::headline(&status, now)],
                    summary::tree(&status, now),
                    summary::details(&status, now, &globals.flags()),
                ]
                .concat(),
            );
        }
        Ok(DONE)
    }
}
