//! What is done to a server around its groomer: its logins before, and a scrub for an image after.

use anyhow::Result;
use serde_json::json;

use super::powershell;
use super::process::Transcript;
use super::ssh::Ssh;

/// Replaces the admins' keys with those on standard input, once the first boot is over. On
/// some systems only root may ask cloud-init about that.
const FIRST_CONTACT: &str = r#"set -e; umask 077; keys=$(cat)
if command -v cloud-init >/dev/null; then
  sudo -n cloud-init status --wait >/dev/null 2>&1 ||
    cloud-init status --wait >/dev/null 2>&1 || true
fi
mkdir -p "$HOME/.ssh"; cd "$HOME/.ssh"; touch authorized_keys
{ grep -v ' mudeck-admin$' authorized_keys || true
[ -z "$keys" ] || printf '%s\n' "$keys"; } >authorized_keys.new
mv authorized_keys.new authorized_keys"#;

/// What must not be copied into every server that is made from an image.
const SCRUB: &str = "sudo -n sh -c 'rm -rf /etc/ssh/ssh_host_* /root/.ssh/authorized_keys \
                     /var/lib/cloud/instances/*' && rm -rf \"$HOME/.ssh/authorized_keys\" \
                     \"$HOME/.ansible\" && sync";

const WINDOWS_FIRST_CONTACT: &str = include_str!("windows/first-contact.ps1");
const WINDOWS_SCRUB: &str = include_str!("windows/scrub.ps1");

/// Who may log in to a server.
pub struct Logins<'a> {
    pub admin_keys: &'a [String],
    /// The name and the password to give a Windows server's administrator.
    pub administrator: Option<(&'a str, &'a str)>,
}

/// Waits for the end of the server's first boot, and sets its logins.
pub async fn first_contact(ssh: &Ssh, logins: &Logins<'_>) -> Result<Transcript> {
    if !ssh.host.is_windows {
        return ssh.run(FIRST_CONTACT, &logins.admin_keys.join("\n")).await;
    }
    let (name, password) = logins.administrator.unzip();
    let given = json!({"keys": logins.admin_keys, "name": name, "password": password});
    let input = powershell::input(given.to_string().as_bytes());
    ssh.run(&powershell::command(WINDOWS_FIRST_CONTACT), &input).await
}

pub async fn scrub(ssh: &Ssh) -> Result<()> {
    let command = match ssh.host.is_windows {
        true => powershell::command(WINDOWS_SCRUB),
        false => SCRUB.to_owned(),
    };
    let said = ssh.run(&command, "").await?;
    let complaint = ssh.complaint(&said.errors);
    anyhow::ensure!(said.status == 0, "cannot remove its keys for the image: {complaint}");
    Ok(())
}
