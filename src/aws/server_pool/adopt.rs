//! Finds scaling groups, and writes them as a basket does.

use aws_sdk_autoscaling::types::AutoScalingGroup;

use super::attachment::Attachment;
use super::fleet::Fleet;
use super::group::ScalingGroup;
use super::notifications::{self, Notifications};
use super::policy::{self, Policy};
use super::schedule::{self, Schedule};
use super::service;
use super::template::Template;
use crate::role::{Profile, Role};
use crate::server::sizes;
use crate::support::describing::*;
use crate::support::ec2::text;
use crate::support::prelude::given;

pub struct Pools;

fn candidate(group: &AutoScalingGroup) -> Candidate {
    let template = group.launch_template().and_then(|it| it.launch_template_name());
    let obstacle = template.is_none().then_some("it has no launch template of its own");
    let candidate = Candidate::resource(ScalingGroup::INFO, group.auto_scaling_group_name());
    Candidate { extra: json!({"obstacle": obstacle, "template": template}), ..candidate }.noting(&[
        (group.warm_pool_configuration.is_some(), "its warm pool"),
        (!group.suspended_processes().is_empty(), "its suspended processes"),
        (group.max_instance_lifetime.is_some(), "its members' longest life"),
    ])
}

#[async_trait]
impl Adopter for Pools {
    fn permissions(&self) -> &'static str {
        "autoscaling:DescribeAutoScalingGroups ec2:DescribeLaunchTemplates"
    }

    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "firewall_rule", "role", "loadbalancer"]
    }

    fn layout_keys(&self) -> &'static [&'static [&'static str]] {
        &[&["image_id", "ami_id", "platform", "basis"]]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = &Aws::connect(cx).await?;
        let (groups, templates) = tokio::try_join!(
            aws.pages(aws.scaling_groups().describe_auto_scaling_groups(), |page| {
                page.auto_scaling_groups()
            }),
            aws.pages(aws.ec2().describe_launch_templates(), |page| page.launch_templates()),
        )?;
        let templates =
            templates.iter().map(|it| Candidate::part(Template::INFO, it.launch_template_name()));
        Ok(groups.iter().map(candidate).chain(templates).collect())
    }

    /// A group's entries go with it, so a cleanup needs none of them.
    async fn inside(
        &self,
        cx: &Context,
        pool: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if purpose == Purpose::Cleanup || !pool.is_resource {
            return Ok(Vec::new());
        }
        let (aws, group) = (&Aws::connect(cx).await?, pool.id().to_owned());
        let Some(found) = service::find(aws, &group).await? else { return Ok(Vec::new()) };
        let launch = found.launch_template();
        let id = text(launch.and_then(|it| it.launch_template_id()));
        let version = launch.and_then(|it| it.version());
        let listed = match id.as_str() {
            "" => None,
            id => super::template::versions(aws, id, version).await?.pop(),
        };
        if let Some(data) = listed.and_then(|version| version.launch_template_data) {
            pool.seen.spec["group_ids"] =
                json!(Template::read(&data, &Template::default()).group_ids);
        }
        let mut entries =
            vec![Candidate::entry(Fleet { group: group.clone(), ..Fleet::default() })];
        for balancer in found.target_group_arns().iter().chain(found.load_balancer_names()) {
            let (group, balancer) = (group.clone(), balancer.clone());
            entries.push(Candidate::entry(Attachment { group, balancer, rollout: None }));
        }
        for each in policy::listed(aws, &group).await? {
            let (group, name) = (group.clone(), text(each.policy_name()));
            let policy_type = text(each.policy_type());
            entries.push(Candidate::entry(Policy {
                group,
                name,
                policy_type,
                ..Policy::default()
            }));
        }
        for each in schedule::listed(aws, &group).await? {
            let (group, name) = (group.clone(), text(each.scheduled_action_name()));
            entries.push(Candidate::entry(Schedule { group, name, ..Schedule::default() }));
        }
        if let Some(first) = notifications::listed(aws, &group).await?.first() {
            let (topic, events) = (text(first.topic_arn()), Default::default());
            entries.push(Candidate::entry(Notifications { group, topic, events }));
        }
        Ok(entries)
    }

    fn basket_keys(&self, writer: &mut Writer, pool: &Object) -> Json {
        let inventory = writer.inventory;
        let name = pool.extra["template"].as_str().unwrap_or_default();
        let is_own = |it: &&Object| it.name == name && it.site == pool.site;
        let mut keys = match inventory.all(Template::INFO.name).find(is_own) {
            Some(template) => launch_keys(writer, template),
            None => json!({}),
        };
        for (key, field) in [
            ("min_size", "min_size"),
            ("max_size", "max_size"),
            ("default_cooldown", "cooldown"),
            ("health_check_type", "health_check"),
            ("health_check_grace_period", "grace_period"),
        ] {
            keys[key] = pool[field].clone();
        }
        keys["vpc"] = placement(writer, &pool["subnet_ids"], pool);
        keys["termination_policies"] = unless(&pool["termination_policies"], json!(["Default"]));
        keys["scale_in_protection"] = json!((pool["protects_newcomers"] == true).then_some("all"));
        let inside = |kind: &'static mudeck_engine::KindInfo| {
            inventory.all(kind.name).filter(move |entry| entry.parent == Some(pool.index))
        };
        inside(Fleet::INFO).for_each(|fleet| writer.claim("members", fleet));
        let joined: Vec<_> = inside(Attachment::INFO).map(|entry| &entry["balancer"]).collect();
        keys["loadbalancers"] = balancers_of(writer, &joined, pool);
        keys["scaling_policies"] = inside(Policy::INFO).map(|it| policy_keys(writer, it)).collect();
        let action = |entry: &Object| {
            writer.claim(&format!("schedule/{}", entry.text("name")), entry);
            let mut action = entry["action"].clone();
            action["action_name"] = entry["name"].clone();
            action
        };
        keys["schedule"] = inside(Schedule::INFO).map(action).collect();
        if let Some(entry) = inside(Notifications::INFO).next() {
            writer.claim("notifications", entry);
            let sibling = writer.sibling(entry.text("topic"), pool).map(|(_, name)| name);
            let topic = sibling.unwrap_or(entry.text("topic").to_owned());
            keys["notifications"] = json!({"topic": topic, "events": entry["events"]});
        }
        add_groups(writer, pool, &mut keys);
        keys
    }
}

