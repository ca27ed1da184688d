//! What a balancer says of its targets.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_sdk_elasticloadbalancingv2::types::{TargetHealth, TargetHealthStateEnum};
use mudeck_engine::Traffic;
use mudeck_model::Rollout;

use crate::support::ec2::text;
use crate::support::prelude::*;

/// A target is registered whatever its health, which its note gives.
pub const STATES: States = States {
    vocabulary: Vocabulary::Enum(TargetHealthStateEnum::values),
    meanings: &[
        ("healthy unhealthy initial unused unavailable", Meaning::Ready),
        ("draining", Meaning::Deleting(DRAINING)),
        ("unhealthy.draining", Meaning::Ready),
    ],
};

const DRAINING: &str = "the balancer is draining it";

pub struct Health {
    pub is_healthy: bool,
    pub phase: Phase,
    /// Its state, with the health check's own reason.
    pub words: String,
}

/// The targets of one group or one classic balancer, by their ids.
#[derive(Default)]
pub struct Targets(pub BTreeMap<String, Health>);

impl Targets {
    /// `group` is a target group's ARN, or a classic balancer's name. One that is not there, or not
    /// known yet, has none.
    pub async fn of(aws: &Aws, group: &str) -> Result<Arc<Self>> {
        let read = async {
            match group {
                "" => Ok(Self::default()),
                arn if arn.starts_with("arn:") => Self::of_group(aws, arn).await,
                name => Self::of_classic(aws, name).await,
            }
        };
        aws.cx.shared_read(group, read).await
    }

    async fn of_group(aws: &Aws, arn: &str) -> Result<Self> {
        let request = aws.balancers().describe_target_health().target_group_arn(arn);
        let reply = aws.read(request).await.found()?;
        let health = |health: &TargetHealth| {
            let state = health.state().map(AsRef::as_ref);
            Health {
                is_healthy: health.state() == Some(&TargetHealthStateEnum::Healthy),
                phase: STATES.phase_of(state, None).unwrap_or_default(),
                words: Vec::from_iter(state.into_iter().chain(health.description())).join(": "),
            }
        };
        let listed = reply.iter().flat_map(|reply| reply.target_health_descriptions());
        let by_id =
            listed.filter_map(|it| Some((text(it.target()?.id()), health(it.target_health()?))));
        Ok(Self(by_id.collect()))
    }

    async fn of_classic(aws: &Aws, name: &str) -> Result<Self> {
        let request = aws.classic().describe_instance_health().load_balancer_name(name);
        let reply = aws.read(request).await.found()?;
        let listed = reply.iter().flat_map(|reply| reply.instance_states()).map(|each| {
            let reason = each.description().filter(|words| *words != "N/A");
            let is_draining = text(reason).contains("deregistration currently in progress");
            let health = Health {
                is_healthy: each.state() == Some("InService") && !is_draining,
                phase: if is_draining { Phase::Deleting(DRAINING.into()) } else { Phase::Ready },
                words: Vec::from_iter(each.state().into_iter().chain(reason)).join(": "),
            };
            (text(each.instance_id()), health)
        });
        Ok(Self(listed.collect()))
    }

    /// Why a target is not healthy. None if it is.
    pub fn complaint(&self, id: &str) -> Option<String> {
        match self.0.get(id) {
            Some(health) if health.is_healthy => None,
            Some(health) => Some(format!("{id} is {}", health.words)),
            None => Some(format!("{id} is not listed as a target yet")),
        }
    }

    /// The traffic of an entry that stands for these targets.
    pub fn traffic(&self, group: &str, ids: &[&str], rollout: Option<Rollout>) -> Traffic {
        let complaints: Vec<_> = ids.iter().filter_map(|id| self.complaint(id)).collect();
        Traffic {
            group: group.to_owned(),
            own: ids.len() - complaints.len(),
            healthy: self.0.values().filter(|health| health.is_healthy).count(),
            complaint: complaints.into_iter().next(),
            rollout: rollout.unwrap_or_default(),
        }
    }
}
