//! `ssh`, `ssh-config` and `tunnel`.

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::reach::{Reach, TunnelRequest};
use mudeck_app::report::Line;
use mudeck_model::failure::{DONE, FAILED};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use super::globals::Globals;
use super::output;

async fn reach(globals: &Globals, deploy: &str) -> Result<Reach> {
    Reach::of(&globals.backend()?, &globals.find(deploy).await?).await
}

#[derive(Args)]
pub struct Ssh {
    /// A deploy id, or the start of one
    deploy: String,
    /// A server, a pool, a cluster or one of its services, or the id of a member or a task
    server: String,
    /// A command to run instead of a shell
    #[arg(last = true)]
    command: Vec<String>,
}

impl Ssh {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        globals.require_writable()?;
        let reach = reach(globals, &self.deploy).await?;
        let mut shell = reach.shell(&self.server, &self.command).await?;
        // Ctrl-C is for ssh; we stay to remove its config.
        let _ignored = signal(SignalKind::interrupt())?;
        let status = mudeck_model::clock::blocking(|| shell.open())?;
        // The next connection from here shares them, if this cannot.
        reach.share_pins().await.ok();
        Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(FAILED))
    }
}

#[derive(Args)]
pub struct SshConfig {
    /// A deploy id, or the start of one
    deploy: String,
}

impl SshConfig {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        output::result_text(&reach(globals, &self.deploy).await?.config()?);
        Ok(DONE)
    }
}

#[derive(Args)]
pub struct Tunnel {
    /// A deploy id, or the start of one
    deploy: String,
    /// A database, a cache, a search domain, a load balancer or a server
    resource: String,
    /// The port to reach [default: that of a database, a cache or a search domain, or a Windows
    /// server's remote desktop]
    port: Option<u16>,
    /// The port to listen on [default: any free one]
    #[arg(long, value_name = "PORT")]
    local_port: Option<u16>,
    /// The server to go through [default: the bastion of its VPC]
    #[arg(long, value_name = "SERVER")]
    via: Option<String>,
}

impl Tunnel {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let Self { deploy, resource, port, local_port, via } = self;
        let mut tunnel = reach(globals, &deploy)
            .await?
            .tunnel(&TunnelRequest { resource, local_port, port, via })
            .await?;
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        output::progress([Line::plain(format!(
            "The tunnel through {} is open. Ctrl-C closes it.",
            tunnel.via
        ))]);
        if globals.json {
            let mut opened = json!({"url": tunnel.url, "via": tunnel.via});
            tunnel.command.iter().for_each(|command| opened["command"] = json!(command));
            output::json_line(&opened);
        } else {
            output::result([Line::plain(tunnel.command.as_ref().unwrap_or(&tunnel.url))]);
        }
        tokio::select! {
            biased;
            error = tunnel.lost() => Err(error),
            _ = interrupt.recv() => Ok(DONE),
            _ = terminate.recv() => Ok(DONE),
        }
    }
}
