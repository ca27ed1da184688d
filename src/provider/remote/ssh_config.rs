//! The SSH config of a deploy, and what the operator's own says about its names.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::hosts::{Host, Hosts, Route};
use super::process::find_program;

/// What a config comes to for one name. OpenSSH itself reads it, and connects to nothing.
pub(super) fn options_for(config: &Path, name: &str) -> Result<BTreeMap<String, String>> {
    let mut command = std::process::Command::new(find_program("ssh")?);
    command
        .args(["-G", "-T", "-o", "CanonicalizeHostname=no", "-F"])
        .arg(config)
        .args(["--", word(name)?]);
    let said = command.stdin(std::process::Stdio::null()).output().context("cannot run ssh")?;
    ensure!(
        said.status.success(),
        "ssh cannot use {}: {}",
        config.display(),
        String::from_utf8_lossy(&said.stderr).trim()
    );
    let options = String::from_utf8_lossy(&said.stdout);
    let pairs = options.lines().filter_map(|line| line.split_once(' '));
    Ok(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}

/// Where the operator's config sends a name.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub host: String,
    pub port: u16,
}

impl Mapping {
    /// None unless the config gives the name a `HostName`.
    pub fn of(config: Option<&Path>, name: &str) -> Result<Option<Self>> {
        let Some(config) = config else { return Ok(None) };
        let mut options = options_for(config, name)?;
        let host = options.remove("hostname").filter(|host| !host.eq_ignore_ascii_case(name));
        let port = options.get("port").and_then(|port| port.parse().ok());
        Ok(host.zip(port).map(|(host, port)| Self { host, port }))
    }

    /// For a host of an emulator's, which is left alone unless it is mapped. `shown` is what the
    /// error calls it.
    pub fn require(config: Option<&Path>, name: &str, shown: &str) -> Result<Self> {
        let refusal = || anyhow::anyhow!("{shown} is not connected to: {}", Self::lacking(name));
        Self::of(config, name)?.ok_or_else(refusal)
    }

    /// Why an emulator's host is left alone.
    pub fn lacking(name: &str) -> String {
        format!(
            "an emulator invented its address; to reach it, give `Host {name}` a HostName in \
             --ssh-config FILE"
        )
    }
}

/// What can stand bare in a config, and in the shell commands that OpenSSH builds from one.
pub(super) fn word(text: &str) -> Result<&str> {
    let is_plain =
        text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter));
    ensure!(
        is_plain && !text.is_empty() && !text.starts_with('-'),
        "`{text}` cannot be a name in an SSH config"
    );
    Ok(text)
}

/// OpenSSH has no way to escape what is refused here.
fn quoted(path: &Path) -> Result<String> {
    let text = path.to_string_lossy();
    let is_safe = !text
        .contains(|letter: char| letter.is_control() || letter == '"' || letter == '\\')
        && !text.contains("${");
    ensure!(
        is_safe,
        "OpenSSH cannot be given the path {text:?}; move it to one with no quote, backslash or \
         `${{`"
    );
    Ok(format!("\"{text}\""))
}

fn route(host: &Host, is_emulated: bool, is_mapped: bool) -> Result<String> {
    Ok(match &host.route {
        Route::Missing(_) => "# There is no way in.\n  ProxyCommand false".to_owned(),
        _ if is_emulated && !is_mapped => {
            "# An emulator invented its address.\n  ProxyCommand false".to_owned()
        }
        Route::Through(_, hop) if is_emulated => format!("ProxyJump {}", word(hop)?),
        Route::Direct(_) if is_emulated => "# Its address is in the file above.".to_owned(),
        Route::Direct(address) => format!("HostName {address}"),
        Route::Through(address, hop) => format!("HostName {address}\n  ProxyJump {}", word(hop)?),
        Route::Ssm { region, profile } => {
            ensure!(
                !profile.iter().any(|name| name.contains(char::is_control)),
                "the profile's name has a control character"
            );
            let profile = profile
                .as_ref()
                .map(|name| {
                    shlex::try_quote(&format!("--profile={name}")).map(|flag| format!(" {flag}"))
                })
                .transpose()?;
            format!(
                "ProxyCommand aws ssm start-session --target {} --region {}{} --document-name \
                 AWS-StartSSHSession --parameters portNumber=%p",
                word(&host.id)?,
                word(region)?,
                profile.unwrap_or_default().replace('%', "%%")
            )
        }
    })
}

/// What `operators` says comes first, and so wins.
pub fn render<'a>(
    hosts: &Hosts,
    listed: impl IntoIterator<Item = &'a Host>,
    operators: Option<&Path>,
) -> Result<String> {
    let mut config = format!("# The servers of {}, written by mudeck.\n", word(&hosts.folder.id)?);
    if let Some(path) = operators {
        writeln!(config, "Include {}", quoted(path)?)?;
    }
    let with_tokens_escaped = |path: &Path| anyhow::Ok(quoted(path)?.replace('%', "%%"));
    for host in listed {
        let is_mapped = hosts.is_emulated && Mapping::of(operators, &host.name)?.is_some();
        writeln!(
            config,
            "\nHost {}\n  {}",
            word(&host.name)?,
            route(host, hosts.is_emulated, is_mapped)?
        )?;
        writeln!(
            config,
            "  User {}\n  IdentityFile {}\n  IdentitiesOnly yes",
            word(&host.user)?,
            with_tokens_escaped(&host.key)?
        )?;
        let (alias, pins) = (
            word(&host.id.replace('/', "-"))?.to_owned(),
            with_tokens_escaped(&hosts.folder.path(super::hosts::PINS))?,
        );
        writeln!(
            config,
            "  HostKeyAlias {alias}\n  UserKnownHostsFile {pins}\n  StrictHostKeyChecking \
             accept-new"
        )?;
        writeln!(
            config,
            "  HashKnownHosts no\n  CheckHostIP no\n  ServerAliveInterval 30\n  ConnectTimeout 30"
        )?;
    }
    Ok(config)
}
