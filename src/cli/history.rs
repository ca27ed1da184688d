use anyhow::Result;
use clap::Args;
use mudeck_app::queries::history::history;
use mudeck_app::report;
use mudeck_model::failure::DONE;
use serde_json::json;

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct History {
    /// A deploy id, or the start of one
    deploy: String,
}

impl History {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let runs = history(&globals.offline_backend()?, &globals.find(&self.deploy).await?).await?;
        if globals.json {
            output::json(&json!({"runs": runs}));
        } else {
            output::result(report::history::lines(&runs));
        }
        Ok(DONE)
    }
}