fn launch_keys(writer: &mut Writer, found: &Object) -> Json {
    let (inventory, template) =
        (writer.inventory, found.settings::<Template>().unwrap_or_default());
    let is_user = |pool: &&Object| pool.extra["template"] == found.name && pool.site == found.site;
    if inventory.all(ScalingGroup::INFO.name).filter(is_user).count() == 1 {
        writer.claim("template", found);
    }
    // The image may be gone by now, and the pool must still compile.
    let image = json!({"id": template.image_id, "is_arm": sizes::is_arm(&template.size)});
    writer.choose(&format!("image {}", template.image_id), image);
    let profile = inventory.find(Profile::INFO.name, &template.profile, found);
    let role = profile
        .and_then(|profile| inventory.find(Role::INFO.name, profile.text("role"), found))
        .and_then(|role| writer.name_of(role));
    let device = |(name, device): (&String, &Json)| {
        let mut keys = device.clone();
        keys["device"] = json!(name);
        match device.get("volume_type") {
            Some(_) => keys["encrypted"] = json!(device["encrypted"] == true),
            None => keys["no_device"] = json!(device.get("virtual_name").is_none().then_some(true)),
        }
        keys
    };
    let script = Some(template.user_data.exposed()).filter(|script| !script.is_empty());
    json!({
        "size": template.size,
        "image_id": template.image_id,
        "iam_role": role.unwrap_or(template.profile),
        "associate_public_ip": given(&template.public_ip).map(|answer| answer == "yes"),
        "userdata_script": script.map(|script| writer.boot_script(&script)),
        "storage": entries(&found["devices"]).map(device).collect::<Json>(),
        "monitoring": template.monitoring,
        "ebs_optimized": template.ebs_optimized.then_some(true),
        "spot_price": template.spot_price,
        "shutdown_behavior": template.shutdown_behavior,
    })
}

fn policy_keys(writer: &mut Writer, entry: &Object) -> Json {
    if entry.text("policy_type") == "PredictiveScaling" {
        writer.lacks(format!("the predictive policy {}", entry.text("name")));
        return Json::Null;
    }
    writer.claim(&format!("policy/{}", entry.text("name")), entry);
    let mut keys = entry["rule"].clone();
    keys["name"] = entry["name"].clone();
    keys["policy_type"] = entry["policy_type"].clone();
    let path = "/target_tracking_configuration/customized_metric_specification/dimensions";
    if let Some(dimensions) = keys.pointer_mut(path) {
        let listed = entries(dimensions).map(|(name, value)| json!({"name": name, "value": value}));
        *dimensions = listed.collect();
    }
    keys
}
