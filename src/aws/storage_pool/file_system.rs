//! The file system itself.

use std::time::Duration;

use aws_sdk_efs::types::{BackupPolicy, FileSystemDescription, LifeCycleState, Status, Tag};
use mudeck_model::{Record, tags};
use mudeck_provider::storage::EMPTYING_FLAG;

use super::service::STATES;
use crate::support::ec2::text;
use crate::support::prelude::*;
use crate::support::{arn, kms, metrics};

/// What EFS meters for one that has only its root folder.
const EMPTY_BYTES: i64 = 6144;
/// EFS promises a true size only for one that has been left alone for "a couple of hours".
const METERING_LAG: Duration = minutes(3 * 60);

#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct FileSystem<T: Text = String> {
    #[effect(replaces, key = "storage_type")]
    pub performance_mode: String,
    #[effect(replaces, key = "encrypt")]
    pub encrypted: bool,
    /// An ARN; empty for EFS's own key.
    #[effect(replaces, key = "kms_key_id")]
    pub kms_key: T,
    #[effect(in_place)]
    pub throughput_mode: String,
    #[effect(in_place)]
    pub backups: bool,
}

pub async fn listed(aws: &Aws) -> Result<Vec<FileSystemDescription>> {
    aws.pages(aws.efs().describe_file_systems(), |page| page.file_systems()).await
}

pub fn tags_of(found: &FileSystemDescription) -> Tags {
    found.tags().iter().map(|tag| (tag.key.clone(), tag.value.clone())).collect()
}

/// The name that resolves, inside its VPC, to the mount target of the client's zone.
fn host_name(id: &str, region: &str) -> String {
    let ending = if arn::partition(region) == "aws-cn" { ".cn" } else { "" };
    format!("{id}.efs.{region}.amazonaws.com{ending}")
}

impl FileSystem {
    async fn has_backups(aws: &Aws, id: &str) -> Result<bool> {
        let request = aws.efs().describe_backup_policy().file_system_id(id);
        let policy = aws.read(request).await.found()?.and_then(|reply| reply.backup_policy);
        Ok(policy.is_some_and(|it| [Status::Enabled, Status::Enabling].contains(&it.status)))
    }

    async fn read(aws: &Aws, found: &FileSystemDescription, target: &Target<Self>) -> Result<Self> {
        // Its backup policy can be read only while it is available, and until then is as last sent.
        let backups = match found.life_cycle_state() {
            LifeCycleState::Available => Self::has_backups(aws, found.file_system_id()).await?,
            _ => target.last_want.backups,
        };
        let key = text(found.kms_key_id());
        Ok(Self {
            performance_mode: found.performance_mode().to_string(),
            encrypted: found.encrypted() == Some(true),
            // One that was given no key shows EFS's own.
            kms_key: match target.spec.kms_key == key || key.is_empty() {
                true => key,
                false => kms::unless_default(aws, &key).await?.unwrap_or_default(),
            },
            throughput_mode: found.throughput_mode().map_or("bursting", AsRef::as_ref).to_owned(),
            backups,
        })
    }
}

