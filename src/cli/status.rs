use anyhow::Result;
use clap::Args;

use super::globals::Globals;
use super::output;
use mudeck_model::failure::DONE;
use mudeck_app::report::{json, summary};
use mudeck_app::status::Follower;

#[derive(Args)]
pub struct Show {
    /// A deploy id, or the start of one
    deploy: String,
}

impl Show {
    pub fn run(self, globals: &Globals) -> Result<u8> {
        let (status, now) =
            (Follower::new(globals.find(&self.deploy)?).status()?, chrono::Utc::now());
        if globals.json {
            output::json(&json::status(&status));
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
