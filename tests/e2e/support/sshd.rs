//! A real `sshd` on loopback, with a home folder of its own.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use super::eventually;

pub struct Sshd {
    pub port: u16,
    folder: tempfile::TempDir,
    process: Option<Child>,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn login_name() -> String {
    nix::unistd::User::from_uid(nix::unistd::getuid()).unwrap().unwrap().name
}

impl Sshd {
    pub fn start() -> Self {
        let mut sshd =
            Self { port: free_port(), folder: tempfile::tempdir().unwrap(), process: None };
        std::fs::create_dir(sshd.path(".ssh")).unwrap();
        sshd.restart_with_a_new_host_key("");
        sshd
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn admit(&self, public_key: &str) {
        std::fs::write(self.path(".ssh/authorized_keys"), public_key).unwrap();
    }

    pub fn restart_with_a_new_host_key(&mut self, more_settings: &str) {
        self.stop();
        let (home, key) = (self.folder.path().display(), self.path("host_key"));
        std::fs::remove_file(&key).ok();
        assert!(
            Command::new("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(&key)
                .status()
                .unwrap()
                .success()
        );
        let settings = format!(
            "ListenAddress 127.0.0.1:{}\nHostKey {home}/host_key\nAuthorizedKeysFile \
             {home}/.ssh/authorized_keys\nPidFile none\nStrictModes no\nUsePAM \
             no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv \
             HOME={home} PATH={home}/bin:/usr/bin:/bin\nSubsystem sftp internal-sftp\n\
             LogLevel DEBUG1\n{more_settings}\n",
            self.port
        );
        std::fs::write(self.path("config"), settings).unwrap();
        // Root's sshd insists on this folder, which the system makes only when it starts its own.
        std::fs::create_dir_all("/run/sshd").ok();
        let mut command = Command::new("/usr/sbin/sshd");
        command
            .arg("-D")
            .arg("-f")
            .arg(self.path("config"))
            .arg("-E")
            .arg(self.path("log"))
            .stdin(Stdio::null());
        self.process = Some(command.spawn().unwrap_or_else(|error| {
            panic!("cannot start sshd, which tests/run installs: {error}")
        }));
        assert!(
            eventually(|| TcpStream::connect(("127.0.0.1", self.port)).is_ok()),
            "{}",
            self.read("log")
        );
    }

    /// An entry for the operator's SSH config.
    pub fn entry(&self, name: &str) -> String {
        format!(
            "Host {name}\n  HostName 127.0.0.1\n  Port {}\n  User {}\n",
            self.port,
            login_name()
        )
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().ok();
            process.wait().ok();
        }
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.stop();
    }
}
