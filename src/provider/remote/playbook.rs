//! One run of `ansible-playbook`: what it is given, and its log.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context as _;
use mudeck_engine::{Context, Result};
use mudeck_model::System;
use mudeck_model::text::fit;
use nix::sys::memfd::{MFdFlags, memfd_create};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::process::{Background, Transcript, find_program, text_of};
use super::ssh::Ssh;
use super::ssh_config;
use super::tasks::Tasks;

/// Shorter text would be hidden wherever it happens to occur.
const SHORTEST_SECRET: usize = 4;

/// A line of a server's grooming log.
#[derive(Serialize, Deserialize)]
pub struct LogLine {
    /// Milliseconds since the epoch.
    pub at: i64,
    pub message: String,
}

pub struct Playbook {
    folder: TempDir,
    /// In memory alone, since it holds the secrets.
    _variables: File,
    secrets: Vec<String>,
    role_folders: Vec<PathBuf>,
    log: File,
    system: Arc<dyn System>,
}

pub enum Ending {
    Done,
    /// A task failed, or the server went away: worth another try.
    Failed(String),
    /// Ansible could not begin.
    Refused(String),
}

/// The value with every text marked as unsafe, so that Ansible never takes one for a template.
/// This is JSON's form of the mark: from ansible-core 2.19, YAML's `!unsafe "0123"` is a number.
fn as_data(value: &Json) -> Json {
    match value {
        Json::String(text) => json!({"__ansible_unsafe": text}),
        Json::Array(items) => items.iter().map(as_data).collect(),
        Json::Object(map) => map.iter().map(|(key, item)| (key.clone(), as_data(item))).collect(),
        plain => plain.clone(),
    }
}

/// Each secret as it is, as Ansible quotes it, and line by line.
fn spellings(value: &Json) -> Vec<String> {
    match value {
        Json::Array(items) => items.iter().flat_map(spellings).collect(),
        Json::Object(map) => map
            .iter()
            .filter(|(key, _)| *key != "username")
            .flat_map(|(_, item)| spellings(item))
            .collect(),
        Json::Number(number) => vec![number.to_string()],
        Json::String(text) => {
            let escaped = |text: &str| {
                json!(text)
                    .to_string()
                    .strip_prefix('"')
                    .and_then(|rest| rest.strip_suffix('"'))
                    .map(str::to_owned)
            };
            text.lines()
                .flat_map(|line| escaped(line).into_iter().chain([line.to_owned()]))
                .collect()
        }
        _ => Vec::new(),
    }
}

