//! A server's or a function's place behind a balancer. Its health is a note, and is not waited for.

use aws_sdk_elasticloadbalancing::types::Instance;
use aws_sdk_elasticloadbalancingv2::types::{TargetDescription, TargetHealthStateEnum};

use crate::support::ec2::text;
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Member {
    group: String,
    target: String,
}

#[async_trait]
impl Kind for Member {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["group", "target"],
        reports_health: true,
        timeout: minutes(70),
        permissions: "elasticloadbalancing:DescribeTargetHealth elasticloadbalancing:RegisterTargets elasticloadbalancing:DeregisterTargets",
        ..KindInfo::new("aws.target", "target", Ownership::Entry)
    };

    fn collides(&self, new: &Self) -> bool {
        // A group holds one function.
        self.group == new.group && self.target.starts_with("arn:")
    }

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let want = &target.spec;
        let list = async {
            aws.read(aws.balancers().describe_target_health().target_group_arn(&want.group)).await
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
        let phase = if health.state() == Some(&TargetHealthStateEnum::Draining) {
            Phase::Deleting("the balancer is draining it".into())
        } else {
            Phase::Ready
        };
        let note: Vec<_> =
            health.state().map(AsRef::as_ref).into_iter().chain(health.description()).collect();
        Ok(vec![
            Observed::new(format!("{} as a target", want.target), want.clone())
                .in_phase(phase)
                .output("note", &*note.join(": ")),
        ])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { group, target } = &target.spec;
        aws.change(aws.balancers()
                .register_targets()
                .target_group_arn(group)
                .targets(TargetDescription::builder().id(target).build())).await?;
        Ok(format!("{target} as a target"))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let Self { group, target } = &seen.spec;
        aws.delete(aws.balancers()
                .deregister_targets()
                .target_group_arn(group)
                .targets(TargetDescription::builder().id(target).build())).await
        .unless("InvalidTarget")
        .map(drop)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClassicMember {
    balancer: String,
    instance: String,
}

#[async_trait]
impl Kind for ClassicMember {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["balancer", "instance"],
        reports_health: true,
        timeout: minutes(70),
        permissions:
            "elasticloadbalancing:DescribeInstanceHealth elasticloadbalancing:RegisterInstancesWithLoadBalancer
            elasticloadbalancing:DeregisterInstancesFromLoadBalancer",
        ..KindInfo::new("aws.classic_target", "target", Ownership::Entry)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let want = &target.spec;
        let list = async {
            aws.read(aws.classic().describe_instance_health().load_balancer_name(&want.balancer)).await
                .found()
        };
        let listed = aws.cx.shared_read(&want.balancer, list).await?;
        let own = listed
            .iter()
            .flat_map(|reply| reply.instance_states())
            .filter(|each| each.instance_id() == Some(&want.instance));
        let see = |health: &aws_sdk_elasticloadbalancing::types::InstanceState| {
            let existence_only =
                text(health.description()).contains("deregistration currently in progress");
            let seen = Observed::new(format!("{} as a target", want.instance), want.clone())
                .output("note", health.state());
            seen.in_phase(if existence_only {
                Phase::Deleting("the balancer is draining it".into())
            } else {
                Phase::Ready
            })
        };
        Ok(own.map(see).collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { balancer, instance } = &target.spec;
        aws.change(aws.classic()
                .register_instances_with_load_balancer()
                .load_balancer_name(balancer)
                .instances(Instance::builder().instance_id(instance).build())).await?;
        Ok(format!("{instance} as a target"))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let request = aws
            .classic()
            .deregister_instances_from_load_balancer()
            .load_balancer_name(&seen.spec.balancer);
        aws.delete(request.instances(Instance::builder().instance_id(&seen.spec.instance).build())).await
        .unless("InvalidInstance")
        .map(drop)
    }
}
