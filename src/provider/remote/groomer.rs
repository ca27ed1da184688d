//! Grooming one machine: reaching it, and running Ansible or Chef until that passes.

use anyhow::Context as _;
use mudeck_engine::{Context, Fault, Result};
use mudeck_model::clock::{minutes, scaled, seconds};
use mudeck_model::text::{brief, count};
use mudeck_store::LogWriter;
use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::chef::ChefClient;
use super::groom_log::{GroomLog, log_file};
use super::hosts::{Host, Hosts};
use super::playbook::Playbook;
use super::preparing::{self, Logins};
use super::run::Run;
use super::ssh::Ssh;
use super::tasks::Ending;
use super::variables::{generated_passwords, variables};
use crate::Settings;

/// A recipe that restarts the server on every run must not do so for ever.
const MOST_REBOOTS: usize = 5;

enum Groomer<'a> {
    Ansible(Playbook<'a>),
    Chef(ChefClient<'a>),
}

impl Groomer<'_> {
    async fn run(&self, cx: &Context) -> Result<Ending> {
        match self {
            Self::Ansible(playbook) => playbook.run(cx).await,
            Self::Chef(client) => client.run(cx).await,
        }
    }
}

/// A play that is being run.
pub struct Grooming<'a> {
    pub run_list: &'a [String],
    pub admin_keys: &'a [String],
    pub run: Run,
}

impl Grooming<'_> {
    pub async fn groom(
        &self,
        cx: &Context,
        hosts: &Hosts,
        host: &Host,
        is_first: bool,
    ) -> Result<()> {
        let access = &cx.session.access;
        let ssh = Ssh::to(hosts, host, access.ssh_config.as_deref())?;
        self.make_contact(cx, &ssh, if is_first { 20 } else { 6 }).await?;
        hosts.share_pins(access).await?;
        if !self.run_list.is_empty() {
            let variables = variables(cx, &self.run, host).await?;
            let (stored, name) = (cx.session.stored(), log_file(&self.run.resource));
            let log = GroomLog::new(
                LogWriter::open(stored, &cx.session.folder(), &name)?,
                &json!([variables["mu_vaults"], generated_passwords(cx).await?]),
                access.system.clone(),
            );
            let groomer = self.groomer(cx, &ssh, &variables, &log).await?;
            let retries = Settings::load(&access.home)?.groom_retries;
            let attempts = 1 + retries.unwrap_or(if is_first { 15 } else { 10 });
            log.flushing(self.play(cx, (&ssh, &groomer, &log), attempts)).await?;
        }
        if self.run.scrubs {
            cx.confirm_lease().await?;
            cx.report("removing its keys, for the image");
            preparing::scrub(&ssh).await?;
        }
        Ok(())
    }

    async fn groomer<'a>(
        &self,
        cx: &Context,
        ssh: &'a Ssh,
        variables: &Json,
        log: &'a GroomLog,
    ) -> Result<Groomer<'a>> {
        let (run_list, folder) = (self.run_list, cx.session.folder());
        if let Some(repository) = &self.run.chef {
            let client = ChefClient::prepare(ssh, repository, run_list, variables, log)?;
            return Ok(Groomer::Chef(client));
        }
        let fetched = folder.path("roles");
        let role_folders = self.run.role_folders.iter().cloned().chain([fetched.clone()]).collect();
        let playbook = Playbook::write(ssh, run_list, role_folders, variables, log, cx.system())?;
        for role in &self.run.galaxy_roles {
            let _lock = cx.exclusive(&format!("roles-{}", folder.id)).await?;
            if !fetched.join(role).exists() {
                cx.report(format!("fetching {role} from Galaxy"));
                let fetch = tokio::time::timeout(
                    seconds(self.run.timeout),
                    playbook.fetch_role(role, &fetched),
                );
                fetch.await.with_context(|| format!("Galaxy did not send {role} in time"))??;
            }
        }
        Ok(Groomer::Ansible(playbook))
    }

    async fn make_contact(&self, cx: &Context, ssh: &Ssh, timeout: u64) -> Result<()> {
        // Windows takes longer to boot, and then has its SSH server to install.
        let timeout = scaled(minutes(if ssh.host.is_windows { timeout * 2 } else { timeout }));
        let administrator = match &self.run.administrator {
            Some((name, password)) => Some((name, password.read(cx).await?.0)),
            None => None,
        };
        let logins = Logins {
            admin_keys: self.admin_keys,
            administrator: administrator.as_ref().map(|(name, it)| (name.as_str(), it.as_str())),
        };
        let began = Instant::now();
        cx.report(format!(
            "connecting to {}, and waiting for its first boot to end",
            ssh.host.name
        ));
        loop {
            cx.confirm_lease().await?;
            let limit = seconds(self.run.timeout).max(timeout);
            let contact = tokio::time::timeout(limit, preparing::first_contact(ssh, &logins));
            let said = contact.await.context(
                "its first boot did not end in time; read its console with `mudeck logs`",
            )??;
            let complaint = ssh.complaint(&said.errors);
            match said.status {
                0 => return Ok(()),
                _ if said.met_another_host_key() => return Err(Fault::Failed(complaint)),
                _ if said.was_denied_a_relay() => {
                    return Err(Fault::Failed(format!(
                        "{complaint}; `mudeck policy BASKET` prints the permissions needed"
                    )));
                }
                _ if !said.did_not_connect() => {
                    let more = if administrator.is_some() { ", or set its password" } else { "" };
                    return Err(Fault::Failed(format!(
                        "cannot install the admins' keys{more}: {complaint}"
                    )));
                }
                _ if began.elapsed() > timeout => {
                    return Err(Fault::Failed(format!(
                        "no SSH after {}: {complaint}; check `admin_cidrs` and `ssh_user`, then \
                         `mudeck retry`",
                        brief(timeout)
                    )));
                }
                _ => cx.wait(format!("waiting for SSH: {complaint}")).await?,
            }
        }
    }

    async fn play(
        &self,
        cx: &Context,
        (ssh, groomer, log): (&Ssh, &Groomer<'_>, &GroomLog),
        attempts: u32,
    ) -> Result<()> {
        let (limit, pause) = (seconds(self.run.timeout), scaled(seconds(30)));
        let (mut attempt, mut reboots) = (1, 0);
        loop {
            cx.confirm_lease().await?;
            log.note(&format!("Attempt {attempt} of {attempts}"));
            let ending = tokio::time::timeout(limit, groomer.run(cx)).await.ok().transpose()?;
            let failure = match ending {
                Some(Ending::Done) => return Ok(()),
                Some(Ending::Refused(reason)) => return Err(Fault::Failed(reason)),
                Some(Ending::Failed(reason)) => reason,
                Some(Ending::Rebooting) if reboots == MOST_REBOOTS => {
                    return Err(Fault::Failed(format!(
                        "a recipe has restarted it {MOST_REBOOTS} times, and asks again; give that \
                         `reboot` resource a guard"
                    )));
                }
                Some(Ending::Rebooting) => {
                    reboots += 1;
                    cx.wait_to_retry(log.note("a recipe is restarting it"), pause).await?;
                    self.make_contact(cx, ssh, 10).await?;
                    continue;
                }
                None => {
                    log.note(&format!("the play passed its `groomer_timeout` of {}", brief(limit)))
                }
            };
            if attempt == attempts {
                let tries = count(attempts as usize, "attempt");
                return Err(Fault::Failed(format!("{failure} ({tries})")));
            }
            let cause = format!("attempt {attempt} of {attempts} failed: {failure}");
            cx.wait_to_retry(cause, pause).await?;
            attempt += 1;
        }
    }
}
