//! The system's OpenSSH, set up for one server.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use tempfile::NamedTempFile;
use tokio::process::Command;

use super::hosts::{Host, Hosts, PINS, Route};
use super::process::{Background, Transcript, find_program};
use super::ssh_config::{self, Mapping};

/// What ssh exits with when the failure is its own, and not the command's.
pub(super) const OWN_FAILURE: i32 = 255;

#[derive(Debug)]
pub struct Ssh {
    pub host: Host,
    pins: String,
    config: NamedTempFile,
    /// The same, for when nobody can answer a prompt. A flag would not reach the hop's own ssh.
    unattended_config: NamedTempFile,
}

/// OpenSSH pastes this path, unquoted, into the shell command that reaches a hop.
fn stored(config: &str) -> Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("mudeck-ssh-").tempfile_in("/tmp")?;
    file.write_all(config.as_bytes())?;
    Ok(file)
}

impl Ssh {
    pub fn to(hosts: &Hosts, host: &Host, operators: Option<&Path>) -> Result<Self> {
        find_program("ssh")?;
        let path = hosts.path_to(host)?;
        for each in &path {
            if hosts.is_emulated {
                Mapping::require(operators, &each.name, &each.name)?;
            }
            if matches!(each.route, Route::Ssm { .. }) {
                find_program("aws")?;
            }
        }
        // Made as open as the home folder, so that a team shares its pins.
        hosts.folder.open_to_append(PINS)?;
        let config = ssh_config::render(hosts, path, operators)?;
        Ok(Self {
            host: host.clone(),
            pins: hosts.folder.path(PINS).display().to_string(),
            unattended_config: stored(&format!("BatchMode yes\nLogLevel ERROR\n{config}"))?,
            config: stored(&config)?,
        })
    }

    pub(super) fn unattended_config(&self) -> &Path {
        self.unattended_config.path()
    }

    /// A shell, or a command, on the operator's own terminal.
    pub(super) fn attended(&self, command: &[String]) -> std::process::Command {
        let mut ssh = std::process::Command::new("ssh");
        ssh.arg("-F").arg(self.config.path()).arg("--").arg(&self.host.name).args(command);
        ssh
    }

    pub(super) fn unattended(&self, flags: &[&str], command: &str) -> Result<Background> {
        let mut ssh = Command::new("ssh");
        Background::start(ssh.arg("-F").arg(self.unattended_config()).arg("-T").args(flags).args([
            "--",
            &self.host.name,
            command,
        ]))
    }

    pub async fn run(&self, command: &str, input: &str) -> Result<Transcript> {
        self.unattended(&[], command)?.converse(input).await
    }

    /// One line about what ssh said.
    pub(super) fn complaint(&self, errors: &str) -> String {
        if let Some(alias) =
            errors.lines().find_map(|line| line.strip_prefix("Host key for ")?.split(' ').next())
        {
            let pins = shlex::try_quote(&self.pins).unwrap_or_default();
            return format!(
                "the host key of {alias} has changed; if you know why, run `ssh-keygen -f {pins} \
                 -R {alias}`"
            );
        }
        errors
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty() && *line != super::powershell::XML_NOTICE)
            .unwrap_or("ssh gave no reason")
            .to_owned()
    }
}

impl Transcript {
    pub(super) fn did_not_connect(&self) -> bool {
        self.status == OWN_FAILURE
    }

    /// The AWS CLI, which relays the connection, prints the error's code.
    pub(super) fn was_denied_a_relay(&self) -> bool {
        self.did_not_connect() && self.errors.contains("(AccessDeniedException)")
    }

    pub(super) fn met_another_host_key(&self) -> bool {
        self.errors.contains("Host key verification failed")
    }
}
