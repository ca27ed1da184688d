//! Other programs: finding them, and ending them with all that they started.

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};

pub fn find_program(name: &str) -> Result<PathBuf> {
    let remedy = match name {
        "ssh" => "install OpenSSH's client (`apt install openssh-client`, or `dnf install openssh-clients`)",
        "aws" | "session-manager-plugin" => "`ssh_route: ssm` needs the AWS CLI and its Session Manager plugin",
        _ => "install Ansible (`apt install ansible-core`, `dnf install ansible-core` or `pipx install ansible-core`)",
    };
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.with_context(|| format!("{name} is not on the PATH; {remedy}"))
}

/// A program with pipes for a terminal. It and its children end when this is dropped.
pub struct Background(pub Child);

impl Background {
    pub fn start(command: &mut Command) -> Result<Self> {
        let name = command.as_std().get_program().to_string_lossy().into_owned();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        Ok(Self(command.spawn().with_context(|| format!("cannot run {name}"))?))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(group) = self.0.id().and_then(|id| i32::try_from(id).ok()) {
            killpg(Pid::from_raw(group), Signal::SIGTERM).ok();
        }
    }
}
