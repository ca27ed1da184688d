//! Finds databases, and writes them as a basket does.

use mudeck_model::Tags;
use mudeck_provider::adoption::bare_number;

use super::engine::{self, Dialect, WORDS, is_aurora};
use super::engine_groups::{options_label, parameters_label};
use super::option_group::OptionGroup;
use super::parameter_group::ParameterGroup;
use super::secret::LoginSecret;
use super::settings::{Cluster, ClusterMember, Database, Replica};
use super::snapshot::Snapshot;
use super::subnet_group::SubnetGroup;
use crate::support::datastore::{ENGINE_VERSION, parameters};
use crate::support::describing::*;
use crate::support::{final_snapshot, kms, secrets};

pub struct Databases;

/// RDS lists DocumentDB's and Neptune's too.
fn is_offered(engine: Option<&str>) -> bool {
    engine.is_some_and(|engine| WORDS.contains(&engine))
}

async fn databases(aws: &Aws) -> Result<Vec<Candidate>> {
    let (instances, clusters) = tokio::try_join!(
        aws.pages(aws.rds().describe_db_instances(), |page| page.db_instances()),
        aws.pages(aws.rds().describe_db_clusters(), |page| page.db_clusters()),
    )?;
    let mut candidates = Vec::new();
    for instance in instances.iter().filter(|instance| is_offered(instance.engine())) {
        let name = instance.db_instance_identifier();
        let candidate = match instance.read_replica_source_db_instance_identifier() {
            _ if instance.db_cluster_identifier.is_some() => {
                Candidate::part(ClusterMember::INFO, name)
            }
            Some(_) => Candidate::resource(Replica::INFO, name),
            None => Candidate::resource(Database::INFO, name),
        };
        let candidate = candidate.noting(&[
            (instance.monitoring_interval.is_some_and(|it| it > 0), "its enhanced monitoring"),
            (instance.performance_insights_enabled == Some(true), "Performance Insights"),
            (instance.iam_database_authentication_enabled == Some(true), "its IAM authentication"),
        ]);
        candidates.push(Candidate { tags: Some(tags_in!(instance.tag_list())), ..candidate });
    }
    for cluster in
        clusters.iter().filter(|it| is_offered(it.engine()) && it.engine().is_some_and(is_aurora))
    {
        let candidate = Candidate::resource(Cluster::INFO, cluster.db_cluster_identifier());
        let candidate = candidate
            .noting(&[(cluster.global_cluster_identifier.is_some(), "its global cluster")]);
        candidates.push(Candidate { tags: Some(tags_in!(cluster.tag_list())), ..candidate });
    }
    Ok(candidates)
}

async fn groups(aws: &Aws) -> Result<Vec<Candidate>> {
    let rds = aws.rds();
    let (subnets, of_instances, of_clusters, options) = tokio::try_join!(
        aws.pages(rds.describe_db_subnet_groups(), |page| page.db_subnet_groups()),
        aws.pages(rds.describe_db_parameter_groups(), |page| page.db_parameter_groups()),
        aws.pages(rds.describe_db_cluster_parameter_groups(), |page| page
            .db_cluster_parameter_groups()),
        aws.pages(rds.describe_option_groups(), |page| page.option_groups_list()),
    )?;
    let parameters = |name, is_for_cluster| {
        let group = ParameterGroup { is_for_cluster, ..ParameterGroup::default() };
        Candidate::part(ParameterGroup::INFO, name).found_by(group)
    };
    let mut candidates: Vec<_> =
        of_instances.iter().map(|it| parameters(it.db_parameter_group_name(), false)).collect();
    candidates.extend(
        of_clusters.iter().map(|it| parameters(it.db_cluster_parameter_group_name(), true)),
    );
    candidates.extend(
        options.iter().map(|it| Candidate::part(OptionGroup::INFO, it.option_group_name())),
    );
    candidates.retain(|candidate| {
        !["default.", "default:"].iter().any(|it| candidate.name.starts_with(it))
    });
    candidates.extend(
        subnets.iter().map(|it| Candidate::part(SubnetGroup::INFO, it.db_subnet_group_name())),
    );
    Ok(candidates)
}

