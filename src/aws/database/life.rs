//! What instances and clusters do alike: how they are compared, shown, changed and deleted.

use std::collections::BTreeSet;

use aws_sdk_rds::types::CloudwatchLogsExportConfiguration;
use mudeck_model::{Part, Record};

use super::engine::{Dialect, is_aurora};
use super::logs;
use super::settings::{Cluster, ClusterMember, Database, LATEST, Origin, Replica};
use super::snapshot::Snapshot;
use crate::support::datastore::maintenance::{Pending, is_immediate};
use crate::support::datastore::{ENGINE, ENGINE_VERSION, PORT, versions};
use crate::support::prelude::*;
use crate::support::{Operation, final_snapshot};

pub const USERNAME: Output = Output::public("username").unlisted();
pub const DB_NAME: Output = Output::public("db_name").unlisted();
/// Of the secret that RDS keeps the password in, if it does.
pub const SECRET_ARN: Output = Output::public("secret_arn");
/// AWS's word for its state.
pub const STATUS: Output = Output::internal("_status");
pub const IS_REPLICATION_BROKEN: Output<bool> = Output::internal("_is_replication_broken");

pub const STATES: States = States {
    vocabulary: Vocabulary::Prose,
    meanings: &[
        // It serves in each of these, and the second and third can last for hours.
        ("available storage-optimization storage-initialization", Meaning::Ready),
        ("stopped", Meaning::Ready),
        ("creating", Meaning::Pending("AWS is creating it")),
        ("backing-up", Meaning::Pending("AWS is backing it up")),
        ("modifying resetting-master-credentials renaming", Meaning::Pending("AWS is changing it")),
        (
            "configuring-enhanced-monitoring configuring-iam-database-auth configuring-log-exports",
            Meaning::Pending("AWS is applying its settings"),
        ),
        ("upgrading maintenance", Meaning::Pending("AWS is upgrading it")),
        ("rebooting starting failing-over", Meaning::Pending("AWS is starting it")),
        ("stopping", Meaning::Pending("AWS is stopping it")),
        ("deleting delete-precheck", Meaning::Deleting("AWS is deleting it")),
        ("failed restore-error cloning-failed migration-failed", Meaning::Stuck),
        ("incompatible-create incompatible-restore incompatible-network", Meaning::Stuck),
        ("incompatible-parameters incompatible-option-group insufficient-capacity", Meaning::Stuck),
        ("storage-full upgrade-failed inaccessible-encryption-credentials", Meaning::Stuck),
        ("inaccessible-encryption-credentials-recoverable", Meaning::Stuck),
    ],
};

/// A database that ends its creation in one of these never held anything.
const STILLBORN: [&str; 4] =
    ["failed", "incompatible-create", "incompatible-restore", "restore-error"];

/// What AWS says of an instance or a cluster, in the same terms.
pub struct Reading {
    pub have: Database,
    pub status: String,
    pub pending: Pending,
    /// What else its row should say.
    pub note: Option<String>,
    pub is_replication_broken: bool,
    pub tags: Tags,
    pub outputs: Vec<(Output, Option<String>)>,
}

pub fn pending(target: &Target<Database>) -> Pending {
    Pending::new(is_immediate(target, target.spec.apply_immediately))
}

/// The settings of any of the four kinds.
pub trait Wrapper: Kind + Default {
    fn wrap(settings: Database) -> Self;
    fn settings(&self) -> &Database;

    fn plain(target: &Target<Self>) -> Target<Database> {
        target.with(target.spec.settings().clone(), target.last_want.settings().clone())
    }
}

