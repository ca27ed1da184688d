//! Finds search domains, and writes them as a basket does.

use std::collections::BTreeMap;

use super::{Domain, LogAccess};
use crate::support::describing::*;
use crate::support::outputs::ARN;

pub struct Domains;

/// What AWS sets by itself.
const USUAL_OPTIONS: [(&str, &str); 4] = [
    ("rest.action.multi.allow_explicit_index", "true"),
    ("override_main_response_version", "false"),
    ("indices.fielddata.cache.size", "20"),
    ("indices.query.bool.max_clause_count", "1024"),
];

#[async_trait]
impl Adopter for Domains {
    fn permissions(&self) -> &'static str {
        "es:ListDomainNames"
    }

    fn sweep_permissions(&self) -> &'static str {
        "es:ListDomainNames es:DescribeDomain es:ListTags"
    }

    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "firewall_rule"]
    }

    fn layout_keys(&self) -> &'static [&'static [&'static str]] {
        &[&["engine_version", "elasticsearch_version"]]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let listed = aws.read(aws.search().list_domain_names()).await?;
        Ok(listed
            .domain_names()
            .iter()
            .map(|domain| Candidate::resource(Domain::INFO, domain.domain_name()))
            .collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        domain: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if !domain.is(Domain::INFO) {
            return Ok(Vec::new());
        }
        if purpose == Purpose::Cleanup {
            return Ok(vec![Candidate {
                name: "log-access".into(),
                ..Candidate::entry(LogAccess {
                    group: domain.text("slow_logs").to_owned(),
                    ..LogAccess::default()
                })
            }]);
        }
        let aws = Aws::connect(cx).await?;
        let Some(status) =
            aws.read(aws.search().describe_domain().domain_name(&domain.name)).await?.domain_status
        else {
            return Ok(Vec::new());
        };
        let is_usual =
            |key: &str, value: &str| value.is_empty() || USUAL_OPTIONS.contains(&(key, value));
        let options = status
            .advanced_options()
            .into_iter()
            .flatten()
            .filter(|(key, value)| !is_usual(key, value));
        let iops = status
            .ebs_options()
            .and_then(|ebs| ebs.iops())
            .filter(|iops| *iops > 3000 || domain["storage"]["volume_type"] == "io1");
        let options: BTreeMap<_, _> = options.collect();
        domain.extra = json!({"options": options, "iops": iops});
        domain.notes = present(&[
            (
                status
                    .advanced_security_options()
                    .is_some_and(|options| options.enabled() == Some(true)),
                "fine-grained access control",
            ),
            (
                status.cluster_config().is_some_and(|cluster| cluster.warm_enabled() == Some(true)),
                "its UltraWarm nodes",
            ),
            (
                status
                    .domain_endpoint_options()
                    .is_some_and(|options| options.custom_endpoint_enabled() == Some(true)),
                "its custom endpoint",
            ),
            (
                status
                    .encryption_at_rest_options()
                    .is_some_and(|options| options.kms_key_id().is_some()),
                "which KMS key it has, unless you add `kms_encryption_key_id`",
            ),
        ]);
        Ok(Vec::new())
    }

    fn basket_keys(&self, writer: &mut Writer, domain: &Object) -> Json {
        let (cluster, storage) = (&domain["cluster"], &domain["storage"]);
        let group = domain.text("slow_logs").split(", ").find(|arn| !arn.is_empty());
        let slow_logs = group.map(|arn| {
            writer
                .sibling(arn, domain)
                .map_or(arn.rsplit(":log-group:").next().unwrap_or(arn).to_owned(), |(_, name)| {
                    name
                })
        });
        let own = domain.seen.get(ARN).replace(&format!("/{}", domain.name), "/#SELF");
        let mut policy = domain["policy"].clone();
        for statement in
            policy.get_mut("Statement").and_then(Json::as_array_mut).into_iter().flatten()
        {
            if texts(&statement["Resource"]).eq([&*format!("{own}/*")]) {
                statement.as_object_mut().map(|fields| fields.remove("Resource"));
            }
        }
        let ebs_type = match &storage["volume_type"] {
            volume_type if volume_type == "" => json!("none"),
            volume_type if domain.extra["iops"].is_null() => unless(volume_type, "gp3"),
            volume_type => volume_type.clone(),
        };
        let master_type = unless(&cluster["master_type"], cluster["instance_type"].clone());
        let mut keys = json!({
            "engine_version": domain["engine"],
            "instance_type": cluster["instance_type"],
            "instance_count": cluster["instance_count"],
            "zone_aware": cluster["zones"] != 1,
            "dedicated_masters": cluster["masters"],
            "master_instance_type": master_type,
            "ebs_type": ebs_type,
            "ebs_size": unless(&unless(&storage["size"], 20), 0),
            "ebs_iops": domain.extra["iops"],
            "snapshot_hour": domain["snapshot_hour"],
            "slow_logs": slow_logs,
            "advanced_options": domain.extra["options"],
            "access_policies": policy,
            "cognito": (domain["cognito"]["user_pool_id"] != "").then_some(&domain["cognito"]),
            "vpc": placement(writer, &domain["network"]["subnet_ids"], domain),
        });
        add_groups(writer, domain, &mut keys);
        keys
    }
}