/// Only those that a deploy made.
async fn snapshots_and_secrets(aws: &Aws) -> Result<Vec<Candidate>> {
    let rds = aws.rds();
    let (of_instances, of_clusters, secrets) = tokio::try_join!(
        aws.pages(rds.describe_db_snapshots().snapshot_type("manual"), |page| page.db_snapshots()),
        aws.pages(rds.describe_db_cluster_snapshots().snapshot_type("manual"), |page| page
            .db_cluster_snapshots()),
        secrets::made_for(aws, "database", LoginSecret::INFO),
    )?;
    let snapshot = |name, tags: Tags, is_of_cluster| {
        let is_ours = final_snapshot::is_a_deploys(&tags);
        let candidate = Candidate { tags: Some(tags), ..Candidate::part(Snapshot::INFO, name) };
        is_ours.then(|| candidate.found_by(Snapshot { is_of_cluster, ..Snapshot::default() }))
    };
    let of_instances = of_instances
        .iter()
        .map(|it| snapshot(it.db_snapshot_identifier(), tags_in!(it.tag_list()), false));
    let of_clusters = of_clusters
        .iter()
        .map(|it| snapshot(it.db_cluster_snapshot_identifier(), tags_in!(it.tag_list()), true));
    Ok(of_instances.chain(of_clusters).flatten().chain(secrets).collect())
}

#[async_trait]
impl Adopter for Databases {
    fn permissions(&self) -> &'static str {
        "rds:DescribeDBInstances rds:DescribeDBClusters rds:DescribeDBSubnetGroups
         rds:DescribeDBParameterGroups rds:DescribeDBClusterParameterGroups rds:DescribeOptionGroups
         rds:DescribeDBSnapshots rds:DescribeDBClusterSnapshots rds:ListTagsForResource
         secretsmanager:ListSecrets secretsmanager:DescribeSecret kms:DescribeKey"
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
        &[
            &["engine_version"],
            &["master_user"],
            &["db_name"],
            &["manage_master_user_password", "auth_vault"],
        ]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = &Aws::connect(cx).await?;
        let (first, second, third) =
            tokio::try_join!(databases(aws), groups(aws), snapshots_and_secrets(aws))?;
        Ok([first, second, third].concat())
    }

    async fn inside(
        &self,
        cx: &Context,
        database: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if database.is_resource && purpose != Purpose::Cleanup {
            let key =
                kms::unless_default(&Aws::connect(cx).await?, database.text("kms_key")).await?;
            database.extra = json!({"kms_key_id": key});
        }
        Ok(Vec::new())
    }

    fn basket_keys(&self, writer: &mut Writer, database: &Object) -> Json {
        let (engine, inventory) = (database.text("engine"), writer.inventory);
        let subnets =
            inventory.find(SubnetGroup::INFO.name, database.text("subnet_group"), database);
        let mut keys = json!({
            "engine": engine,
            "vpc": subnets.map(|group| subnet_group(writer, group, database)),
            "kms_key_id": database.extra["kms_key_id"],
            "port": unless(&database["port"], Dialect::of(engine).port()),
            "backup_retention_period": database["backup_days"],
            "preferred_backup_window": database["backup_window"],
            "preferred_maintenance_window": database["maintenance_window"],
            "cloudwatch_logs": database["logs"],
        });
        if database.is(Replica::INFO) {
            keys["read_replica_of"] = source(writer, database);
        } else {
            // The release that it runs may be too old for AWS to list.
            let version = database.seen.get(ENGINE_VERSION);
            writer.choose(
                &engine::choice_key(engine, version),
                json!({"version": version, "family": family(inventory, database)}),
            );
            keys["engine_version"] = version.into();
            for key in ["master_user", "db_name", "storage_encrypted"] {
                keys[key] = database[key].clone();
            }
            keys["manage_master_user_password"] = database["is_password_managed"].clone();
            if database["is_password_managed"] != true {
                writer.lacks(
                    "its password, which stays as it is until a client or `auth_vault` needs one",
                );
            }
        }
        match database.is(Cluster::INFO) {
            true => add_cluster_keys(writer, database, &mut keys),
            false => add_instance_keys(writer, database, &mut keys),
        }
        add_groups(writer, database, &mut keys);
        keys
    }
}

