//! The step that grooms a server. It runs again when one of its inputs changes, or on request.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Context as _;
use async_trait::async_trait;
use mudeck_engine::States;
use mudeck_engine::{Context, Fault, Kind, KindInfo, Observed, Ownership, Result, Spec, Target};
use mudeck_model::clock::{minutes, scaled, seconds};
use mudeck_model::text::{brief, count};
use mudeck_model::{Address, Record, Secret, Text};
use mudeck_store::Vault;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tokio::time::Instant;

use super::deploy_data::deploy_data;
use super::hosts::{Host, Hosts};
use super::playbook::{Ending, Playbook};
use super::secret::{StoredPassword, generated_item};
use super::ssh::Ssh;
use crate::Settings;
use crate::outputs::{MEMBERS, NOTE};

pub const GRANT_HINT: &str = "`mudeck secret set` stores one";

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

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Play<T: Text = String> {
    /// A server's id; or a resource's id, and after it those of its members.
    #[effect(in_place, about = "its server")]
    pub server: T,
    #[effect(in_place)]
    pub run_list: Vec<String>,
    /// A digest of each role's files.
    #[effect(in_place, key = "run_list", about = "the digests of its roles")]
    pub roles: BTreeMap<String, String>,
    /// A digest too.
    #[effect(
        in_place,
        key = "ansible_vars groomer_variables application_attributes",
        about = "their digest"
    )]
    pub variables: String,
    /// The version of each secret.
    #[effect(in_place, internal = "a secret that it reads")]
    pub secrets: Vec<T>,
    /// The ids of the resources that the server depends on.
    #[effect(in_place, about = "what it refers to")]
    pub uses: Vec<T>,
    #[effect(in_place, key = "admins")]
    pub admin_keys: Vec<String>,
    /// Why the server cannot be connected to.
    #[effect(in_place, about = "why it is skipped")]
    pub skipped: String,
    /// The operator asked for it to be run again.
    #[effect(in_place, reruns, internal = "whether it is due")]
    pub is_due: bool,
    #[effect(in_place, unobserved, internal = "what it is run with")]
    pub run: Secret<Run>,
}

/// What a run needs, and what never causes one.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub resource: Address,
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
    /// Or else it is in no vault as a whole, and is put together from this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Credentials>,
}

/// How to log in to a resource that a server depends on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Credentials {
    pub fields: Json,
    pub password: Option<StoredPassword>,
}

/// The ids of the members of one resource that this worker has groomed.
type Groomed = Mutex<BTreeSet<String>>;

pub fn log_file(resource: &Address) -> String {
    format!("grooming/{}.jsonl", resource.name())
}

#[async_trait]
impl Kind for Play {
    type Client = Context;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NOTE.info],
        timeout: minutes(24 * 60),
        ..KindInfo::new("local.play", "grooming", Ownership::Entry)
    };

    const STATES: &[States] = &[];

    async fn observe(cx: &Context, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let Some(id) = target.id.as_ref().filter(|_| !target.existence_only) else {
            return Ok(Vec::new());
        };
        let finished = cx.applied(target);
        let is_rerun =
            |field: &str| Self::FIELDS.iter().any(|each| each.name == field && each.reruns);
        let is_due = finished.is_none() && cx.approved.iter().any(|change| is_rerun(&change.field));
        let last = finished.unwrap_or_else(|| target.last_want.clone());
        let note = (!last.skipped.is_empty()).then(|| format!("skipped: {}", last.skipped));
        let mut spec = Self { run: target.spec.run.clone(), is_due, ..last };
        // A member that has gone is no reason to groom the others.
        if target.spec.machines().is_subset(&spec.machines()) {
            spec.server.clone_from(&target.spec.server);
        }
        Ok(vec![Observed::new(id, spec).output(NOTE, note.as_deref())])
    }

    async fn create(cx: &Context, target: &Target<Self>) -> Result<String> {
        let (play, last) = (&target.spec, &target.last_want);
        let earlier = if target.id.is_some() { last.machines() } else { BTreeSet::new() };
        let adds_only = cx.approved.iter().all(|change| change.field == "server");
        let is_due =
            |id: &str| play.machines().contains(id) && !(adds_only && earlier.contains(id));
        play.groom(cx, is_due, |id| !earlier.contains(id)).await?;
        cx.note_applied(target);
        Ok("Ansible".to_owned())
    }

    async fn update(cx: &Context, target: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Self::create(cx, target).await.map(drop)
    }

    async fn delete(_: &Context, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Ok(())
    }
}

impl Play {
    fn machines(&self) -> BTreeSet<&str> {
        self.server.split_whitespace().collect()
    }

    /// Grooms these members, which have just been launched.
    pub async fn groom_newcomers(&self, cx: &Context, ids: &[String]) -> Result<()> {
        self.groom(cx, |id| ids.iter().any(|each| each == id), |_| true).await
    }

