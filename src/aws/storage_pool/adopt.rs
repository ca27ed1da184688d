//! Finds file systems, and writes them as a basket does.

use aws_sdk_efs::types::FileSystemDescription;

use super::file_system::{self, FileSystem};
use super::mount_target::{self, MountTarget};
use crate::support::describing::*;
use crate::vpc::Subnet;

pub struct FileSystems;

fn candidate(found: &FileSystemDescription) -> Candidate {
    let candidate = Candidate {
        id: Some(found.file_system_id.clone()),
        tags: Some(file_system::tags_of(found)),
        ..Candidate::resource(FileSystem::INFO, found.name())
    };
    candidate.noting(&[
        (found.availability_zone_name.is_some(), "that it is stored in one zone"),
        (found.provisioned_throughput_in_mibps.is_some(), "its provisioned throughput"),
    ])
}

#[async_trait]
impl Adopter for FileSystems {
    fn permissions(&self) -> &'static str {
        "elasticfilesystem:DescribeFileSystems"
    }

    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "firewall_rule"]
    }

    fn group(&self) -> Group {
        Group::Storage
    }

    fn layout_keys(&self) -> &'static [&'static [&'static str]] {
        &[&["vpc", "mount_points"]]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        Ok(file_system::listed(&Aws::connect(cx).await?).await?.iter().map(candidate).collect())
    }

    async fn inside(&self, cx: &Context, pool: &mut Object, _: Purpose) -> Result<Vec<Candidate>> {
        if !pool.is(FileSystem::INFO) {
            return Ok(Vec::new());
        }
        let targets = mount_target::listed(&Aws::connect(cx).await?, pool.id()).await?;
        let entry = |found: aws_sdk_efs::types::MountTargetDescription| {
            let (file_system, subnet_id) = (found.file_system_id, found.subnet_id);
            Candidate::entry(MountTarget { file_system, subnet_id, ..MountTarget::default() })
        };
        Ok(targets.into_iter().map(entry).collect())
    }

    fn basket_keys(&self, writer: &mut Writer, pool: &Object) -> Json {
        let inventory = writer.inventory;
        let targets: Vec<_> = inventory.inside(pool, MountTarget::INFO.name).collect();
        for target in &targets {
            if let Some(subnet) = inventory.find(Subnet::INFO.name, target.text("subnet_id"), pool)
            {
                writer.claim(&format!("mount/{}", subnet.text("zone")), target);
            }
        }
        let subnet_ids: Json = targets.iter().map(|target| target["subnet_id"].clone()).collect();
        let throughput = &pool["throughput_mode"];
        let mut keys = json!({
            "vpc": placement(writer, &subnet_ids, pool),
            "storage_type": pool["performance_mode"],
            "throughput_mode": unless(throughput, "provisioned"),
            "encrypt": pool["encrypted"],
            "kms_key_id": pool["kms_key"],
            "backups": pool["backups"],
        });
        match targets.first() {
            Some(first) => add_groups(writer, first, &mut keys),
            None => writer.lacks("that it has no mount target"),
        }
        keys
    }
}
