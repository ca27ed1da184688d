//! The step that grooms a server. It runs again when one of its inputs changes, or on request.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context as _;
use async_trait::async_trait;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::deploy_data::deploy_data;
use super::hosts::Hosts;
use super::playbook::{Ending, Playbook};
use super::ssh::Ssh;
use crate::clock::{minutes, scaled, seconds};
use crate::engine::{Context, Fault, Kind, Ownership, Result, Seen, Target, Traits};
use crate::store::Settings;
use crate::text::{brief, count};

pub const GRANT_HINT: &str = "`mudeck secret set` stores one";

/// Replaces the admins' keys with those on standard input, once the first boot is over.
const FIRST_CONTACT: &str = r#"set -e; umask 077; keys=$(cat)
if command -v cloud-init >/dev/null; then cloud-init status --wait >/dev/null 2>&1 || true; fi
mkdir -p "$HOME/.ssh"; cd "$HOME/.ssh"; touch authorized_keys
{ grep -v ' mudeck-admin$' authorized_keys || true; [ -z "$keys" ] || printf '%s\n' "$keys"; } >authorized_keys.new
mv authorized_keys.new authorized_keys"#;

/// What must not be copied into every server that is made from an image.
const SCRUB: &str = "sudo -n sh -c 'rm -rf /etc/ssh/ssh_host_* /root/.ssh/authorized_keys /var/lib/cloud/instances/*' \
    && rm -rf \"$HOME/.ssh/authorized_keys\" \"$HOME/.ansible\" && sync";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Play {
    pub server: Json,
    pub run_list: Vec<String>,
    /// A digest of each role's files.
    pub roles: BTreeMap<String, String>,
    /// A digest too.
    pub variables: String,
    /// The version of each secret.
    pub secrets: Vec<Json>,
    /// The ids of the resources that the server depends on.
    pub uses: Vec<Json>,
    pub admin_keys: Vec<String>,
    /// Why the server cannot be connected to.
    pub skipped: String,
    /// The operator asked for it to be run again.
    pub is_due: bool,
    pub run: Run,
}

/// What a run needs, and what never causes one.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub resource: String,
    pub variables: Json,
    /// Added to the deploy data.
    pub more_data: Json,
    pub role_folders: Vec<PathBuf>,
    pub galaxy_roles: Vec<String>,
    pub grants: Vec<Grant>,
    pub timeout: u64,
    pub is_near: bool,
    pub scrubs: bool,
}

/// A secret that a server's roles may read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grant {
    /// Where a role finds it: `mu_vaults[vault][item]`.
    pub vault: String,
    pub item: String,
    /// Its name among the deploy's own secrets. Without it, it is in the named vault.
    pub own_item: Option<String>,
}

pub struct PlayKind;

/// The inputs of the run that this worker has finished.
type Finished = Mutex<Option<Json>>;

pub fn log_file(resource: &str) -> String {
    format!("grooming/{}.jsonl", resource.trim_start_matches("server/"))
}

impl PlayKind {
    pub const TRAITS: &Traits = &Traits {
        secret: &["run"],
        rerun: Some("is_due"),
        patience: minutes(24 * 60),
        ..Traits::new("local.play", "grooming", Ownership::Entry)
    };
}

#[async_trait]
impl Kind for PlayKind {
    fn traits(&self) -> &'static Traits {
        Self::TRAITS
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Seen>> {
        let Some(id) = target.id.as_ref().filter(|_| !target.is_leaving) else {
            return Ok(Vec::new());
        };
        let finished = cx.session.shared::<Finished>(&target.token).lock().clone();
        let is_due =
            finished.is_none() && cx.approved.iter().any(|change| change.field == "is_due");
        let mut spec = finished.unwrap_or_else(|| target.last_want.clone());
        (spec["run"], spec["is_due"]) = (target.spec["run"].clone(), is_due.into());
        let note = spec["skipped"]
            .as_str()
            .filter(|reason| !reason.is_empty())
            .map(|reason| format!("skipped: {reason}"));
        Ok(vec![Seen::new(id, spec).output("note", note.as_deref())])
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let play = Play::deserialize(&target.spec)?;
        if play.skipped.is_empty() {
            let is_first = target.id.is_none() || target.last_want["server"] != play.server;
            cx.unless_stopped(play.groom(cx, is_first)).await??;
        }
        *cx.session.shared::<Finished>(&target.token).lock() = Some(target.spec.clone());
        Ok("Ansible".to_owned())
    }

    async fn delete(&self, _: &Context, _: &Target, _: &Seen) -> Result<()> {
        Ok(())
    }
}