    /// Grooms the server, or one after another the members that are due and that this worker has
    /// not groomed yet. Both tests are given a machine's id.
    async fn groom(
        &self,
        cx: &Context,
        is_due: impl Fn(&str) -> bool,
        is_first: impl Fn(&str) -> bool,
    ) -> Result<()> {
        if !self.skipped.is_empty() {
            return Ok(());
        }
        let grooming = Grooming { play: self, run: self.run.exposed() };
        let (access, Run { resource, is_near, .. }) = (&cx.session.access, &grooming.run);
        let route = Settings::load(&access.home)?.ssh_route;
        let hosts = Hosts::of(access, &cx.journal()?.ledger(), route, |_| *is_near);
        if cx.journal()?.ledger().current(resource).is_none_or(|it| !it.outputs.has(MEMBERS)) {
            let run = grooming.groom(cx, &hosts, hosts.find(resource)?, is_first(&self.server));
            return cx.unless_stopped(run).await?;
        }
        let groomed = cx.session.shared::<Groomed>(resource);
        for host in hosts.members_of(resource) {
            if is_due(&host.id) && !groomed.lock().contains(&host.id) {
                cx.unless_stopped(grooming.groom(cx, &hosts, host, is_first(&host.id))).await??;
                groomed.lock().insert(host.id.clone());
            }
        }
        Ok(())
    }
}

/// A variable may refer to any of these, so the log hides them all.
async fn generated_passwords(cx: &Context) -> Result<Json> {
    let item = |record: &Record| generated_item(&record.resource).map(str::to_owned);
    let items: Vec<_> = cx.journal()?.ledger().present().filter_map(item).collect();
    let (vault, mut passwords) = (cx.session.stored().secrets(), Vec::new());
    for item in items {
        passwords.extend(vault.get(&item).await?.map(|secret| secret.value.exposed()));
    }
    Ok(passwords.into())
}

/// A play that is being run.
struct Grooming<'a> {
    play: &'a Play,
    run: Run,
}

impl Grooming<'_> {
    async fn groom(&self, cx: &Context, hosts: &Hosts, host: &Host, is_first: bool) -> Result<()> {
        let (access, folder, settings) =
            (&cx.session.access, cx.session.folder(), Settings::load(&cx.session.access.home)?);
        let ssh = Ssh::to(hosts, host, access.ssh_config.as_deref())?;
        self.make_contact(cx, &ssh, if is_first { 20 } else { 6 }).await?;

        let fetched = folder.path("roles");
        let role_folders = self.run.role_folders.iter().cloned().chain([fetched.clone()]).collect();
        let log = folder.open_to_append(&log_file(&self.run.resource))?;
        let playbook = Playbook::write(
            &ssh,
            &self.play.run_list,
            role_folders,
            (&self.variables(cx, &ssh).await?, &generated_passwords(cx).await?),
            log,
            access.system.clone(),
        )?;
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

    async fn make_contact(&self, cx: &Context, ssh: &Ssh, timeout: u64) -> Result<()> {
        let (began, timeout) = (Instant::now(), scaled(minutes(timeout)));
        cx.report(format!(
            "connecting to {}, and waiting for its first boot to end",
            ssh.host.name
        ));
        loop {
            let contact = tokio::time::timeout(seconds(self.run.timeout).max(timeout), async {
                ssh.run(FIRST_CONTACT, &self.play.admin_keys.join("\n")).await
            });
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
                    return Err(Fault::Failed(format!(
                        "cannot install the admins' keys: {complaint}"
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
            let cause = format!("attempt {attempt} of {attempts} failed: {failure}");
            cx.wait_to_retry(cause, scaled(seconds(30))).await?;
        }
        Ok(())
    }

    async fn variables(&self, cx: &Context, ssh: &Ssh) -> Result<Json> {
        let (session, name) = (&cx.session, self.run.resource.name());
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
        for Grant { vault, item, own_item, credentials } in &self.run.grants {
            if let Some(Credentials { fields, password }) = credentials {
                vaults[vault][item] = fields.clone();
                if let Some(password) = password {
                    vaults[vault][item]["password"] = password.read(cx).await?.0.into();
                }
                continue;
            }
            let secret = match own_item {
                Some(own) => session.stored().secrets().get(own).await?,
                None => Vault::named(&session.access.store, vault)?.get(item).await?,
            };
            vaults[vault][item] = secret
                .with_context(|| format!("the vault {vault} has no secret `{item}`; {GRANT_HINT}"))?
                .value
                .exposed();
        }
        let mut variables = json!({
            "mu_service_name": name,
            "mu_name": ssh.host.name,
            "mu_deploy_id": session.deploy.id,
            "mu_environment": session.deploy.environment.to_lowercase(),
            "mu_canonical_ip": own["public_ip_address"]
                .as_str()
                .filter(|_| !self.run.is_near)
                .or(own["private_ip_address"].as_str()),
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
