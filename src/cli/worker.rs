//! A worker as a process: starting one, and what only a process has, which is its signals and its
//! diagnostic log.

use std::fs::File;
use std::os::fd::AsFd;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use mudeck_app::Backend;
use mudeck_app::worker::{Job, Launch, Launcher, WorkerHandle, work};
use mudeck_model::DeployId;
use tokio::io::AsyncReadExt;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// The hidden command that a detached worker is started with.
pub const COMMAND: &str = "internal-worker";

pub struct ProcessLauncher;

#[async_trait]
impl Launcher for ProcessLauncher {
    async fn launch(&self, backend: &Backend, job: Job, launch: Launch) -> Result<WorkerHandle> {
        match launch {
            Launch::Foreground => Ok(tokio::spawn(run_here(backend.clone(), job, launch))),
            Launch::Detached => spawn(backend, job),
        }
    }
}

fn spawn(backend: &Backend, job: Job) -> Result<WorkerHandle> {
    let access = &backend.access;
    let program = std::env::current_exe().context("cannot find mudeck's own program")?;
    let mut command = tokio::process::Command::new(program);
    command.arg(COMMAND).arg(job.id.as_str()).arg(job.run.to_string());
    command.arg("--home").arg(access.home.base());
    command.args(access.home.is_sandbox().then_some("--sandbox"));
    let store = access.store.remote().map(|_| backend.access.store.location());
    command.arg("--store").arg(store.as_deref().unwrap_or(super::team::LOCAL));
    command.args(access.profile.iter().map(|profile| format!("--profile={profile}")));
    if let Some(config) = &access.ssh_config {
        command.arg("--ssh-config").arg(config);
    }
    // The lease goes with the open file, so nobody can take it between us and the worker.
    let lease = job.lease.into_file().context("this store cannot hand its lease to a worker")?;
    command.stdin(lease).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut worker = command.spawn().context("cannot start a worker")?;
    Ok(tokio::spawn(async move {
        let mut said = String::new();
        if let Some(mut complaints) = worker.stderr.take() {
            complaints.read_to_string(&mut said).await?;
        }
        if !worker.wait().await?.success() {
            // Warnings come before its error, and it has none if it was killed.
            let error = said.lines().rev().find_map(|line| line.strip_prefix("error: "));
            bail!("{}", error.unwrap_or("the worker was killed"));
        }
        Ok(())
    }))
}

/// The lease arrives as standard input. It is moved from there, since a child such as a
/// `credential_process` would inherit it, and keep it after the worker had died.
fn take_lease_file() -> Result<File> {
    let file = std::io::stdin().as_fd().try_clone_to_owned()?;
    nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
    Ok(file.into())
}

pub async fn detached_main(backend: Backend, id: DeployId, run: u32) -> Result<()> {
    nix::unistd::setsid().ok();
    let lease = backend.access.store.inherit_lease(&id, take_lease_file()?).await?;
    let lease = lease.with_context(|| format!("{id} is locked"))?;
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    run_here(backend, Job { id, run, lease }, Launch::Detached).await
}

async fn run_here(backend: Backend, job: Job, launch: Launch) -> Result<()> {
    let log = backend.access.home.deploy(&job.id).open_to_append("diagnostics.log")?;
    let (diagnostics, _flushed_on_drop) = tracing_appender::non_blocking(log);
    // Only our own lines: the SDK's would hold request bodies.
    let ours = Targets::new().with_target("mudeck", tracing::Level::DEBUG);
    let layer = tracing_subscriber::fmt::layer().with_writer(diagnostics).with_filter(ours);
    tracing_subscriber::registry().with(layer).try_init().ok();

    let interrupt = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
        // A detached worker listens for a hangup too, so that one does not end it.
        let mut signal = signal(kind)?;
        if kind != SignalKind::hangup() || launch == Launch::Foreground {
            let interrupt = interrupt.clone();
            tokio::spawn(async move { signal.recv().await.inspect(|()| interrupt.cancel()) });
        }
    }
    work(backend, job, interrupt).await
}
