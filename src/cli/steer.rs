//! `pause`, `cancel`, `resume` and `retry`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::globals::Globals;
use super::output;
use super::running::Attendance;
use crate::failure::DONE;
use crate::report::Line;
use crate::status::DeployState;
use crate::worker;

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
    attendance: Attendance,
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
        let folder = globals.find(&self.deploy)?;
        Ok(report(globals, &folder.id, worker::pause(&folder).await?))
    }

    pub async fn cancel(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let folder = globals.find(&self.deploy)?;
        Ok(report(globals, &folder.id, worker::cancel(&folder).await?))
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
        let folder = globals.find(&self.deploy)?;
        self.attendance
            .attend(
                globals,
                worker::resume(&globals.access()?, folder, self.attendance.launch()).await?,
            )
            .await
    }
}

impl Retry {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let (folder, attendance) = (globals.find(&self.resume.deploy)?, &self.resume.attendance);
        attendance
            .attend(
                globals,
                worker::retry(&globals.access()?, folder, self.resource, attendance.launch())
                    .await?,
            )
            .await
    }
}
