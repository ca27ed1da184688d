//! A local port that leads, through a server, to something that only its network can reach.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::ChildStdin;

use super::powershell;
use super::process::{Background, text_of};
use super::ssh::Ssh;
use super::ssh_config::word;

const READY: &str = "mudeck-tunnel-open";

pub struct Destination {
    /// As the server knows it.
    pub host: String,
    pub port: u16,
    pub scheme: String,
    pub path: String,
    /// The shell command that connects, with `{port}` for the local port.
    pub command: Option<String>,
}

pub struct Tunnel {
    pub url: String,
    /// The shell command that connects through it, if a browser will not do.
    pub command: Option<String>,
    pub via: String,
    process: Background,
    /// ssh ends when this closes, and so with us even if we are killed.
    _lifeline: Option<ChildStdin>,
    ssh: Ssh,
}

impl Tunnel {
    /// Returns once the port listens.
    pub async fn open(ssh: Ssh, to: &Destination, port: Option<u16>) -> Result<Self> {
        let trial = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0)))
            .context("that local port is not free; choose another")?;
        let port = trial.local_addr()?.port();
        drop(trial);
        let forward = format!("127.0.0.1:{port}:{}:{}", word(&to.host)?, to.port);
        let stay_open = match ssh.host.is_windows {
            true => powershell::command(&format!(
                "[Console]::Out.WriteLine('{READY}'); [Console]::In.ReadToEnd()"
            )),
            false => format!("echo {READY}; exec cat"),
        };
        let mut process =
            ssh.unattended(&["-o", "ExitOnForwardFailure=yes", "-L", &forward], &stay_open)?;
        let mut lines =
            BufReader::new(process.0.stdout.as_mut().context("ssh has no output")?).lines();
        loop {
            match lines.next_line().await? {
                Some(line) if line == READY => break,
                Some(_) => {}
                None => bail!(
                    "no tunnel through {}: {}",
                    ssh.host.name,
                    ssh.complaint(&text_of(process.0.stderr.take()).await)
                ),
            }
        }
        let url = format!("{}127.0.0.1:{port}{}", to.scheme, to.path);
        Ok(Self {
            url,
            command: to
                .command
                .as_ref()
                .map(|command| command.replace("{port}", &port.to_string())),
            via: ssh.host.name.clone(),
            _lifeline: process.0.stdin.take(),
            process,
            ssh,
        })
    }

    /// Returns only if the connection is lost.
    pub async fn lost(&mut self) -> anyhow::Error {
        let errors = text_of(self.process.0.stderr.take()).await;
        anyhow::anyhow!(
            "the tunnel through {} closed: {}",
            self.via,
            self.ssh.complaint(errors.lines().last().unwrap_or_default())
        )
    }
}
