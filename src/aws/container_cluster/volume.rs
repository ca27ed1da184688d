//! A volume of a task definition.

use std::collections::BTreeMap;

use aws_sdk_ecs::types::{
    self, DockerVolumeConfiguration, EfsTransitEncryption, EfsVolumeConfiguration,
    HostVolumeProperties,
};

use super::container::{sorted, unsorted};
use crate::support::ec2::text;
use crate::support::prelude::*;

/// With none of these, it is an empty folder that lasts as long as its task.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "T: serde::de::DeserializeOwned"))]
pub struct Volume<T: Text = String> {
    pub host_path: String,
    pub docker: Option<Docker>,
    pub file_system: Option<Shared<T>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Docker {
    pub autoprovision: bool,
    pub driver: String,
    pub labels: BTreeMap<String, String>,
    pub driver_opts: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Shared<T> {
    pub id: T,
    pub root_directory: String,
}

impl Volume {
    pub fn read(have: &types::Volume) -> Self {
        Self {
            host_path: text(have.host().and_then(|it| it.source_path())),
            docker: have.docker_volume_configuration().map(|it| Docker {
                autoprovision: it.autoprovision == Some(true),
                driver: it.driver().unwrap_or("local").to_owned(),
                labels: sorted(it.labels()),
                driver_opts: sorted(it.driver_opts()),
            }),
            file_system: have.efs_volume_configuration().map(|it| Shared {
                id: it.file_system_id.clone(),
                root_directory: it.root_directory().unwrap_or("/").to_owned(),
            }),
        }
    }

    pub fn described(&self, name: &str) -> Result<types::Volume> {
        let host = given(&self.host_path)
            .map(|it| HostVolumeProperties::builder().source_path(it).build());
        // ECS takes `autoprovision` only for a volume that outlasts its task.
        let docker = self.docker.as_ref().map(|it| {
            DockerVolumeConfiguration::builder()
                .scope(types::Scope::Shared)
                .autoprovision(it.autoprovision)
                .driver(&it.driver)
                .set_labels(unsorted(&it.labels))
                .set_driver_opts(unsorted(&it.driver_opts))
                .build()
        });
        let shared = self.file_system.as_ref().map(|it| {
            EfsVolumeConfiguration::builder()
                .file_system_id(&it.id)
                .root_directory(&it.root_directory)
                .transit_encryption(EfsTransitEncryption::Enabled)
                .build()
        });
        Ok(types::Volume::builder()
            .name(name)
            .set_host(host)
            .set_docker_volume_configuration(docker)
            .set_efs_volume_configuration(shared.transpose().complete()?)
            .build())
    }
}
