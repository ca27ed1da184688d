//! A classic balancer.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_elasticloadbalancing::types::{
    self, LoadBalancerAttributes, LoadBalancerDescription, PolicyAttribute, Tag, TagKeyOnly,
};

use crate::support::ec2::text;
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Classic {
    is_private: bool,
    vpc_id: Option<String>,
    subnet_ids: BTreeSet<String>,
    group_ids: BTreeSet<String>,
    /// By port.
    listeners: BTreeMap<i32, Listener>,
    /// What each name among the listeners' policies stands for.
    policies: BTreeMap<String, Policy>,
    health: Option<Health>,
    attributes: Attributes,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Listener {
    protocol: String,
    instance_protocol: String,
    instance_port: i32,
    certificate: String,
    policies: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Policy {
    Tls(String),
    OwnCookie(Option<i64>),
    AppCookie(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Health {
    target: String,
    timeout: i32,
    interval: i32,
    unhealthy: i32,
    healthy: i32,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Attributes {
    idle_timeout: i32,
    draining: i32,
    cross_zone: bool,
    access_log: Option<AccessLog>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct AccessLog {
    bucket: String,
    prefix: String,
    minutes: i32,
}

impl Attributes {
    fn read(listed: &LoadBalancerAttributes) -> Self {
        let log = |log: &types::AccessLog| AccessLog {
            bucket: text(log.s3_bucket_name()),
            prefix: text(log.s3_bucket_prefix()),
            minutes: log.emit_interval().unwrap_or(60),
        };
        Self {
            idle_timeout: listed.connection_settings().map_or(60, |settings| settings.idle_timeout),
            draining: listed
                .connection_draining()
                .filter(|draining| draining.enabled)
                .and_then(|draining| draining.timeout)
                .unwrap_or(0),
            cross_zone: listed.cross_zone_load_balancing().is_some_and(|setting| setting.enabled),
            access_log: listed.access_log().filter(|log| log.enabled).map(log),
        }
    }

    fn build(&self) -> Result<LoadBalancerAttributes> {
        let log = types::AccessLog::builder().enabled(self.access_log.is_some());
        let log = self.access_log.iter().fold(log, |log, ours| {
            log.s3_bucket_name(&ours.bucket)
                .s3_bucket_prefix(&ours.prefix)
                .emit_interval(ours.minutes)
        });
        let draining = types::ConnectionDraining::builder()
            .enabled(self.draining > 0)
            .set_timeout(Some(self.draining).filter(|seconds| *seconds > 0));
        let attributes = LoadBalancerAttributes::builder().connection_settings(
            types::ConnectionSettings::builder().idle_timeout(self.idle_timeout).build()?,
        );
        let cross_zone = types::CrossZoneLoadBalancing::builder().enabled(self.cross_zone).build();
        Ok(attributes
            .connection_draining(draining.build())
            .cross_zone_load_balancing(cross_zone)
            .access_log(log.build())
            .build())
    }
}

impl Listener {
    fn read(listed: &types::ListenerDescription) -> Option<(i32, Self)> {
        let own = listed.listener()?;
        let (protocol, instance_protocol) =
            (own.protocol.to_uppercase(), text(own.instance_protocol()).to_uppercase());
        let (certificate, policies) = (
            text(own.ssl_certificate_id().filter(|arn| arn.starts_with("arn:"))),
            listed.policy_names().iter().cloned().collect(),
        );
        Some((
            own.load_balancer_port,
            Self {
                protocol,
                instance_protocol,
                instance_port: own.instance_port,
                certificate,
                policies,
            },
        ))
    }

    fn build(&self, port: i32) -> Option<types::Listener> {
        let listener = types::Listener::builder()
            .protocol(&self.protocol)
            .load_balancer_port(port)
            .instance_protocol(&self.instance_protocol);
        listener
            .instance_port(self.instance_port)
            .set_ssl_certificate_id(given(&self.certificate))
            .build()
            .ok()
    }

    /// Whether the one can become the other without being made again.
    fn is_like(&self, other: &Self) -> bool {
        (&self.protocol, &self.instance_protocol, self.instance_port)
            == (&other.protocol, &other.instance_protocol, other.instance_port)
    }
}

impl Policy {
    async fn ensure(&self, aws: &Aws, balancer: &str, name: &str) -> Result<()> {
        let client = aws.classic();
        let made = match self {
            Self::Tls(reference) => {
                let attribute = PolicyAttribute::builder()
                    .attribute_name("Reference-Security-Policy")
                    .attribute_value(reference)
                    .build();
                let request = client
                    .create_load_balancer_policy()
                    .load_balancer_name(balancer)
                    .policy_name(name);
                aws.change(request
                        .policy_type_name("SSLNegotiationPolicyType")
                        .policy_attributes(attribute)).await
                .map(drop)
            }
            Self::OwnCookie(seconds) => aws.change(client
                    .create_lb_cookie_stickiness_policy()
                    .load_balancer_name(balancer)
                    .policy_name(name)
                    .set_cookie_expiration_period(*seconds)).await
            .map(drop),
            Self::AppCookie(cookie) => aws.change(client
                    .create_app_cookie_stickiness_policy()
                    .load_balancer_name(balancer)
                    .policy_name(name)
                    .cookie_name(cookie)).await
            .map(drop),
        };
        made.unless("DuplicatePolicyName").map(drop)
    }
}

impl Classic {
    async fn set_listeners(&self, aws: &Aws, name: &str, have: &Self) -> Result<()> {
        let client = aws.classic();
        for (port, _) in have
            .listeners
            .iter()
            .filter(|(port, old)| !self.listeners.get(port).is_some_and(|new| new.is_like(old)))
        {
            aws.change(client
                    .delete_load_balancer_listeners()
                    .load_balancer_name(name)
                    .load_balancer_ports(*port)).await?;
        }
        for (port, new) in &self.listeners {
            let old = have.listeners.get(port).filter(|old| new.is_like(old));
            if old.is_none() {
                aws.change(client
                        .create_load_balancer_listeners()
                        .load_balancer_name(name)
                        .set_listeners(new.build(*port).map(|only| vec![only]))).await?;
            } else if old.is_some_and(|old| old.certificate != new.certificate) {
                aws.change(client
                        .set_load_balancer_listener_ssl_certificate()
                        .load_balancer_name(name)
                        .load_balancer_port(*port)
                        .ssl_certificate_id(&new.certificate)).await?;
            }
            if old.map_or(!new.policies.is_empty(), |old| old.policies != new.policies) {
                for (policy_name, policy) in
                    self.policies.iter().filter(|(each, _)| new.policies.contains(*each))
                {
                    policy.ensure(aws, name, policy_name).await?;
                }
                aws.change(client
                        .set_load_balancer_policies_of_listener()
                        .load_balancer_name(name)
                        .load_balancer_port(*port)
                        .set_policy_names(as_list(&new.policies))).await?;
            }
        }
        Ok(())
    }

    async fn set_network(&self, aws: &Aws, name: &str, have: &Self) -> Result<()> {
        let (client, old, new) = (
            aws.classic(),
            &have.subnet_ids - &self.subnet_ids,
            &self.subnet_ids - &have.subnet_ids,
        );
        // A zone has one subnet, and a balancer at least one, so what stays or comes decides the order.
        let detaches_first = old != have.subnet_ids;
        for detaches in [detaches_first, !detaches_first] {
            if detaches && !old.is_empty() {
                aws.change(client
                        .detach_load_balancer_from_subnets()
                        .load_balancer_name(name)
                        .set_subnets(as_list(&old))).await?;
            } else if !detaches && !new.is_empty() {
                aws.change(client
                        .attach_load_balancer_to_subnets()
                        .load_balancer_name(name)
                        .set_subnets(as_list(&new))).await?;
            }
        }
        if self.group_ids != have.group_ids {
            aws.change(client
                    .apply_security_groups_to_load_balancer()
                    .load_balancer_name(name)
                    .set_security_groups(as_list(&self.group_ids))).await?;
        }
        Ok(())
    }
}

pub async fn find(aws: &Aws, name: &str) -> Result<Option<LoadBalancerDescription>> {
    Ok(aws.read(aws.classic().describe_load_balancers().load_balancer_names(name)).await
        .found()?
        .and_then(|reply| reply.load_balancer_descriptions?.pop()))
}

#[async_trait]
impl Kind for Classic {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["is_private", "vpc_id"],
        permissions: "elasticloadbalancing:DescribeLoadBalancers elasticloadbalancing:DescribeLoadBalancerAttributes elasticloadbalancing:DescribeTags
            elasticloadbalancing:CreateLoadBalancer elasticloadbalancing:DeleteLoadBalancer elasticloadbalancing:AddTags elasticloadbalancing:RemoveTags
            elasticloadbalancing:ModifyLoadBalancerAttributes elasticloadbalancing:ConfigureHealthCheck elasticloadbalancing:CreateLoadBalancerListeners
            elasticloadbalancing:DeleteLoadBalancerListeners elasticloadbalancing:SetLoadBalancerListenerSSLCertificate
            elasticloadbalancing:CreateLoadBalancerPolicy elasticloadbalancing:CreateLBCookieStickinessPolicy elasticloadbalancing:CreateAppCookieStickinessPolicy
            elasticloadbalancing:SetLoadBalancerPoliciesOfListener elasticloadbalancing:AttachLoadBalancerToSubnets elasticloadbalancing:DetachLoadBalancerFromSubnets
            elasticloadbalancing:ApplySecurityGroupsToLoadBalancer iam:CreateServiceLinkedRole ec2:DescribeAccountAttributes ec2:DescribeInternetGateways",
        ..KindInfo::new("aws.classic_balancer", "classic balancer", Ownership::Named)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let name = target.name.as_str();
        let Some(found) = find(aws, name).await? else { return Ok(Vec::new()) };
        let tags =
            async { aws.read(aws.classic().describe_tags().load_balancer_names(name)).await.found() };
        let attributes = async {
            aws.read(aws.classic().describe_load_balancer_attributes().load_balancer_name(name)).await
                .found()
        };
        let (Some(tags), Some(attributes)) = tokio::try_join!(tags, attributes)? else {
            return Ok(Vec::new());
        };
        let health = |check: &types::HealthCheck| Health {
            target: check.target.clone(),
            timeout: check.timeout,
            interval: check.interval,
            unhealthy: check.unhealthy_threshold,
            healthy: check.healthy_threshold,
        };
        let spec = Self {
            is_private: found.scheme() == Some("internal"),
            vpc_id: found.vpc_id.clone(),
            subnet_ids: found.subnets().iter().cloned().collect(),
            group_ids: found.security_groups().iter().cloned().collect(),
            listeners: found.listener_descriptions().iter().filter_map(Listener::read).collect(),
            policies: target.spec.policies.clone(),
            health: found.health_check().map(health),
            attributes: attributes
                .load_balancer_attributes()
                .map(Attributes::read)
                .unwrap_or_default(),
        };
        let tags = tags
            .tag_descriptions()
            .iter()
            .flat_map(|each| each.tags())
            .map(|tag| (tag.key.clone(), text(tag.value())))
            .collect();
        let seen = Observed::new(name, spec)
            .tagged(tags)
            .output("name", name)
            .output("_network", found.vpc_id())
            .output("_dimension", name)
            .output("_zone_id", found.canonical_hosted_zone_name_id());
        Ok(vec![
            seen.output("endpoint", &*text(found.dns_name()).to_lowercase())
                .output("arn", &*aws.arn("elasticloadbalancing", &format!("loadbalancer/{name}"))),
        ])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let want = &target.spec;
        let request = aws
            .classic()
            .create_load_balancer()
            .load_balancer_name(&target.name)
            .set_scheme(want.is_private.then(|| "internal".into()))
            .set_listeners(
                want.listeners.iter().map(|(port, listener)| listener.build(*port)).collect(),
            )
            .set_subnets(as_list(&want.subnet_ids))
            .set_security_groups(as_list(&want.group_ids))
            .set_tags(tag_list!(Tag, target.tags));
        aws.create(request).await.map(|_| target.name.clone())
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let (want, have, name) = (&target.spec, &seen.spec, &seen.id);
        want.set_network(aws, name, have).await?;
        want.set_listeners(aws, name, have).await?;
        if let Some(health) = want.health.as_ref().filter(|_| want.health != have.health) {
            let check = types::HealthCheck::builder()
                .target(&health.target)
                .timeout(health.timeout)
                .interval(health.interval);
            let check = check
                .unhealthy_threshold(health.unhealthy)
                .healthy_threshold(health.healthy)
                .build()?;
            aws.change(aws.classic().configure_health_check().load_balancer_name(name).health_check(check)).await?;
        }
        if want.attributes != have.attributes {
            aws.change(aws.classic()
                    .modify_load_balancer_attributes()
                    .load_balancer_name(name)
                    .load_balancer_attributes(want.attributes.build()?)).await?;
        }
        Ok(())
    }

    async fn retag(aws: &Aws, seen: &Observed<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        let (client, keys) = (
            aws.classic(),
            unset.iter().map(|key| TagKeyOnly::builder().key(key).build()).collect(),
        );
        retag!(aws, set => client.add_tags().load_balancer_names(&seen.id).set_tags(tag_list!(Tag, set)), unset => client.remove_tags().load_balancer_names(&seen.id).set_tags(Some(keys)))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        aws.delete(aws.classic().delete_load_balancer().load_balancer_name(&seen.id)).await
    }
}
