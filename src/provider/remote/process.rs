//! Other programs: finding them, and ending them with all that they started.

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

const MOST_BYTES: u64 = 1 << 20;
/// The status of a program that a signal ended.
const KILLED: i32 = 255;

pub fn find_program(name: &str) -> Result<PathBuf> {
    let remedy = match name {
        "ssh" => {
            "install OpenSSH's client (`apt install openssh-client`, or `dnf install \
             openssh-clients`)"
        }
        "aws" | "session-manager-plugin" => {
            "`ssh_route: ssm` and a shell in a task need the AWS CLI and its Session Manager plugin"
        }
        "kubectl" => "`kubernetes_resources` needs it (`gcloud components install kubectl`)",
        _ => {
            "install Ansible (`apt install ansible-core`, `dnf install ansible-core` or `pipx \
             install ansible-core`)"
        }
    };
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found =
        std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.with_context(|| format!("{name} is not on the PATH; {remedy}"))
}

pub struct Transcript {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

/// Keeps the beginning, and reads the rest so that the writer can finish.
pub(super) async fn text_of(stream: Option<impl AsyncRead + Unpin>) -> String {
    let Some(mut stream) = stream else { return String::new() };
    let mut bytes = Vec::new();
    (&mut stream).take(MOST_BYTES).read_to_end(&mut bytes).await.ok();
    if let Ok(dropped @ 1..) = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await {
        bytes.extend(format!("\n({dropped} more bytes)").bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A program with pipes for a terminal. It and its children end when this is dropped.
pub struct Background(pub Child);

impl Background {
    pub fn start(command: &mut Command) -> Result<Self> {
        let name = command.as_std().get_program().to_string_lossy().into_owned();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        Ok(Self(command.spawn().with_context(|| format!("cannot run {name}"))?))
    }

    /// Gives it its input, and waits for its end.
    pub async fn converse(mut self, input: &str) -> Result<Transcript> {
        let stdin = self.0.stdin.take();
        let feed = async move {
            if let Some(mut stdin) = stdin {
                stdin.write_all(input.as_bytes()).await.ok();
            }
        };
        let ((), output, errors) =
            tokio::join!(feed, text_of(self.0.stdout.take()), text_of(self.0.stderr.take()));
        Ok(Transcript { status: self.0.wait().await?.code().unwrap_or(KILLED), output, errors })
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(group) = self.0.id().and_then(|id| i32::try_from(id).ok()) {
            killpg(Pid::from_raw(group), Signal::SIGTERM).ok();
        }
    }
}