impl Play {
    async fn groom(&self, cx: &Context, is_first: bool) -> Result<()> {
        let (access, folder, settings) =
            (&cx.session.access, cx.session.folder(), Settings::load()?);
        let hosts = Hosts::of(
            folder.clone(),
            &cx.journal()?.ledger(),
            settings.ssh_route,
            access.profile.as_deref(),
            |_| self.run.is_near,
        );
        let ssh = Ssh::to(&hosts, hosts.find(&self.run.resource)?, access.ssh_config.as_deref())?;
        self.make_contact(cx, &ssh, if is_first { 20 } else { 6 }).await?;

        let fetched = folder.path("roles");
        let role_folders = self.run.role_folders.iter().cloned().chain([fetched.clone()]).collect();
        let log = folder.open_to_append(&log_file(&self.run.resource))?;
        let playbook = Playbook::write(
            &ssh,
            &self.run_list,
            role_folders,
            &self.variables(cx, &ssh).await?,
            log,
        )?;
        for role in &self.run.galaxy_roles {
            let _turn = cx.exclusive(&format!("roles-{}", folder.id)).await?;
            if !fetched.join(role).exists() {
                cx.report(format!("fetching {role} from Galaxy"));
                let fetch = tokio::time::timeout(
                    seconds(self.run.timeout),
                    playbook.fetch_role(role, &fetched),
                );
                fetch.await.with_context(|| format!("Galaxy did not send {role} in time"))??;
            }
        }
        self.play(
            cx,
            &playbook,
            1 + settings.groom_retries.unwrap_or(if is_first { 15 } else { 10 }),
        )
        .await?;
        if self.run.scrubs {
            cx.report("removing its keys, for the image");
            let said = ssh.run(SCRUB, "").await?;
            if said.status != 0 {
                return Err(Fault::Failed(format!(
                    "cannot remove its keys for the image: {}",
                    ssh.complaint(&said.errors)
                )));
            }
        }
        Ok(())
    }

    async fn make_contact(&self, cx: &Context, ssh: &Ssh, patience: u64) -> Result<()> {
        let (began, patience) = (Instant::now(), scaled(minutes(patience)));
        cx.report(format!(
            "connecting to {}, and waiting for its first boot to end",
            ssh.host.name
        ));
        loop {
            let contact = tokio::time::timeout(seconds(self.run.timeout).max(patience), async {
                ssh.run(FIRST_CONTACT, &self.admin_keys.join("\n")).await
            });
            let said = contact.await.context(
                "its first boot did not end in time; read its console with `mudeck logs`",
            )??;
            let complaint = ssh.complaint(&said.errors);
            match said.status {
                0 => return Ok(()),
                _ if said.met_another_host_key() => return Err(Fault::Failed(complaint)),
                _ if !said.did_not_connect() => {
                    return Err(Fault::Failed(format!(
                        "cannot install the admins' keys: {complaint}"
                    )));
                }
                _ if began.elapsed() > patience => {
                    return Err(Fault::Failed(format!(
                        "no SSH after {}: {complaint}; check `admin_cidrs` and `ssh_user`, then `mudeck retry`",
                        brief(patience)
                    )));
                }
                _ => cx.wait(format!("waiting for SSH: {complaint}")).await?,
            }
        }
    }

    async fn play(&self, cx: &Context, playbook: &Playbook, attempts: u32) -> Result<()> {
        let limit = seconds(self.run.timeout);
        for attempt in 1.. {
            playbook.note(&format!("Attempt {attempt} of {attempts}"));
            let failure =
                match tokio::time::timeout(limit, playbook.run(cx)).await.ok().transpose()? {
                    Some(Ending::Done) => break,
                    Some(Ending::Refused(reason)) => return Err(Fault::Failed(reason)),
                    Some(Ending::Failed(reason)) => reason,
                    None => playbook.note(&format!(
                        "the play passed its `groomer_timeout` of {}",
                        brief(limit)
                    )),
                };
            if attempt == attempts {
                return Err(Fault::Failed(format!(
                    "{failure} ({})",
                    count(attempts as usize, "attempt")
                )));
            }
            let pause = scaled(seconds(30));
            cx.report_until(
                format!("attempt {attempt} of {attempts} failed: {failure}"),
                Some(pause),
            );
            cx.sleep(pause).await?;
        }
        Ok(())
    }

    async fn variables(&self, cx: &Context, ssh: &Ssh) -> Result<Json> {
        let (session, name) = (&cx.session, self.run.resource.trim_start_matches("server/"));
        let mut data = deploy_data(&cx.journal()?.ledger());
        let own = data["servers"][name][&ssh.host.name].clone();
        data["ssh_public_key"] = super::keys::public_key(cx, false).await?.into();
        data["admins"] = self.run.more_data["admins"].clone();
        for (other, members) in self.run.more_data["servers"].as_object().into_iter().flatten() {
            members
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(member, each)| data["servers"][other][member] = each.clone());
        }
        let mut vaults = json!({});
        for Grant { vault, item, own_item } in &self.run.grants {
            let secret = match own_item {
                Some(own) => session.folder().secrets().get(own)?,
                None => session.access.home.vault(vault)?.get(item)?,
            };
            vaults[vault][item] = secret
                .with_context(|| format!("the vault {vault} has no secret `{item}`; {GRANT_HINT}"))?
                .value;
        }
        let mut variables = json!({
            "mu_service_name": name,
            "mu_name": ssh.host.name,
            "mu_deploy_id": session.deploy.id,
            "mu_environment": session.deploy.environment.to_lowercase(),
            "mu_canonical_ip": own["public_ip_address"].as_str().filter(|_| !self.run.is_near).or(own["private_ip_address"].as_str()),
            "cloudprovider": cx.site.cloud,
            "ec2": own,
            "mu_deployment": data,
            "mu_vaults": vaults,
        });
        self.run
            .variables
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| variables[key] = value.clone());
        Ok(variables)
    }
}