/// What to observe, given what AWS has under the target's name.
pub async fn observed<K: Wrapper>(
    aws: &Aws,
    target: &Target<Database>,
    reading: Option<Reading>,
) -> Result<Vec<Observed<K>>> {
    let Some(Reading { have, status, pending, note, is_replication_broken, tags, outputs }) =
        reading
    else {
        let remains = Observed::new(&target.name, K::wrap(target.last_want.clone()));
        let remains = remains.tagged(target.tags.clone()).in_phase(Phase::Remains);
        let may_remain =
            target.existence_only && target.id.is_some() && target.last_want.logs.is_some();
        let is_left =
            may_remain && !logs::groups_of(aws, &target.name, &target.last_want).await?.is_empty();
        return Ok(is_left.then_some(remains).into_iter().collect());
    };
    let applied = aws.cx.applied(target);
    // A search by tags knows of no record, and so cannot say that it never served.
    let has_never_served = !target.was_ready && !target.tags.is_empty();
    let phase = match STATES.phase(&status, "").unwrap_or_default() {
        Phase::Stuck(reason)
            if has_never_served && target.is_claimed && STILLBORN.contains(&&*status) =>
        {
            Phase::Broken(reason)
        }
        // It goes on reading as available for a while after it has accepted a change.
        Phase::Ready if applied.is_some() && pending.is_awaited => {
            Phase::Pending(format!("AWS has yet to change its {}", pending.keys.join(", ")))
        }
        phase => phase,
    };
    let stopped = (status == "stopped").then(|| "stopped".to_owned());
    let notes: Vec<_> = [stopped, note, pending.note()].into_iter().flatten().collect();
    let first_log =
        have.logs.iter().flatten().next().map(|log| logs::group(&target.name, &have, log));
    let observed = Observed::new(&target.name, K::default())
        .tagged(tags)
        .in_phase(phase)
        .output(NAME, &*target.name)
        .output(STATUS, &*status)
        .output_value(IS_REPLICATION_BROKEN, &is_replication_broken)
        .output(NOTE, &*notes.join("; "))
        .output(ENGINE, &*have.engine)
        .output(ENGINE_VERSION, have.engine_version.as_deref())
        .output(PORT, have.port.map(|port| port.to_string()).as_deref())
        .output(USERNAME, have.master_user.as_deref())
        .output(DB_NAME, have.db_name.as_deref())
        .output(LOG_GROUP, first_log.as_deref());
    let observed =
        outputs.iter().fold(observed, |it, (name, value)| it.output(*name, value.as_deref()));
    let have = Database { waiting: Some(pending.keys), ..have };
    Ok(vec![observed.with(K::wrap(as_compared(have, target, applied)))])
}

/// Adds what AWS does not show, and passes over what it changes by itself.
fn as_compared(have: Database, target: &Target<Database>, applied: Option<Database>) -> Database {
    let (want, last) = (&target.spec, applied.as_ref().unwrap_or(&target.last_want));
    // A restore takes no password, so it has that of its source until it is given another.
    let has_sources_password = want.origin.is_some() && !target.was_ready && applied.is_none();
    // AWS rounds a growth up, may grow it by itself, and can never shrink it.
    let has_grown =
        want.storage.is_some() && have.storage > want.storage && want.storage >= last.storage;
    let major_length = Dialect::of(&have.engine).major_length();
    Database {
        engine_version: versions::as_compared(
            have.engine_version,
            want.engine_version.as_ref(),
            major_length,
        ),
        storage: if has_grown { want.storage } else { have.storage },
        logs: have.logs.filter(|logs| want.logs.is_some() || !logs.is_empty()),
        parameters: last.parameters.clone(),
        password_version: last.password_version.clone().filter(|_| !has_sources_password),
        password: want.password.clone(),
        member_parameter_group: want.member_parameter_group.clone(),
        apply_immediately: want.apply_immediately,
        ..have
    }
}

/// The wanted password, if one is kept for it.
pub async fn password(aws: &Aws, want: &Database) -> Result<Option<String>> {
    match &want.password {
        Some(stored) => Ok(Some(stored.read(&aws.cx).await?.0)),
        None => Ok(None),
    }
}

/// The same, if the database has another.
pub async fn new_password(aws: &Aws, have: &Database, want: &Database) -> Result<Option<String>> {
    let differs =
        have.password_version != want.password_version || have.is_password_managed == Some(true);
    if differs { password(aws, want).await } else { Ok(None) }
}

impl Origin {
    /// None for the latest time that can be restored.
    pub fn time(&self) -> Option<aws_smithy_types::DateTime> {
        let format = aws_smithy_types::date_time::Format::DateTimeWithOffset;
        let written = self.restore_time.as_deref().filter(|time| *time != LATEST)?;
        aws_smithy_types::DateTime::from_str(written, format).ok()
    }
}

