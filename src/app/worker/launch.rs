//! Hands an approved plan to a worker.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::AsyncReadExt;
use tokio::task::JoinHandle;

use super::life;
use mudeck_engine::Access;
use mudeck_model::Event;
use crate::queries::Proposal;
use mudeck_store::{DeployFolder, Lock, user_name};

/// The hidden command that a detached worker is started with.
pub const COMMAND: &str = "internal-worker";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Launch {
    Detached,
    /// In this process, so that the run ends with it.
    Foreground,
}

pub struct Started {
    pub folder: DeployFolder,
    /// The last line of the journal before this run.
    pub after: u64,
    pub foreground: Option<JoinHandle<Result<()>>>,
}

pub async fn start(access: &Access, proposal: Proposal, launch: Launch) -> Result<Started> {
    let Proposal { order, revision, based_on, .. } = proposal;
    let folder = access.home.deploy(&order.deploy.id);
    if let Some(refusal) = order.approval.plan.refusals.first() {
        bail!("{}", refusal.message);
    }
    let lock = take_lock(&folder)?;
    let ledger = folder.ledger()?;
    if ledger.seq != based_on {
        bail!("{} has changed since this plan was made; plan again", folder.id);
    }
    if let Some(revision) = &revision {
        folder.save_revision(order.approval.revision, revision)?;
    }
    let run = ledger.run.run + 1;
    folder.save_order(run, &order)?;
    hand_over(access, folder, lock, run, ledger.seq, launch).await
}

pub(super) fn take_lock(folder: &DeployFolder) -> Result<Lock> {
    mudeck_model::clock::blocking(|| folder.take_lock())
}

/// Returns once the run is in the journal.
pub(super) async fn hand_over(
    access: &Access,
    folder: DeployFolder,
    lock: Lock,
    run: u32,
    after: u64,
    launch: Launch,
) -> Result<Started> {
    folder.clear_requests()?;
    let mut entries = folder.entries();
    let mut has_begun = || {
        entries.read().map(|new| {
            new.iter().any(|entry| entry.seq > after && matches!(entry.event, Event::RunStarted(_)))
        })
    };
    let pause = || tokio::time::sleep(Duration::from_millis(3));
    if launch == Launch::Foreground {
        let task = tokio::spawn(life::live(access.clone(), folder.clone(), lock, run, launch));
        while !task.is_finished() && !has_begun()? {
            pause().await;
        }
        return Ok(Started { folder, after, foreground: Some(task) });
    }
    let mut command = tokio::process::Command::new(
        std::env::current_exe().context("cannot find mudeck's own program")?,
    );
    command.arg(COMMAND).arg(&folder.id).arg(run.to_string()).arg("--home").arg(access.home.base());
    command
        .args(access.home.is_sandbox().then_some("--sandbox"))
        .args(access.profile.iter().map(|profile| format!("--profile={profile}")));
    if let Some(config) = &access.ssh_config {
        command.arg("--ssh-config").arg(config);
    }
    // The lock goes with the open file, so nobody can take it between us and the worker.
    let mut worker = command
        .stdin(lock.0)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start a worker")?;
    drop(command);
    loop {
        let has_exited = worker.try_wait()?.is_some();
        if has_begun()? {
            return Ok(Started { folder, after, foreground: None });
        }
        if let Some(mut complaints) = worker.stderr.take_if(|_| has_exited) {
            let mut said = String::new();
            complaints.read_to_string(&mut said).await?;
            bail!("the worker did not start: {}", said.trim().trim_start_matches("error: "));
        }
        pause().await;
    }
}

/// Some systems end all of a user's processes at logout.
pub fn logout_warning() -> Option<String> {
    let drop_ins = std::fs::read_dir("/etc/systemd/logind.conf.d")
        .into_iter()
        .flatten()
        .filter_map(|entry| Some(entry.ok()?.path()));
    let files: std::collections::BTreeSet<_> = drop_ins.collect();
    let settings: Vec<_> = std::iter::once("/etc/systemd/logind.conf".into())
        .chain(files)
        .filter_map(|path| std::fs::read_to_string(path).ok())
        .collect();
    let user = user_name();
    let lingers = std::path::Path::new("/var/lib/systemd/linger").join(&user).exists();
    (kills_at_logout(&settings.join("\n")) && user != "root").then(|| {
        let remedy = if lingers { "" } else { "run `loginctl enable-linger` once, and " };
        format!("this system ends your processes at logout, and the run with them; {remedy}start mudeck under `systemd-run --user --scope`")
    })
}

fn kills_at_logout(logind_settings: &str) -> bool {
    let last = logind_settings
        .lines()
        .filter_map(|line| line.split_once('='))
        .rfind(|(key, _)| key.trim() == "KillUserProcesses");
    last.is_some_and(|(_, value)| matches!(value.trim(), "yes" | "true" | "on" | "1"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_setting_that_is_not_a_comment_decides_whether_logout_kills() {
        assert!(super::kills_at_logout("[Login]\nKillUserProcesses=no\nKillUserProcesses = yes"));
        assert!(!super::kills_at_logout("[Login]\n#KillUserProcesses=yes"));
    }
}
