//! One run of `ansible-playbook`: what it is given, and what it prints.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use mudeck_engine::{Context, Result};
use mudeck_model::System;
use mudeck_model::text::fit;
use nix::sys::memfd::{MFdFlags, memfd_create};
use serde_json::{Value as Json, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::groom_log::GroomLog;
use super::process::{Background, Transcript, find_program, text_of};
use super::ssh::Ssh;
use super::ssh_config;
use super::tasks::{Ending, Tasks};

pub struct Playbook<'a> {
    folder: TempDir,
    /// In memory alone, since it holds the secrets.
    _variables: File,
    role_folders: Vec<PathBuf>,
    log: &'a GroomLog,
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

impl<'a> Playbook<'a> {
    pub fn write(
        ssh: &Ssh,
        roles: &[String],
        role_folders: Vec<PathBuf>,
        variables: &Json,
        log: &'a GroomLog,
        system: &dyn System,
    ) -> anyhow::Result<Self> {
        let (folder, host) =
            (tempfile::Builder::new().prefix("mudeck-play-").tempdir()?, &ssh.host);
        let mut file = File::from(memfd_create("variables", MFdFlags::MFD_CLOEXEC)?);
        file.write_all(as_data(variables).to_string().as_bytes())?;
        let group = host.resource.name().replace(['-', '.'], "_");
        let arguments = format!("-F {}", ssh.unattended_config().display());
        // A login or a port in the operator's ansible.cfg would outrank the SSH config.
        let options = ssh_config::options_for(ssh.unattended_config(), &host.name)?;
        let mut connection = json!({
            "ansible_ssh_common_args": arguments,
            "ansible_user": options.get("user"),
            "ansible_port": options.get("port"),
        });
        if host.is_windows {
            connection["ansible_shell_type"] = json!("powershell");
        }
        let inventory = json!({group: {"hosts": {&host.name: connection}}});
        let source = format!("/proc/{}/fd/{}", system.pid(), file.as_raw_fd());
        // A Windows server is logged in to as an administrator already.
        let becomes_root = !host.is_windows && host.user != "root";
        let play = json!([
            {"hosts": "all", "become": becomes_root, "vars_files": [source], "roles": roles},
        ]);
        std::fs::write(folder.path().join("hosts.json"), inventory.to_string())?;
        std::fs::write(folder.path().join("play.yml"), play.to_string())?;
        Ok(Self { folder, _variables: file, role_folders, log })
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
        output.lines().chain(errors.lines()).for_each(|line| drop(self.log.note(line)));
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
                    line => hear(&mut tasks, &self.log.note(line)),
                }
            }
        };
        let ((), errors) = tokio::join!(read, text_of(ansible.0.stderr.take()));
        let errors: Vec<_> = errors
            .lines()
            .filter(|line| !line.is_empty())
            .map(|line| self.log.note(line))
            .collect();
        let succeeded = ansible.0.wait().await.context("Ansible was lost")?.success();
        let own_error = errors.iter().find(|line| line.contains("ERROR")).or(errors.last());
        Ok(match tasks.failure.take() {
            _ if succeeded => {
                tasks.forgive();
                Ending::Done
            }
            Some(failure) => Ending::Failed(failure),
            None => Ending::Refused(
                own_error.cloned().unwrap_or_else(|| "Ansible failed, and gave no reason".into()),
            ),
        })
    }
}

/// Follows a line of Ansible's output.
fn hear(tasks: &mut Tasks, line: &str) {
    let heading = ["TASK [", "RUNNING HANDLER ["]
        .iter()
        .find_map(|lead| line.strip_prefix(lead)?.strip_suffix(']'));
    if let Some(name) = heading {
        return tasks.begin(name);
    }
    match line.split_once(": [").map_or(line, |(word, _)| word) {
        "PLAY RECAP" => tasks.finish(),
        "fatal" | "failed" => {
            let result = line.split_once("=> ").map_or(line, |(_, result)| result);
            let fields: Json = serde_json::from_str(result).unwrap_or_default();
            let words: Vec<_> = ["msg", "stderr"]
                .iter()
                .filter_map(|key| fields[key].as_str())
                .filter(|text| !text.is_empty())
                .collect();
            tasks.fail(&if words.is_empty() { result.to_owned() } else { words.join(": ") });
        }
        "...ignoring" => tasks.ignore_failure(),
        "ok" | "changed" | "skipping" | "included" => tasks.pass(),
        _ => {}
    }
}

/// Ansible's modules for Windows are not part of ansible-core.
pub async fn require_windows_modules() -> anyhow::Result<()> {
    const COLLECTION: &str = "ansible.windows";
    let mut galaxy = Command::new(find_program("ansible-galaxy")?);
    galaxy.args(["collection", "list"]).env("LC_ALL", "C.UTF-8");
    let listed = Background::start(&mut galaxy)?.converse("").await?.output;
    anyhow::ensure!(
        listed.split_whitespace().any(|word| word == COLLECTION),
        "Ansible needs its modules for Windows; run `ansible-galaxy collection install \
         {COLLECTION}`"
    );
    Ok(())
}
