//! A server or a function behind a balancer. Its health is a note, and is not waited for.

use aws_sdk_elasticloadbalancing::types::Instance;
use aws_sdk_elasticloadbalancingv2::types::{TargetDescription, TargetHealthStateEnum};

use crate::support::ec2::text;
use crate::support::prelude::*;

/// A target is registered whatever its health, which its note gives.
const STATES: States = States {
    vocabulary: Vocabulary::Enum(TargetHealthStateEnum::values),
    meanings: &[
        ("healthy unhealthy initial unused unavailable", Meaning::Ready),
        ("draining", Meaning::Deleting("the balancer is draining it")),
        ("unhealthy.draining", Meaning::Ready),
    ],
};

/// A target in a target group: an instance's id, an address or a function's ARN.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Member<T: Text = String> {
    #[effect(replaces, about = "its target group")]
    pub group: T,
    #[effect(replaces, about = "its target")]
    pub target: T,
}

#[async_trait]
impl Kind for Member {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NOTE.info],
        reports_health: true,
        timeout: minutes(70),
        permissions: "elasticloadbalancing:DescribeTargetHealth \
                      elasticloadbalancing:RegisterTargets elasticloadbalancing:DeregisterTargets",
        ..KindInfo::new("aws.target", "target", Ownership::Entry)
    };

    const STATES: &[States] = &[STATES];

    fn collides(&self, new: &Self) -> bool {
        // A group holds one function.
        self.group == new.group && self.target.starts_with("arn:")
    }

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let want = &target.spec;
        let list = async {
            aws.read(aws.balancers().describe_target_health().target_group_arn(&want.group))
                .await
                .found()
        };
        let listed = aws.cx.shared_read(&want.group, list).await?;
        let mut members = listed.iter().flat_map(|reply| reply.target_health_descriptions());
        let Some(health) = members
            .find(|each| each.target().and_then(|it| it.id()) == Some(&want.target))
            .and_then(|each| each.target_health())
        else {
            return Ok(Vec::new());
        };
        let phase = STATES.phase_of(health.state(), None).unwrap_or_default();
        let note: Vec<_> =
            health.state().map(AsRef::as_ref).into_iter().chain(health.description()).collect();
        Ok(vec![
            Observed::new(format!("{} as a target", want.target), want.clone())
                .in_phase(phase)
                .output(NOTE, &*note.join(": ")),
        ])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { group, target } = &target.spec;
        aws.change(
            aws.balancers()
                .register_targets()
                .target_group_arn(group)
                .targets(TargetDescription::builder().id(target).build()),
        )
        .await?;
        Ok(format!("{target} as a target"))
    }

    async fn update(_: &Aws, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Err(Fault::Failed("a target is registered again, and never updated".into()))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let Self { group, target } = &observed.spec;
        aws.delete(
            aws.balancers()
                .deregister_targets()
                .target_group_arn(group)
                .targets(TargetDescription::builder().id(target).build()),
        )
        .await
        .unless("InvalidTarget")
        .map(drop)
    }
}

/// An instance behind a classic balancer.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct ClassicMember<T: Text = String> {
    #[effect(replaces, about = "its balancer")]
    pub balancer: T,
    #[effect(replaces, about = "its server")]
    pub instance: T,
}

#[async_trait]
impl Kind for ClassicMember {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NOTE.info],
        reports_health: true,
        timeout: minutes(70),
        permissions: "elasticloadbalancing:DescribeInstanceHealth \
                      elasticloadbalancing:RegisterInstancesWithLoadBalancer \
                      elasticloadbalancing:DeregisterInstancesFromLoadBalancer",
        ..KindInfo::new("aws.classic_target", "target", Ownership::Entry)
    };

    const STATES: &[States] = &[];

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let want = &target.spec;
        let list = async {
            aws.read(aws.classic().describe_instance_health().load_balancer_name(&want.balancer))
                .await
                .found()
        };
        let listed = aws.cx.shared_read(&want.balancer, list).await?;
        let own = listed
            .iter()
            .flat_map(|reply| reply.instance_states())
            .filter(|each| each.instance_id() == Some(&want.instance));
        let to_observed = |health: &aws_sdk_elasticloadbalancing::types::InstanceState| {
            let is_draining =
                text(health.description()).contains("deregistration currently in progress");
            let observed = Observed::new(format!("{} as a target", want.instance), want.clone())
                .output(NOTE, health.state());
            observed.in_phase(if is_draining {
                Phase::Deleting("the balancer is draining it".into())
            } else {
                Phase::Ready
            })
        };
        Ok(own.map(to_observed).collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { balancer, instance } = &target.spec;
        aws.change(
            aws.classic()
                .register_instances_with_load_balancer()
                .load_balancer_name(balancer)
                .instances(Instance::builder().instance_id(instance).build()),
        )
        .await?;
        Ok(format!("{instance} as a target"))
    }

    async fn update(_: &Aws, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Err(Fault::Failed("a target is registered again, and never updated".into()))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let request = aws
            .classic()
            .deregister_instances_from_load_balancer()
            .load_balancer_name(&observed.spec.balancer);
        aws.delete(
            request.instances(Instance::builder().instance_id(&observed.spec.instance).build()),
        )
        .await
        .unless("InvalidInstance")
        .map(drop)
    }
}
