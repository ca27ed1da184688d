//! `pause`, `cancel`, `resume` and `retry`.

use anyhow::Result;
use clap::Args;
use mudeck_app::report::Line;
use mudeck_app::status::DeployState;
use mudeck_app::worker;
use mudeck_model::failure::DONE;
use serde_json::json;

use super::globals::Globals;
use super::output;
use super::running::RunMode;

#[derive(Args)]
pub struct Stop {
    /// A deploy id, or the start of one
    deploy: String,
}

#[derive(Args)]
pub struct Resume {
    /// A deploy id, or the start of one
    deploy: String,
    #[command(flatten)]
    run_mode: RunMode,
}

#[derive(Args)]
pub struct Retry {
    #[command(flatten)]
    resume: Resume,
    /// Only this one, as name or type/name
    resource: Option<String>,
}

impl Stop {
    pub async fn pause(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let id = globals.find(&self.deploy).await?;
        Ok(report(globals, &id, worker::pause(&globals.offline_backend()?, &id).await?))
    }

    pub async fn cancel(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let id = globals.find(&self.deploy).await?;
        Ok(report(globals, &id, worker::cancel(&globals.offline_backend()?, &id).await?))
    }
}

fn report(globals: &Globals, id: &str, state: DeployState) -> u8 {
    if globals.json {
        output::json_line(&json!({"deploy_id": id, "state": state}))
    } else {
        output::result([Line::plain(format!("{id} is {}.", state.word()))])
    };
    DONE
}

impl Resume {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let id = globals.find(&self.deploy).await?;
        self.run_mode
            .attend(
                globals,
                worker::resume(&globals.backend()?, &id, self.run_mode.launch()).await?,
            )
            .await
    }
}

impl Retry {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let (id, run_mode) = (globals.find(&self.resume.deploy).await?, &self.resume.run_mode);
        run_mode
            .attend(
                globals,
                worker::retry(&globals.backend()?, &id, self.resource, run_mode.launch()).await?,
            )
            .await
    }
}