impl Playbook {
    pub fn write(
        ssh: &Ssh,
        roles: &[String],
        role_folders: Vec<PathBuf>,
        (variables, passwords): (&Json, &Json),
        log: File,
        system: Arc<dyn System>,
    ) -> anyhow::Result<Self> {
        let (folder, host) =
            (tempfile::Builder::new().prefix("mudeck-play-").tempdir()?, &ssh.host);
        let mut file = File::from(memfd_create("variables", MFdFlags::MFD_CLOEXEC)?);
        file.write_all(as_data(variables).to_string().as_bytes())?;
        let group = host.resource.name().replace(['-', '.'], "_");
        let arguments = format!("-F {}", ssh.unattended_config().display());
        // A login or a port in the operator's ansible.cfg would outrank the SSH config.
        let options = ssh_config::options_for(ssh.unattended_config(), &host.name)?;
        let connection = json!({
            "ansible_ssh_common_args": arguments,
            "ansible_user": options.get("user"),
            "ansible_port": options.get("port"),
        });
        let inventory = json!({group: {"hosts": {&host.name: connection}}});
        let source = format!("/proc/{}/fd/{}", system.pid(), file.as_raw_fd());
        let play = json!([
            {"hosts": "all", "become": host.user != "root", "vars_files": [source], "roles": roles},
        ]);
        std::fs::write(folder.path().join("hosts.json"), inventory.to_string())?;
        std::fs::write(folder.path().join("play.yml"), play.to_string())?;
        let mut secrets = [spellings(&variables["mu_vaults"]), spellings(passwords)].concat();
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Self { folder, _variables: file, secrets, role_folders, log, system })
    }

    /// Adds a line to the log, and returns it as it may be shown.
    pub fn note(&self, line: &str) -> String {
        let message = self
            .secrets
            .iter()
            .fold(line.to_owned(), |line, secret| line.replace(secret, "(secret)"));
        let entry =
            json!(LogLine { at: self.system.now().timestamp_millis(), message: message.clone() });
        (&self.log).write_all(format!("{entry}\n").as_bytes()).ok();
        message
    }

    fn command(&self, program: &str) -> anyhow::Result<Command> {
        let mut command = Command::new(find_program(program)?);
        command
            .current_dir(self.folder.path())
            .env("ANSIBLE_ROLES_PATH", std::env::join_paths(&self.role_folders)?);
        command
            .env("ANSIBLE_LOCAL_TEMP", self.folder.path())
            .env_remove("MUDECK_SECRETS_KEY")
            .envs([
                ("ANSIBLE_STDOUT_CALLBACK", "default"),
                ("ANSIBLE_CALLBACK_RESULT_FORMAT", "json"),
                ("ANSIBLE_DISPLAY_OK_HOSTS", "true"),
                ("ANSIBLE_DISPLAY_SKIPPED_HOSTS", "true"),
                ("ANSIBLE_NOCOLOR", "true"),
                ("ANSIBLE_NOCOWS", "true"),
                ("ANSIBLE_HOST_KEY_CHECKING", "true"),
                ("ANSIBLE_PIPELINING", "true"),
                ("ANSIBLE_TIMEOUT", "30"),
                ("ANSIBLE_PYTHON_INTERPRETER", "auto_silent"),
                ("ANSIBLE_SSH_ARGS", "-o ControlMaster=auto -o ControlPersist=10s"),
                ("ANSIBLE_SSH_CONTROL_PATH", "%(directory)s/control"),
                ("PYTHONUNBUFFERED", "true"),
                // Ansible refuses to start in any other encoding.
                ("LC_ALL", "C.UTF-8"),
            ]);
        command.env("ANSIBLE_SSH_CONTROL_PATH_DIR", self.folder.path());
        Ok(command)
    }

    pub async fn fetch_role(&self, role: &str, into: &Path) -> anyhow::Result<()> {
        let galaxy = Background::start(
            self.command("ansible-galaxy")?
                .args(["role", "install", "--roles-path"])
                .arg(into)
                .args(["--", role]),
        )?;
        let Transcript { status, output, errors } = galaxy.converse("").await?;
        output.lines().chain(errors.lines()).for_each(|line| drop(self.note(line)));
        let reason = errors.split_whitespace().collect::<Vec<_>>().join(" ");
        anyhow::ensure!(
            status == 0,
            "cannot fetch the role {role} from Galaxy: {}",
            fit(&reason, 300)
        );
        Ok(())
    }

    /// Each task is a row under the step's own.
    pub async fn run(&self, cx: &Context) -> Result<Ending> {
        let mut ansible = Background::start(self.command("ansible-playbook")?.args([
            "--inventory",
            "hosts.json",
            "play.yml",
        ]))?;
        drop(ansible.0.stdin.take());
        let mut lines =
            BufReader::new(ansible.0.stdout.take().context("Ansible has no output")?).split(b'\n');
        let mut tasks = Tasks::new(cx);
        let read = async {
            while let Ok(Some(line)) = lines.next_segment().await {
                match String::from_utf8_lossy(&line).trim_end_matches(['*', ' ']) {
                    "" => {}
                    line => tasks.hear(&self.note(line)),
                }
            }
        };
        let ((), errors) = tokio::join!(read, text_of(ansible.0.stderr.take()));
        let errors: Vec<_> =
            errors.lines().filter(|line| !line.is_empty()).map(|line| self.note(line)).collect();
        let succeeded = ansible.0.wait().await.context("Ansible was lost")?.success();
        let own_error = errors.iter().find(|line| line.contains("ERROR")).or(errors.last());
        Ok(match tasks.failure.take() {
            _ if succeeded => {
                tasks.forgive();
                Ending::Done
            }
            Some((_, failure)) => Ending::Failed(failure),
            None => Ending::Refused(
                own_error.cloned().unwrap_or_else(|| "Ansible failed, and gave no reason".into()),
            ),
        })
    }
}
