//! One container of a task definition. Its fields are named as the basket's keys are.

use std::collections::BTreeMap;

use aws_sdk_ecs::types::{self, ContainerDefinition, KeyValuePair};
use aws_smithy_types::error::operation::BuildError;

use crate::support::ec2::text;
use crate::support::prelude::*;

type Pair = (String, String);
type Built<T> = std::result::Result<T, BuildError>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "T: serde::de::DeserializeOwned"))]
pub struct Container<T: Text = String> {
    pub image: T,
    pub repository_credentials: Option<Credentials<T>>,
    pub essential: bool,
    pub cpu: i32,
    /// Zero leaves it all of its task's.
    pub memory: i32,
    pub memory_reservation: Option<i32>,
    pub entry_point: Vec<T>,
    pub command: Vec<T>,
    pub environment: BTreeMap<String, T>,
    /// Where ECS finds the value of each.
    pub secrets: BTreeMap<String, T>,
    pub port_mappings: Vec<Port>,
    pub health_check: Option<HealthCheck<T>>,
    pub log_configuration: Option<Logging<T>>,
    pub mount_points: Vec<Mount>,
    pub volumes_from: Vec<SharedVolumes>,
    pub depends_on: Vec<Dependency>,
    pub user: T,
    pub working_directory: T,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub readonly_root_filesystem: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interactive: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pseudo_terminal: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub privileged: bool,
    pub docker_security_options: Vec<String>,
    pub docker_labels: BTreeMap<String, T>,
    pub start_timeout: Option<i32>,
    pub stop_timeout: Option<i32>,
    pub ulimits: Vec<Ulimit>,
    pub system_controls: Vec<SystemControl>,
    pub resource_requirements: Vec<Requirement>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Credentials<T> {
    pub credentials_parameter: T,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Port {
    pub container_port: i32,
    pub protocol: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct HealthCheck<T> {
    pub command: Vec<T>,
    pub interval: i32,
    pub timeout: i32,
    pub retries: i32,
    pub start_period: i32,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "T: serde::de::DeserializeOwned"))]
pub struct Logging<T: Text = String> {
    pub log_driver: String,
    pub options: BTreeMap<String, T>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Mount {
    pub source_volume: String,
    pub container_path: String,
    pub read_only: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SharedVolumes {
    pub source_container: String,
    pub read_only: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    pub container_name: String,
    pub condition: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Ulimit {
    pub name: String,
    pub soft_limit: i32,
    pub hard_limit: i32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SystemControl {
    pub namespace: String,
    pub value: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub r#type: String,
    pub value: String,
}

pub const CLOUDWATCH: &str = "awslogs";
pub const GROUP_OPTION: &str = "awslogs-group";
pub const REGION_OPTION: &str = "awslogs-region";
pub const PREFIX_OPTION: &str = "awslogs-stream-prefix";

impl<T: Text> Container<T> {
    /// The log group that it writes to in this region, and what its streams' names begin with.
    pub fn log_in(&self, region: &str) -> Option<(T, T)> {
        let Logging { log_driver, options } = self.log_configuration.as_ref()?;
        let is_here = options.get(REGION_OPTION) == Some(&T::from(region.to_owned()));
        let group = options.get(GROUP_OPTION).filter(|_| log_driver == CLOUDWATCH && is_here)?;
        Some((group.clone(), options.get(PREFIX_OPTION).cloned().unwrap_or_default()))
    }
}

/// One of the SDK's maps, as ours.
pub fn sorted(map: Option<&(impl IntoIterator<Item = Pair> + Clone)>) -> BTreeMap<String, String> {
    map.cloned().into_iter().flatten().collect()
}

/// The other way. An empty map is left out of a request.
pub fn unsorted<Map: FromIterator<Pair>>(map: &BTreeMap<String, String>) -> Option<Map> {
    (!map.is_empty()).then(|| map.clone().into_iter().collect())
}

/// Each item in another form.
fn each<From, To>(items: &[From], convert: impl Fn(&From) -> To) -> Vec<To> {
    items.iter().map(convert).collect()
}

/// Each item as the SDK has it. An empty list is left out of a request.
fn built<From, To>(items: &[From], build: impl Fn(&From) -> Built<To>) -> Built<Option<Vec<To>>> {
    (!items.is_empty()).then(|| items.iter().map(build).collect()).transpose()
}

fn words(items: &[String]) -> Option<Vec<String>> {
    (!items.is_empty()).then(|| items.to_vec())
}

impl Container {
    /// What ECS leaves out of its reply has the value that ECS then uses.
    pub fn read(have: &ContainerDefinition) -> Self {
        let variable = |it: &KeyValuePair| (text(it.name()), text(it.value()));
        let secret = |it: &types::Secret| (it.name.clone(), it.value_from.clone());
        Self {
            image: text(have.image()),
            repository_credentials: have
                .repository_credentials()
                .map(|it| Credentials { credentials_parameter: it.credentials_parameter.clone() }),
            essential: have.essential.unwrap_or(true),
            cpu: have.cpu,
            memory: have.memory.unwrap_or_default(),
            memory_reservation: have.memory_reservation,
            entry_point: have.entry_point().to_vec(),
            command: have.command().to_vec(),
            environment: have.environment().iter().map(variable).collect(),
            secrets: have.secrets().iter().map(secret).collect(),
            port_mappings: each(have.port_mappings(), |it| Port {
                container_port: it.container_port.unwrap_or_default(),
                protocol: it.protocol().map_or("tcp", AsRef::as_ref).to_owned(),
            }),
            health_check: have.health_check().map(|it| HealthCheck {
                command: it.command.clone(),
                interval: it.interval.unwrap_or(30),
                timeout: it.timeout.unwrap_or(5),
                retries: it.retries.unwrap_or(3),
                start_period: it.start_period.unwrap_or_default(),
            }),
            log_configuration: have.log_configuration().map(|it| Logging {
                log_driver: it.log_driver.to_string(),
                options: sorted(it.options()),
            }),
            mount_points: each(have.mount_points(), |it| Mount {
                source_volume: text(it.source_volume()),
                container_path: text(it.container_path()),
                read_only: it.read_only == Some(true),
            }),
            volumes_from: each(have.volumes_from(), |it| SharedVolumes {
                source_container: text(it.source_container()),
                read_only: it.read_only == Some(true),
            }),
            depends_on: each(have.depends_on(), |it| Dependency {
                container_name: it.container_name.clone(),
                condition: it.condition.to_string(),
            }),
            user: text(have.user()),
            working_directory: text(have.working_directory()),
            readonly_root_filesystem: have.readonly_root_filesystem == Some(true),
            interactive: have.interactive == Some(true),
            pseudo_terminal: have.pseudo_terminal == Some(true),
            privileged: have.privileged == Some(true),
            docker_security_options: have.docker_security_options().to_vec(),
            docker_labels: sorted(have.docker_labels()),
            start_timeout: have.start_timeout,
            stop_timeout: have.stop_timeout,
            ulimits: each(have.ulimits(), |it| Ulimit {
                name: it.name.to_string(),
                soft_limit: it.soft_limit,
                hard_limit: it.hard_limit,
            }),
            system_controls: each(have.system_controls(), |it| SystemControl {
                namespace: text(it.namespace()),
                value: text(it.value()),
            }),
            resource_requirements: each(have.resource_requirements(), |it| Requirement {
                r#type: it.r#type.to_string(),
                value: it.value.clone(),
            }),
        }
    }

    pub fn described(&self, name: &str) -> Built<ContainerDefinition> {
        let credentials = self.repository_credentials.as_ref().map(|it| {
            let builder = types::RepositoryCredentials::builder();
            builder.credentials_parameter(&it.credentials_parameter).build()
        });
        let variables = built(&Vec::from_iter(&self.environment), |(name, value)| {
            Ok(KeyValuePair::builder().name(*name).value(*value).build())
        });
        let secrets = built(&Vec::from_iter(&self.secrets), |(name, source)| {
            types::Secret::builder().name(*name).value_from(*source).build()
        });
        let logging = self.log_configuration.as_ref().map(|it| {
            let builder = types::LogConfiguration::builder().set_options(unsorted(&it.options));
            builder.log_driver(it.log_driver.as_str().into()).build()
        });
        Ok(ContainerDefinition::builder()
            .name(name)
            .image(&self.image)
            .set_repository_credentials(credentials.transpose()?)
            .essential(self.essential)
            .cpu(self.cpu)
            .set_memory(Some(self.memory).filter(|memory| *memory > 0))
            .set_memory_reservation(self.memory_reservation)
            .set_entry_point(words(&self.entry_point))
            .set_command(words(&self.command))
            .set_environment(variables?)
            .set_secrets(secrets?)
            .set_port_mappings(built(&self.port_mappings, Port::described)?)
            .set_health_check(self.health_check.as_ref().map(HealthCheck::described).transpose()?)
            .set_log_configuration(logging.transpose()?)
            .set_mount_points(built(&self.mount_points, Mount::described)?)
            .set_volumes_from(built(&self.volumes_from, SharedVolumes::described)?)
            .set_depends_on(built(&self.depends_on, Dependency::described)?)
            .set_user(given(&self.user))
            .set_working_directory(given(&self.working_directory))
            .set_readonly_root_filesystem(self.readonly_root_filesystem.then_some(true))
            .set_interactive(self.interactive.then_some(true))
            .set_pseudo_terminal(self.pseudo_terminal.then_some(true))
            .set_privileged(self.privileged.then_some(true))
            .set_docker_security_options(words(&self.docker_security_options))
            .set_docker_labels(unsorted(&self.docker_labels))
            .set_start_timeout(self.start_timeout)
            .set_stop_timeout(self.stop_timeout)
            .set_ulimits(built(&self.ulimits, Ulimit::described)?)
            .set_system_controls(built(&self.system_controls, SystemControl::described)?)
            .set_resource_requirements(built(&self.resource_requirements, Requirement::described)?)
            .build())
    }
}

impl Port {
    fn described(&self) -> Built<types::PortMapping> {
        let builder = types::PortMapping::builder().container_port(self.container_port);
        Ok(builder.protocol(self.protocol.as_str().into()).build())
    }
}

impl HealthCheck<String> {
    fn described(&self) -> Built<types::HealthCheck> {
        types::HealthCheck::builder()
            .set_command(Some(self.command.clone()))
            .interval(self.interval)
            .timeout(self.timeout)
            .retries(self.retries)
            .start_period(self.start_period)
            .build()
    }
}

impl Mount {
    fn described(&self) -> Built<types::MountPoint> {
        let builder = types::MountPoint::builder().source_volume(&self.source_volume);
        Ok(builder.container_path(&self.container_path).read_only(self.read_only).build())
    }
}

impl SharedVolumes {
    fn described(&self) -> Built<types::VolumeFrom> {
        let builder = types::VolumeFrom::builder().source_container(&self.source_container);
        Ok(builder.read_only(self.read_only).build())
    }
}

impl Dependency {
    fn described(&self) -> Built<types::ContainerDependency> {
        let builder = types::ContainerDependency::builder().container_name(&self.container_name);
        builder.condition(self.condition.as_str().into()).build()
    }
}

impl Ulimit {
    fn described(&self) -> Built<types::Ulimit> {
        let builder = types::Ulimit::builder().name(self.name.as_str().into());
        builder.soft_limit(self.soft_limit).hard_limit(self.hard_limit).build()
    }
}

impl SystemControl {
    fn described(&self) -> Built<types::SystemControl> {
        Ok(types::SystemControl::builder().namespace(&self.namespace).value(&self.value).build())
    }
}

impl Requirement {
    fn described(&self) -> Built<types::ResourceRequirement> {
        let builder = types::ResourceRequirement::builder().r#type(self.r#type.as_str().into());
        builder.value(&self.value).build()
    }
}
