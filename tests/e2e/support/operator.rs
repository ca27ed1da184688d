//! Somebody with a working folder, a home folder and a shell, who runs mudeck.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Json, eventually, find_resource, items, text};

pub const MUDECK: &str = env!("CARGO_BIN_EXE_mudeck");

pub struct Operator {
    folder: tempfile::TempDir,
    /// The whole environment: none of the tester's own reaches the binary.
    pub variables: BTreeMap<&'static str, String>,
}

#[derive(Debug)]
pub struct Said {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

impl Said {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}{}", self.errors, self.out);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.out.contains(words) || self.errors.contains(words),
            "no `{words}` in:\n{}{}",
            self.errors,
            self.out
        );
        self
    }

    pub fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap()
    }
}

impl Operator {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().display();
        let fixed = [
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_ENDPOINT_URL", "http://127.0.0.1:9"),
            ("MUDECK_GOOGLE_ENDPOINT", "http://127.0.0.1:9"),
            ("GCE_METADATA_HOST", "127.0.0.1:9"),
            ("AWS_REGION", "us-east-1"),
            ("TERM", "xterm-256color"),
            ("TZ", "UTC"),
            ("PATH", "/usr/bin:/bin"),
        ];
        let own = [("HOME", root.to_string()), ("MUDECK_HOME", format!("{root}/home"))];
        Self {
            variables: fixed
                .map(|(name, value)| (name, value.to_owned()))
                .into_iter()
                .chain(own)
                .collect(),
            folder,
        }
    }

    pub fn set(&mut self, name: &'static str, value: impl ToString) {
        self.variables.insert(name, value.to_string());
    }

    /// Goes on with another home folder, in the working folder.
    pub fn move_to(&mut self, home: &str) {
        self.set("MUDECK_HOME", self.path(home).display());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// A line for the shell, in which `$MUDECK` is the binary and `$PROJECT` the project's root.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", line])
            .current_dir(self.folder.path())
            .env_clear()
            .envs(&self.variables)
            .stdin(Stdio::null());
        command.env("MUDECK", MUDECK).env("PROJECT", super::project(""));
        command
    }

    pub fn run_shell(&self, line: &str) -> Said {
        let output = self.shell(line).output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Said { status: output.status.code().unwrap_or(-1), out, errors }
    }

    pub fn run(&self, arguments: &str) -> Said {
        self.run_shell(&format!("exec \"$MUDECK\" {arguments}"))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Said {
        self.run(arguments).exits(0)
    }

    pub fn status(&self) -> Json {
        self.ok("status TRIAL --json").json()
    }

    pub fn resource(&self, address: &str) -> Json {
        find_resource(&self.status(), address).cloned().unwrap_or_default()
    }

    pub fn output(&self, address: &str, name: &str) -> String {
        text(&self.resource(address)["outputs"][name]).to_owned()
    }

    /// The cloud's id for a part.
    pub fn id(&self, address: &str) -> String {
        let status = self.status();
        let mut parts =
            items(&status["resources"]).iter().flat_map(|resource| items(&resource["parts"]));
        text(
            &parts.find(|part| part["part"] == address).unwrap_or_else(|| panic!("no {address}"))
                ["cloud_id"],
        )
        .to_owned()
    }

    #[track_caller]
    pub fn await_status(&self, words: &str) {
        assert!(
            eventually(|| self.run("status TRIAL --json").out.contains(words)),
            "no `{words}` in {:#}",
            self.status()
        );
    }

    /// The journal's events of one kind.
    pub fn journalled(&self, kind: &str) -> Vec<Json> {
        let journal = std::fs::read_to_string(self.path("home/deploys/TRIAL/journal.jsonl"))
            .unwrap_or_default();
        journal
            .lines()
            .filter_map(|line| serde_json::from_str::<Json>(line).ok()?["event"].get(kind).cloned())
            .collect()
    }

    fn has_worker(&self) -> bool {
        std::fs::File::open(self.path("home/deploys/TRIAL/lock"))
            .is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    /// Returns once the worker has gone.
    pub fn signal_worker(&self, signal: Signal) {
        if let Some(pid) = self
            .journalled("run_started")
            .last()
            .and_then(|run| run["pid"].as_i64())
            .filter(|_| self.has_worker())
        {
            kill(Pid::from_raw(pid.try_into().unwrap()), signal).ok();
            assert!(eventually(|| !self.has_worker()));
        }
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.signal_worker(Signal::SIGKILL);
        // A worker whose store has gone would hold for ever.
        self.signal_workers(Signal::SIGKILL);
    }
}
