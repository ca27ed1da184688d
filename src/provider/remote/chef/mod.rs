//! One run of the server's own Chef client, in local mode.

mod archive;
mod progress;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context as _;
use mudeck_engine::{Context, Result};
use mudeck_model::clock::blocking;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::io::AsyncWriteExt;

use super::groom_log::GroomLog;
use super::powershell;
use super::process::text_of;
use super::ssh::Ssh;
use super::tasks::{Ending, Tasks};
use progress::Progress;

// The client's exit statuses. The scripts print one, since Windows' shell would lose it.
const REBOOT_SCHEDULED: i32 = 35;
const REBOOT_NEEDED: i32 = 37;
const NOT_INSTALLED: i32 = 127;
const LICENCE_NOT_ACCEPTED: i32 = 172;

const INSTALL_ON_LINUX: &str = "curl -L https://omnitruck.cinc.sh/install.sh | bash";
const INSTALL_ON_WINDOWS: &str =
    ". { iwr -useb https://omnitruck.cinc.sh/install.ps1 } | iex; install";

/// The files of a Chef repository that one server needs.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Repository {
    /// Where each file or folder is on this machine, by its path in the repository.
    pub sources: BTreeMap<String, PathBuf>,
    /// The Chef environment, if the repository has one of the deploy's name.
    pub environment: Option<String>,
}

pub struct ChefClient<'a> {
    ssh: &'a Ssh,
    log: &'a GroomLog,
    /// It holds the secrets, and so is in memory alone.
    archive: Vec<u8>,
}

impl<'a> ChefClient<'a> {
    pub fn prepare(
        ssh: &'a Ssh,
        repository: &Repository,
        run_list: &[String],
        variables: &Json,
        log: &'a GroomLog,
    ) -> anyhow::Result<Self> {
        let archive = blocking(|| archive::pack(&ssh.host, repository, run_list, variables))?;
        let archive =
            if ssh.host.is_windows { powershell::input(&archive).into_bytes() } else { archive };
        Ok(Self { ssh, log, archive })
    }

    /// Each of a recipe's resources is a row under the step's own.
    pub async fn run(&self, cx: &Context) -> Result<Ending> {
        let command = match self.ssh.host.is_windows {
            true => powershell::command(include_str!("run.ps1")),
            false => include_str!("run.sh").to_owned(),
        };
        cx.report("copying its cookbooks, and starting Chef");
        let mut ssh = self.ssh.unattended(&[], &command)?;
        let (input, output) = (ssh.0.stdin.take(), ssh.0.stdout.take());
        let send = async {
            if let Some(mut input) = input {
                // A server with no client reads none of it, and says why.
                input.write_all(&self.archive).await.ok();
            }
        };
        let mut progress = Progress::new(Tasks::new(cx), self.log);
        let follow = progress.follow(output.context("ssh has no output")?);
        let ((), (), errors) = tokio::join!(send, follow, text_of(ssh.0.stderr.take()));
        ssh.0.wait().await.context("ssh was lost")?;
        errors.lines().for_each(|line| progress.hear(line));
        Ok(self.ending(progress, &self.log.masked(&self.ssh.complaint(&errors))))
    }

    fn ending(&self, mut progress: Progress, complaint: &str) -> Ending {
        let install = if self.ssh.host.is_windows { INSTALL_ON_WINDOWS } else { INSTALL_ON_LINUX };
        match progress.status {
            Some(0 | REBOOT_NEEDED) => {
                progress.tasks.forgive();
                Ending::Done
            }
            Some(REBOOT_SCHEDULED) => {
                progress.tasks.forgive();
                Ending::Rebooting
            }
            Some(NOT_INSTALLED) => Ending::Refused(format!(
                "it has neither cinc-client nor chef-client; install one in its \
                 `userdata_script`, for example with `{install}`"
            )),
            Some(LICENCE_NOT_ACCEPTED) => Ending::Refused(
                "its chef-client needs Chef's licence to be accepted; accept it in its \
                 `userdata_script`, or install Cinc there, which is the free build"
                    .into(),
            ),
            Some(_) => progress.failure(complaint),
            None => Ending::Failed(format!("Chef did not run to its end: {complaint}")),
        }
    }
}