fn source(writer: &Writer, replica: &Object) -> Json {
    let handle = replica.text("read_replica_of");
    writer.sibling(handle, replica).map_or(json!({"id": handle}), |(_, name)| json!({"name": name}))
}

fn family<'a>(inventory: &'a Inventory, database: &'a Object) -> &'a str {
    let name = database.text("parameter_group");
    let own = inventory.find(ParameterGroup::INFO.name, name, database);
    own.map_or(name.trim_start_matches("default."), |group| group.text("family"))
}

/// The parameters of the group that an instance or a cluster has. That is claimed if nothing else
/// has it.
fn parameters_of(writer: &mut Writer, owner: &Object) -> Json {
    let found = writer.inventory.called(owner.text("parameter_group"), owner).into_iter();
    let mut found = found.filter(|it| {
        it.is(ParameterGroup::INFO) && it["is_for_cluster"] == owner.is(Cluster::INFO)
    });
    let Some(group) = found.next() else { return Json::Null };
    claim_unless_shared(
        writer,
        &parameters_label(owner.is(Cluster::INFO), group.text("family")),
        group,
        "parameter_group",
    );
    parameters::keys_of(&group["parameters"])
}

fn add_shared_keys(writer: &mut Writer, instance: &Object, keys: &mut Json) {
    keys["size"] = instance["size"].clone();
    keys["publicly_accessible"] = instance["publicly_accessible"].clone();
    keys["auto_minor_version_upgrade"] = instance["upgrades_minor"].clone();
    keys["db_parameter_group_parameters"] = parameters_of(writer, instance);
}

fn add_instance_keys(writer: &mut Writer, database: &Object, keys: &mut Json) {
    add_shared_keys(writer, database, keys);
    for key in ["storage", "storage_type", "multi_az"] {
        keys[key] = database[key].clone();
    }
    keys["max_storage"] = unless(&database["max_storage"], 0);
    let is_chosen =
        database.text("storage_type").starts_with("io") || database["iops"].as_i64() > Some(12_000);
    keys["iops"] = if is_chosen { database["iops"].clone() } else { Json::Null };
    if matches!(Dialect::of(database.text("engine")), Dialect::Oracle | Dialect::SqlServer) {
        keys["license_model"] = database["license_model"].clone();
    }
    if let Some(group) =
        writer.inventory.find(OptionGroup::INFO.name, database.text("option_group"), database)
    {
        claim_unless_shared(
            writer,
            &options_label(group.text("major_version")),
            group,
            "option_group",
        );
        keys["option_group_options"] = group["options"].clone();
    }
}

fn add_cluster_keys(writer: &mut Writer, cluster: &Object, keys: &mut Json) {
    let members = writer.inventory.having(ClusterMember::INFO.name, "cluster", &cluster.name);
    let members: Vec<_> = members.filter(|member| member.site == cluster.site).collect();
    for (number, member) in (1..).zip(&members) {
        writer.claim(&super::aurora::member_label(number), member);
    }
    match members.first() {
        Some(first) => add_shared_keys(writer, first, keys),
        None => keys["size"] = super::keys::SERVERLESS.into(),
    }
    keys["cluster_node_count"] = members.len().max(1).into();
    keys["cluster_parameter_group_parameters"] = parameters_of(writer, cluster);
    let range = &cluster["scaling"];
    if keys["size"] == super::keys::SERVERLESS && !range.is_null() {
        let capacity =
            |key: &str| bare_number(&range[key].as_f64().unwrap_or_default().to_string());
        keys["serverless_scaling"] = json!({
            "min_capacity": capacity("min_capacity"),
            "max_capacity": capacity("max_capacity"),
            "seconds_until_auto_pause": range["seconds_until_auto_pause"],
        });
    }
}