impl Kind for FileSystem {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[ARN.info, ENDPOINT.info],
        data: Some("its files"),
        emptied_by: Some(EMPTYING_FLAG),
        permissions: "elasticfilesystem:DescribeFileSystems elasticfilesystem:CreateFileSystem
            elasticfilesystem:UpdateFileSystem elasticfilesystem:DeleteFileSystem
            elasticfilesystem:DescribeBackupPolicy elasticfilesystem:PutBackupPolicy
            elasticfilesystem:TagResource elasticfilesystem:UntagResource
            iam:CreateServiceLinkedRole kms:DescribeKey cloudwatch:GetMetricData",
        ..KindInfo::new("aws.file_system", "file system", Ownership::Tagged)
    };

    const STATES: &[States] = &[STATES];

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let mut candidates = Vec::new();
        for found in aws.cx.shared_read(Self::INFO.name, listed(aws)).await?.iter() {
            let (id, own_tags) = (found.file_system_id(), tags_of(found));
            let is_claimed = own_tags.get(tags::DEPLOY).is_some_and(|it| it == aws.deploy_id())
                && own_tags.get(tags::PART) == Some(&tags::portable(&target.address));
            let phase = STATES.phase(found.life_cycle_state().as_str(), "");
            let Some(phase) = phase.filter(|_| is_claimed || target.id.as_deref() == Some(id))
            else {
                continue;
            };
            let have = match target.existence_only {
                true => target.spec.clone(),
                false => Self::read(aws, found, target).await?,
            };
            let observed = Observed::new(id, have)
                .tagged(own_tags)
                .in_phase(phase)
                .output(ARN, found.file_system_arn())
                .output(ENDPOINT, &*host_name(id, aws.region()));
            candidates.push(observed);
        }
        Ok(candidates)
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let want = &target.spec;
        let request = aws
            .efs()
            .create_file_system()
            .creation_token(target.token.as_str())
            .performance_mode(want.performance_mode.as_str().into())
            .encrypted(want.encrypted)
            .set_kms_key_id(given(&want.kms_key))
            .throughput_mode(want.throughput_mode.as_str().into())
            .backup(want.backups)
            .set_tags(tag_list!(Tag, target.tags));
        Ok(aws.create(request).await?.file_system_id)
    }

    async fn update(aws: &Aws, target: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let (want, have, efs) = (&target.spec, &observed.spec, aws.efs());
        if want.backups != have.backups {
            let status = if want.backups { Status::Enabled } else { Status::Disabled };
            let policy = BackupPolicy::builder().status(status).build().complete()?;
            let request = efs.put_backup_policy().file_system_id(&observed.id);
            aws.change(request.backup_policy(policy)).await?;
        }
        if want.throughput_mode != have.throughput_mode {
            let request = efs.update_file_system().file_system_id(&observed.id);
            aws.change(request.throughput_mode(want.throughput_mode.as_str().into())).await?;
        }
        Ok(())
    }

    /// EFS meters it only about once an hour, so one that was lately used is not taken for empty.
    async fn contents(aws: &Aws, id: &str, _: &[Record]) -> Result<Option<Contents>> {
        let bytes = metered_bytes(aws, id).await?;
        let has_more = bytes <= EMPTY_BYTES && was_lately_used(aws, id).await?;
        let kilobytes = if has_more || bytes > EMPTY_BYTES { bytes / 1024 } else { 0 };
        let count = kilobytes.try_into().unwrap_or(usize::MAX);
        Ok(Some(Contents { count, noun: "kilobyte", has_more }))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        aws.delete(aws.efs().delete_file_system().file_system_id(&observed.id)).await.blocked(
            "FileSystemInUse",
            "a mount target that is not this deploy's",
            minutes(2),
        )
    }

    fn metrics(record: &Record) -> Vec<Metric> {
        let own = || measured(record.id().unwrap_or_default());
        let stored = own().and("StorageClass", "Total").every(900);
        vec![
            stored.average("Stored", "StorageBytes", Unit::Bytes),
            own().per_second("Throughput", "TotalIOBytes", Unit::BytesPerSecond),
            own().per_minute("Clients", "ClientConnections", "clients"),
            own().average("Share of its I/O limit", "PercentIOLimit", Unit::Percent),
        ]
    }

    fn charges(&self, _: &Surroundings) -> Vec<Charge> {
        let mut charges = vec![Charge::ByUse("storage")];
        charges.extend((self.throughput_mode == "elastic").then_some(Charge::ByUse("throughput")));
        charges.extend(self.backups.then_some(Charge::ByUse("backups")));
        charges
    }

    fn outline(&self, _: &Outputs) -> Outline {
        Outline::sized(&self.throughput_mode)
    }
}

fn measured(id: &str) -> Measured {
    Measured::new("AWS/EFS", "FileSystemId", id)
}

/// Making a file is an operation on metadata, whatever is then written to it.
async fn was_lately_used(aws: &Aws, id: &str) -> Result<bool> {
    let metric = measured(id).metric("Sum", "Metadata", "MetadataIOBytes", Unit::Bytes);
    Ok(metrics::latest(aws, &metric, METERING_LAG).await?.iter().any(|bytes| *bytes > 0.0))
}

async fn metered_bytes(aws: &Aws, id: &str) -> Result<i64> {
    let request = aws.efs().describe_file_systems().file_system_id(id);
    let found = aws.pages(request, |page| page.file_systems()).await.found()?;
    Ok(found.iter().flatten().filter_map(|it| it.size_in_bytes()).map(|size| size.value).sum())
}

impl Tagged for FileSystem {
    async fn retag(
        aws: &Aws,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        let tag = aws.efs().tag_resource().resource_id(&observed.id).set_tags(tag_list!(Tag, set));
        let untag = aws.efs().untag_resource().resource_id(&observed.id);
        aws.retag(set, tag, unset, untag.set_tag_keys(Some(unset.into()))).await
    }
}