/// None if the same logs are wanted.
pub fn log_changes(have: &Database, want: &Database) -> Option<CloudwatchLogsExportConfiguration> {
    let (old, new) = (have.logs.clone().unwrap_or_default(), want.logs.as_ref()?);
    let listed = |one: &BTreeSet<String>, other| Some(one.difference(other).cloned().collect());
    let changes = CloudwatchLogsExportConfiguration::builder()
        .set_enable_log_types(listed(new, &old))
        .set_disable_log_types(listed(&old, new));
    (old != *new).then(|| changes.build())
}

pub fn require_started<K>(observed: &Observed<K>) -> Result<()> {
    match observed.get(STATUS) {
        "stopped" => Err(Fault::Failed(
            "AWS changes no database that is stopped; start it, then run `mudeck retry`".into(),
        )),
        _ => Ok(()),
    }
}

/// Sends a modification until AWS takes it.
pub async fn modify(aws: &Aws, request: impl Operation + Clone) -> Result<()> {
    while !is_taken(aws.change(request.clone()).await)? {
        aws.cx.wait("AWS is still at work on it").await?;
    }
    Ok(())
}

/// Whether a modification was taken. AWS refuses one while it is still at work on the last.
pub fn is_taken<Reply>(answer: Result<Reply>) -> Result<bool> {
    match answer {
        Err(fault) if is_about_state(&fault) => Ok(false),
        Err(fault) if fault.to_string().contains("No modifications were requested") => Ok(true),
        other => other.map(|_| true),
    }
}

fn is_about_state(fault: &Fault) -> bool {
    ["InvalidDBInstanceState", "InvalidDBClusterStateFault"].contains(&fault.code())
}

/// Does what must come before a delete. False if only the exported logs were left, and have gone.
pub async fn prepare_to_delete<K: Wrapper>(aws: &Aws, observed: &Observed<K>) -> Result<bool> {
    let (have, name) = (observed.spec.settings(), &observed.id);
    let blocked = |by: &str| Err(Fault::Blocked { by: by.into(), timeout: minutes(120) });
    match &observed.phase {
        Phase::Remains => logs::delete(aws, name, have).await.map(|()| false),
        Phase::Pending(work) => blocked(&format!("its state: {work}")),
        // AWS takes no snapshot of one that is stopped, and does not lift its protection.
        _ if observed.get(STATUS) == "stopped" => {
            let cluster = have.cluster.as_ref().or(is_aurora(&have.engine).then_some(name));
            match cluster {
                Some(it) => is_taken(
                    aws.change(aws.rds().start_db_cluster().db_cluster_identifier(it)).await,
                )?,
                None => is_taken(
                    aws.change(aws.rds().start_db_instance().db_instance_identifier(name)).await,
                )?,
            };
            blocked("its being stopped, which is being undone")
        }
        _ => Ok(true),
    }
}

/// Explains why a delete was refused. It is never sent again without its snapshot.
pub fn explain_refusal<K>(answer: Result<()>, observed: &Observed<K>) -> Result<()> {
    let Err(fault @ Fault::Refused { .. }) = answer else { return answer };
    let is_stuck = matches!(observed.phase, Phase::Stuck(_));
    if is_about_state(&fault) && !is_stuck || fault.to_string().contains("deletion protection") {
        return Err(Fault::Blocked { by: format!("its state ({fault})"), timeout: minutes(20) });
    }
    Err(Fault::Failed(format!(
        "not deleted: {fault}; if it is the final snapshot that AWS refuses, mend that and retry, \
         or clean up with --skipsnapshots"
    )))
}

pub fn final_snapshots(record: &Record, had: &Database) -> Vec<Part> {
    let snapshot = Snapshot {
        source: record.label().to_owned(),
        is_of_cluster: is_aurora(&had.engine),
        is_final: true,
        option_group: had.option_group.clone(),
        password: had.password.clone().filter(|password| password.vault.is_none()),
    };
    vec![final_snapshot::named_part(record, snapshot)]
}

impl Wrapper for Database {
    fn wrap(settings: Database) -> Self {
        settings
    }

    fn settings(&self) -> &Database {
        self
    }
}

macro_rules! wrappers {
    ($($kind:ty),+) => {$(
        impl Wrapper for $kind {
            fn wrap(settings: Database) -> Self {
                Self(settings)
            }

            fn settings(&self) -> &Database {
                &self.0
            }
        }
    )+};
}

wrappers!(Cluster, ClusterMember, Replica);
