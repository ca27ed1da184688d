//! What a balancer says of its targets.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_sdk_elasticloadbalancingv2::types::{
    TargetHealth, TargetHealthReasonEnum, TargetHealthStateEnum,
};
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

pub struct Standing {
    pub is_healthy: bool,
    /// What a viewer is told. One that is not healthy may still be starting, or have no check.
    pub state: HealthState,
    pub phase: Phase,
    /// Its state, with the health check's own reason.
    pub words: String,
}

/// The targets of one group or one classic balancer, by their ids.
#[derive(Default)]
pub struct Targets(pub BTreeMap<String, Standing>);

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
            Standing {
                state: match (health.state(), health.reason()) {
                    (Some(TargetHealthStateEnum::Healthy), _)
                    | (_, Some(TargetHealthReasonEnum::HealthCheckDisabled)) => HealthState::Ok,
                    (Some(TargetHealthStateEnum::Unhealthy), _) => HealthState::Down,
                    (Some(TargetHealthStateEnum::Unavailable) | None, _) => HealthState::Unknown,
                    _ => HealthState::Degraded,
                },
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
            let health = Standing {
                state: match each.state() {
                    Some("InService") => HealthState::Ok,
                    Some("OutOfService") => HealthState::Down,
                    _ => HealthState::Unknown,
                },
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

    pub fn is_failing(&self, id: &str) -> bool {
        self.0.get(id).is_some_and(|target| target.state == HealthState::Down)
    }

    pub fn health_of(&self, id: &str) -> Option<Health> {
        self.0.get(id).map(|target| target.state.because(&target.words))
    }

    /// Of the whole group. Targets that are leaving do not count.
    pub fn health(&self) -> Health {
        let staying = self.0.iter().filter(|(_, target)| target.phase == Phase::Ready);
        let all = staying.clone().count();
        let serving = staying.clone().filter(|(_, it)| it.state == HealthState::Ok).count();
        let count = format!("{serving}/{all} healthy");
        match staying.max_by_key(|(_, target)| target.state) {
            None => HealthState::Degraded.because("it has no targets"),
            Some(_) if serving == all => HealthState::Ok.because(count),
            Some((id, worst)) => {
                let state = match worst.state {
                    HealthState::Unknown => HealthState::Unknown,
                    _ => HealthState::of_members(serving, all),
                };
                state.because(format!("{count}; {id} is {}", worst.words))
            }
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
