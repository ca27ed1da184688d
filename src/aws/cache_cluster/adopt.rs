//! Finds caches, and writes them as a basket does.

use super::groups::{ParameterGroup, SubnetGroup};
use super::layout::parameters_label;
use super::service::tags_of;
use super::settings::{Cache, MEMCACHED, Memcached};
use super::snapshot::Snapshot;
use crate::support::datastore::{ENGINE_VERSION, parameters};
use crate::support::describing::*;
use crate::support::{final_snapshot, kms};

pub struct Caches;

#[async_trait]
impl Adopter for Caches {
    fn permissions(&self) -> &'static str {
        "elasticache:DescribeReplicationGroups elasticache:DescribeCacheClusters
         elasticache:DescribeCacheSubnetGroups elasticache:DescribeCacheParameterGroups
         elasticache:DescribeSnapshots elasticache:ListTagsForResource kms:DescribeKey"
    }

    fn sweep_permissions(&self) -> &'static str {
        self.permissions().trim_end_matches("kms:DescribeKey")
    }

    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "firewall_rule"]
    }

    fn group(&self) -> Group {
        Group::Storage
    }

    fn layout_keys(&self) -> &'static [&'static [&'static str]] {
        &[&["engine_version"]]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = &Aws::connect(cx).await?;
        let caches = aws.caches();
        let (groups, clusters, subnets, parameters, snapshots) = tokio::try_join!(
            aws.pages(caches.describe_replication_groups(), |page| page.replication_groups()),
            aws.pages(caches.describe_cache_clusters(), |page| page.cache_clusters()),
            aws.pages(caches.describe_cache_subnet_groups(), |page| page.cache_subnet_groups()),
            aws.pages(caches.describe_cache_parameter_groups(), |page| page
                .cache_parameter_groups()),
            aws.pages(caches.describe_snapshots().snapshot_source("manual"), |page| page
                .snapshots()),
        )?;
        let mut candidates = Vec::new();
        for group in groups {
            let obstacle = (group.cluster_enabled == Some(true)).then_some("it is sharded");
            let candidate =
                Candidate::resource(Cache::INFO, group.replication_group_id()).noting(&[
                    (group.auth_token_enabled == Some(true), "its password"),
                    (!group.user_group_ids().is_empty(), "its users"),
                    (!group.log_delivery_configurations().is_empty(), "the delivery of its logs"),
                ]);
            candidates.push(Candidate { extra: json!({"obstacle": obstacle}), ..candidate });
        }
        for cluster in clusters.iter().filter(|cluster| cluster.replication_group_id.is_none()) {
            let obstacle =
                (cluster.engine() != Some(MEMCACHED)).then_some("it is in no replication group");
            let candidate = Candidate::resource(Memcached::INFO, cluster.cache_cluster_id());
            candidates.push(Candidate { extra: json!({"obstacle": obstacle}), ..candidate });
        }
        candidates.extend(
            subnets
                .iter()
                .map(|it| Candidate::part(SubnetGroup::INFO, it.cache_subnet_group_name())),
        );
        let own = parameters.iter().filter_map(|group| group.cache_parameter_group_name());
        let own = own.filter(|name| !name.starts_with("default."));
        candidates.extend(own.map(|name| Candidate::part(ParameterGroup::INFO, name)));
        for snapshot in snapshots {
            let tags = tags_of(aws, snapshot.arn()).await?.filter(final_snapshot::is_a_deploys);
            let candidate = Candidate::part(Snapshot::INFO, snapshot.snapshot_name());
            candidates.extend(tags.is_some().then_some(Candidate { tags, ..candidate }));
        }
        Ok(candidates)
    }

    async fn inside(
        &self,
        cx: &Context,
        cache: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if cache.is_resource && purpose != Purpose::Cleanup {
            let key = kms::unless_default(&Aws::connect(cx).await?, cache.text("kms_key")).await?;
            cache.extra["kms_key_id"] = key.into();
        }
        Ok(Vec::new())
    }

    fn basket_keys(&self, writer: &mut Writer, cache: &Object) -> Json {
        let (inventory, is_memcached) = (writer.inventory, cache.is(Memcached::INFO));
        let subnets = inventory.find(SubnetGroup::INFO.name, cache.text("subnet_group"), cache);
        // Valkey and Redis are asked for by two numbers, and show three.
        let numbers =
            cache.seen.get(ENGINE_VERSION).split('.').take(if is_memcached { 3 } else { 2 });
        let mut keys = json!({
            "engine_version": numbers.collect::<Vec<_>>().join("."),
            "vpc": subnets.map(|group| subnet_group(writer, group, cache)),
            "port": unless(&cache["port"], if is_memcached { 11_211 } else { 6379 }),
            "kms_key_id": cache.extra["kms_key_id"],
            "snapshot_retention_limit": cache["snapshot_days"],
            "preferred_maintenance_window": cache["maintenance_window"],
            "auto_minor_version_upgrade": cache["upgrades_minor"],
            "notification_arn": cache["topic"],
        });
        for key in [
            "engine",
            "size",
            "node_count",
            "multi_az",
            "transit_encryption",
            "at_rest_encryption",
            "snapshot_window",
        ] {
            keys[key] = cache[key].clone();
        }
        if let Some(group) =
            inventory.find(ParameterGroup::INFO.name, cache.text("parameter_group"), cache)
        {
            claim_unless_shared(
                writer,
                &parameters_label(group.text("family")),
                group,
                "parameter_group",
            );
            keys["parameter_group_family"] = group["family"].clone();
            keys["parameter_group_parameters"] = parameters::keys_of(&group["parameters"]);
        }
        add_groups(writer, cache, &mut keys);
        keys
    }
}
