//! A domain's settings, in the blocks that AWS takes whole.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_opensearch::types::{
    ClusterConfig, CognitoOptions, DomainEndpointOptions, DomainStatus, EbsOptions,
    EncryptionAtRestOptions, LogPublishingOption, LogType, NodeToNodeEncryptionOptions,
    SnapshotOptions, TlsSecurityPolicy, VpcOptions, ZoneAwarenessConfig,
};
use mudeck_engine::Spec;
use mudeck_model::Text;
use serde::{Deserialize, Serialize};

use super::effects;
use crate::support::Policy;
use crate::support::ec2::text;
use crate::support::fields::{as_list, given};
use crate::support::statements::SELF;

const SLOW_LOGS: [LogType; 2] = [LogType::SearchSlowLogs, LogType::IndexSlowLogs];

/// An OpenSearch or Elasticsearch domain.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Domain<T: Text = String> {
    #[effect(by = effects::engine, key = "engine_version elasticsearch_version")]
    pub engine: T,
    #[effect(
        by = effects::cluster,
        key = "instance_type=instance_type instance_count=instance_count zone_aware=zones \
               dedicated_masters=masters master_instance_type=master_type"
    )]
    pub cluster: Cluster<T>,
    #[effect(
        by = effects::storage,
        key = "ebs_type=volume_type ebs_size=size ebs_iops=iops ebs_throughput=throughput"
    )]
    pub storage: Storage<T>,
    #[effect(by = effects::network, key = "vpc=subnet_ids add_firewall_rules=group_ids")]
    pub network: Network<T>,
    #[effect(in_place)]
    pub snapshot_hour: i32,
    /// None where the nodes cannot do it.
    #[effect(by = effects::encryption, about = "encryption at rest")]
    pub encrypted: Option<bool>,
    #[effect(by = effects::encryption, about = "encryption between nodes")]
    pub encrypted_between_nodes: Option<bool>,
    /// AWS shows only its ARN, whatever was sent.
    #[effect(replaces, key = "kms_encryption_key_id")]
    pub kms_key: Option<T>,
    #[effect(in_place, about = "whether it requires HTTPS")]
    pub https_only: bool,
    #[effect(by = effects::blue_green, key = "advanced_options")]
    pub options: BTreeMap<String, T>,
    #[effect(in_place, key = "policies access_policies")]
    pub policy: Policy,
    #[effect(in_place)]
    pub slow_logs: T,
    #[effect(by = effects::blue_green)]
    pub cognito: Cognito<T>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cluster<T: Text = String> {
    pub instance_type: T,
    pub instance_count: i32,
    pub zones: i32,
    pub masters: i32,
    pub master_type: T,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Storage<T: Text = String> {
    /// Empty for the nodes' own disks.
    pub volume_type: T,
    pub size: i32,
    pub iops: Option<i32>,
    /// In MiB a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub throughput: Option<i32>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Network<T: Text = String> {
    pub subnet_ids: BTreeSet<T>,
    pub group_ids: BTreeSet<T>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cognito<T: Text = String> {
    pub user_pool_id: T,
    pub identity_pool_id: T,
    pub role_arn: T,
}

impl Domain {
    /// Leaves out the defaults that AWS adds beside what `want` sets.
    pub fn read(status: &DomainStatus, want: &Self) -> Self {
        let policy = Policy::parse(status.access_policies());
        let log = |kind| {
            status
                .log_publishing_options()?
                .get(kind)
                .filter(|option| option.enabled() == Some(true))?
                .cloud_watch_logs_log_group_arn()
        };
        let [search, index] =
            SLOW_LOGS.each_ref().map(|kind| log(kind).unwrap_or_default().trim_end_matches(":*"));
        let options = status
            .advanced_options()
            .into_iter()
            .flatten()
            .filter(|(key, _)| want.options.contains_key(*key));
        let storage =
            status.ebs_options().filter(|ebs| ebs.ebs_enabled() == Some(true)).map(|ebs| Storage {
                volume_type: text(ebs.volume_type().map(|kind| kind.as_str())),
                size: ebs.volume_size().unwrap_or_default(),
                iops: want.storage.iops.and(ebs.iops()),
                throughput: want.storage.throughput.and(ebs.throughput()),
            });
        let network = status.vpc_options().map(|vpc| Network {
            subnet_ids: vpc.subnet_ids().iter().cloned().collect(),
            group_ids: vpc.security_group_ids().iter().cloned().collect(),
        });
        let cognito = status
            .cognito_options()
            .filter(|cognito| cognito.enabled() == Some(true))
            .map(|cognito| Cognito {
                user_pool_id: text(cognito.user_pool_id()),
                identity_pool_id: text(cognito.identity_pool_id()),
                role_arn: text(cognito.role_arn()),
            });
        Self {
            engine: text(status.engine_version()),
            cluster: status.cluster_config().map(Cluster::read).unwrap_or_default(),
            storage: storage.unwrap_or_default(),
            network: network.unwrap_or_default(),
            snapshot_hour: status
                .snapshot_options()
                .and_then(|options| options.automated_snapshot_start_hour())
                .unwrap_or_default(),
            encrypted: Some(
                status
                    .encryption_at_rest_options()
                    .and_then(|options| options.enabled())
                    .unwrap_or_default(),
            ),
            encrypted_between_nodes: Some(
                status
                    .node_to_node_encryption_options()
                    .and_then(|options| options.enabled())
                    .unwrap_or_default(),
            ),
            kms_key: None,
            https_only: status
                .domain_endpoint_options()
                .and_then(|options| options.enforce_https())
                .unwrap_or_default(),
            options: options.map(|(key, value)| (key.clone(), value.clone())).collect(),
            policy: if policy == want.policy_for(status.domain_name()) {
                want.policy.clone()
            } else {
                policy.replace(status.domain_name(), SELF)
            },
            slow_logs: if search == index {
                search.to_owned()
            } else {
                format!("{search}, {index}")
            },
            cognito: cognito.unwrap_or_default(),
        }
    }

    /// The policy, with the domain's name in place of `#SELF`.
    pub fn policy_for(&self, name: &str) -> Policy {
        self.policy.replace(SELF, name)
    }

    pub fn cluster(&self) -> ClusterConfig {
        let Cluster { instance_type, instance_count, zones, masters, master_type } = &self.cluster;
        ClusterConfig::builder()
            .instance_type(instance_type.as_str().into())
            .instance_count(*instance_count)
            .zone_awareness_enabled(*zones > 1)
            .set_zone_awareness_config(
                (*zones > 1).then(|| {
                    ZoneAwarenessConfig::builder().availability_zone_count(*zones).build()
                }),
            )
            .dedicated_master_enabled(*masters > 0)
            .set_dedicated_master_count(Some(*masters).filter(|masters| *masters > 0))
            .set_dedicated_master_type(given(master_type).map(|size| size.as_str().into()))
            .build()
    }

    pub fn storage(&self) -> EbsOptions {
        let Storage { volume_type, size, iops, throughput } = &self.storage;
        let least = (volume_type == "gp3").then(|| least_for_gp3(*size));
        match volume_type.as_str() {
            "" => EbsOptions::builder().ebs_enabled(false).build(),
            kind => EbsOptions::builder()
                .ebs_enabled(true)
                .volume_type(kind.into())
                .volume_size(*size)
                .set_iops(iops.or(least.map(|(iops, _)| iops)))
                .set_throughput(throughput.or(least.map(|(_, throughput)| throughput)))
                .build(),
        }
    }

    pub fn network(&self) -> Option<VpcOptions> {
        let Network { subnet_ids, group_ids } = &self.network;
        (!subnet_ids.is_empty()).then(|| {
            VpcOptions::builder()
                .set_subnet_ids(as_list(subnet_ids))
                .set_security_group_ids(as_list(group_ids))
                .build()
        })
    }

    pub fn snapshots(&self) -> SnapshotOptions {
        SnapshotOptions::builder().automated_snapshot_start_hour(self.snapshot_hour).build()
    }

    pub fn encryption(&self) -> Option<EncryptionAtRestOptions> {
        self.encrypted.map(|on| {
            EncryptionAtRestOptions::builder()
                .enabled(on)
                .set_kms_key_id(self.kms_key.as_deref().and_then(given))
                .build()
        })
    }

    pub fn node_encryption(&self) -> Option<NodeToNodeEncryptionOptions> {
        self.encrypted_between_nodes
            .map(|on| NodeToNodeEncryptionOptions::builder().enabled(on).build())
    }

    pub fn endpoint(&self) -> DomainEndpointOptions {
        DomainEndpointOptions::builder()
            .enforce_https(self.https_only)
            .tls_security_policy(TlsSecurityPolicy::PolicyMinTls12201907)
            .build()
    }

    /// Gives whichever map the SDK takes.
    pub fn options<Map: FromIterator<(String, String)>>(&self) -> Option<Map> {
        (!self.options.is_empty()).then(|| self.options.clone().into_iter().collect())
    }

    /// Gives whichever map the SDK takes.
    pub fn logs<Map: FromIterator<(LogType, LogPublishingOption)>>(&self) -> Map {
        let option = LogPublishingOption::builder()
            .enabled(true)
            .cloud_watch_logs_log_group_arn(&self.slow_logs)
            .build();
        SLOW_LOGS.into_iter().map(|kind| (kind, option.clone())).collect()
    }

    pub fn cognito(&self) -> CognitoOptions {
        let Cognito { user_pool_id, identity_pool_id, role_arn } = &self.cognito;
        let options = CognitoOptions::builder().enabled(!user_pool_id.is_empty());
        options
            .set_user_pool_id(given(user_pool_id))
            .set_identity_pool_id(given(identity_pool_id))
            .set_role_arn(given(role_arn))
            .build()
    }
}

/// The least IOPS and throughput that AWS takes for a gp3 volume of this many GiB. It does not
/// raise them by itself when a volume grows.
pub fn least_for_gp3(size: i32) -> (i32, i32) {
    let iops = if size > 1024 { (size * 3).min(16_000) } else { 3000 };
    let throughput = if size > 170 { (250 * ((size - 1) / 3072 + 1)).min(1000) } else { 125 };
    (iops, throughput)
}

impl Cluster {
    fn read(config: &ClusterConfig) -> Self {
        let has_masters = config.dedicated_master_enabled() == Some(true);
        let zones = config
            .zone_awareness_config()
            .and_then(|zones| zones.availability_zone_count())
            .unwrap_or(2);
        Self {
            instance_type: text(config.instance_type().map(|size| size.as_str())),
            instance_count: config.instance_count().unwrap_or(1),
            zones: if config.zone_awareness_enabled() == Some(true) { zones } else { 1 },
            masters: config.dedicated_master_count().filter(|_| has_masters).unwrap_or_default(),
            master_type: text(
                config.dedicated_master_type().filter(|_| has_masters).map(|size| size.as_str()),
            ),
        }
    }
}
