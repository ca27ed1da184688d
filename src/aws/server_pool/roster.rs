//! A group's members, as Auto Scaling, EC2 and the balancers see them.

use std::sync::Arc;

use aws_sdk_autoscaling::types::{
    Activity, AutoScalingGroup, Instance, LaunchTemplateSpecification, LifecycleState,
    ScalingActivityStatusCode,
};
use mudeck_provider::remote::{Member, Members};

use super::service;
use crate::loadbalancer::health::Targets;
use crate::support::ec2::{filter, text};
use crate::support::machine;
use crate::support::prelude::*;

/// AWS tries for a day, and a launch that has failed so often will not mend itself.
const MOST_FAILED_LAUNCHES: usize = 3;

/// In the form of `template::REVISION`.
pub fn revision_of(template: Option<&LaunchTemplateSpecification>) -> String {
    let words = |it: &LaunchTemplateSpecification| {
        format!("{}:{}", text(it.launch_template_id()), text(it.version()))
    };
    template.map(words).unwrap_or_default()
}

pub fn specification(revision: &str) -> LaunchTemplateSpecification {
    let (id, version) = revision.split_once(':').unwrap_or_default();
    LaunchTemplateSpecification::builder().launch_template_id(id).version(version).build()
}

pub fn in_service(group: &AutoScalingGroup) -> impl Iterator<Item = &Instance> {
    group.instances().iter().filter(|it| it.lifecycle_state() == Some(&LifecycleState::InService))
}

pub fn ids<'a>(members: impl Iterator<Item = &'a Instance>) -> Vec<&'a str> {
    let mut ids: Vec<_> = members.filter_map(Instance::instance_id).collect();
    ids.sort_unstable();
    ids
}

/// The revision of a member that has another than this, and is not on its way out.
pub fn other_revision(group: &AutoScalingGroup, revision: &str) -> Option<String> {
    let stays = |member: &&Instance| {
        let state = text(member.lifecycle_state().map(AsRef::as_ref));
        state == "InService" || state.starts_with("Pending")
    };
    // An adopted group may ask for `$Latest`, and its members show only numbers.
    let staying = group.instances().iter().filter(stays).filter(|_| !revision.contains('$'));
    staying.map(|member| revision_of(member.launch_template())).find(|each| each != revision)
}

/// What each of the group's balancers says of its targets.
pub struct Balancers(Vec<Arc<Targets>>);

impl Balancers {
    pub async fn of(aws: &Aws, group: &AutoScalingGroup) -> Result<Self> {
        let mut all = Vec::new();
        for each in group.target_group_arns().iter().chain(group.load_balancer_names()) {
            all.push(Targets::of(aws, each).await?);
        }
        Ok(Self(all))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Why a member is not healthy. None if it is, in every one.
    pub fn complaint(&self, id: &str) -> Option<String> {
        self.0.iter().find_map(|targets| targets.complaint(id))
    }

    /// Whether any of them has this member as a healthy target.
    pub fn is_served_by(&self, id: &str) -> bool {
        self.0.iter().any(|targets| targets.complaint(id).is_none())
    }
}

/// The members that are running, for their rows and for logging in.
pub async fn members(aws: &Aws, group: &AutoScalingGroup) -> Result<Members> {
    let own = filter("tag:aws:autoscaling:groupName", &text(group.auto_scaling_group_name()));
    let running = machine::running(aws, Some(vec![own])).await?;
    let balancers = Balancers::of(aws, group).await?;
    let member = |listed: &Instance| {
        let id = listed.instance_id()?;
        let instance = running.iter().find(|instance| instance.instance_id() == Some(id))?;
        let health = match (listed.lifecycle_state(), balancers.complaint(id)) {
            (Some(state), _) if *state != LifecycleState::InService => {
                state.as_str().to_lowercase()
            }
            (_, Some(complaint)) => complaint.replacen(&format!("{id} is "), "", 1),
            (_, None) => text(listed.health_status()).to_lowercase(),
        };
        let version = text(listed.launch_template().and_then(|it| it.version()));
        Some(Member {
            id: id.to_owned(),
            note: format!("{health} (version {version})"),
            is_unhealthy: listed
                .health_status()
                .is_some_and(|it| it.eq_ignore_ascii_case("unhealthy"))
                || balancers.0.iter().any(|targets| targets.is_failing(id)),
            private_ip: text(instance.private_ip_address()),
            public_ip: text(instance.public_ip_address()),
            zone: text(listed.availability_zone()),
        })
    };
    let mut members: Vec<_> = group.instances().iter().filter_map(member).collect();
    members.sort_by(|one, other| one.id.cmp(&other.id));
    Ok(Members(members))
}

/// Gives the pool's rows the members that it has now.
pub async fn show_members(aws: &Aws, part: &Address, group: &AutoScalingGroup) -> Result<()> {
    let members = members(aws, group).await?;
    aws.cx.amend_outputs(&part.resource(), |outputs| outputs.set(MEMBERS, &members));
    Ok(())
}

/// The id of each of a group's latest activities that failed, with AWS's reason, newest first. The
/// call that makes a group succeeds even if every launch fails.
#[derive(Default)]
pub struct Failures(Vec<(String, String)>);

impl Failures {
    pub async fn of(aws: &Aws, group: &AutoScalingGroup) -> Result<Self> {
        use ScalingActivityStatusCode::{Cancelled, Failed};
        let activities = service::activities(aws, &text(group.auto_scaling_group_name())).await?;
        let has_failed = |it: &&Activity| matches!(it.status_code(), Some(Failed | Cancelled));
        let failed = activities.iter().take_while(has_failed);
        Ok(Self(failed.map(|it| (text(it.activity_id()), text(it.status_message()))).collect()))
    }

    pub fn last_id(&self) -> Option<&str> {
        self.0.first().map(|(id, _)| id.as_str())
    }

    /// Only those after the one with this id.
    pub fn since(self, earlier: Option<&str>) -> Self {
        Self(self.0.into_iter().take_while(|(id, _)| Some(id.as_str()) != earlier).collect())
    }

    pub fn reason(&self) -> Option<&str> {
        self.0.first().map(|(_, reason)| reason.as_str())
    }

    pub fn are_hopeless(&self) -> bool {
        self.0.len() >= MOST_FAILED_LAUNCHES
    }
}

/// How far a group is from having the members that it should.
pub struct Capacity {
    in_service: usize,
    desired: usize,
    failures: Failures,
}

impl Capacity {
    /// `since` is the id of the last failure that does not count.
    pub async fn of(aws: &Aws, group: &AutoScalingGroup, since: Option<&str>) -> Result<Self> {
        let desired = group.desired_capacity.unwrap_or_default().try_into().unwrap_or_default();
        let in_service = in_service(group).count();
        let failures = match in_service < desired {
            true => Failures::of(aws, group).await?.since(since),
            false => Failures::default(),
        };
        Ok(Self { in_service, desired, failures })
    }

    pub fn words(&self) -> String {
        let count = format!("{} of {} in service", self.in_service, self.desired);
        self.failures.reason().map_or(count.clone(), |reason| format!("{count}: {reason}"))
    }

    pub fn health(&self) -> Health {
        HealthState::of_members(self.in_service, self.desired).because(self.words())
    }

    pub fn phase(&self) -> Phase {
        if self.in_service >= self.desired {
            Phase::Ready
        } else if self.failures.are_hopeless() {
            Phase::Stuck(self.words())
        } else {
            Phase::Pending(self.words())
        }
    }
}
