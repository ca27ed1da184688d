//! A classic balancer's listeners, and their policies.

use std::collections::BTreeSet;

use aws_sdk_elasticloadbalancing::types::{self, PolicyAttribute};

use super::classic::Classic;
use crate::support::ec2::text;
use crate::support::prelude::*;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Listener<T: Text = String> {
    pub protocol: T,
    pub instance_protocol: T,
    pub instance_port: i32,
    pub certificate: T,
    pub policies: BTreeSet<T>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy<T: Text = String> {
    /// The name of one of AWS's security policies.
    Tls(T),
    /// The cookie's life in seconds.
    OwnCookie(Option<i64>),
    /// The cookie's name.
    AppCookie(T),
}

impl Listener {
    pub fn read(listed: &types::ListenerDescription) -> Option<(i32, Self)> {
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

    pub fn build(&self, port: i32) -> Option<types::Listener> {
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
                aws.change(
                    request
                        .policy_type_name("SSLNegotiationPolicyType")
                        .policy_attributes(attribute),
                )
                .await
                .map(drop)
            }
            Self::OwnCookie(seconds) => aws
                .change(
                    client
                        .create_lb_cookie_stickiness_policy()
                        .load_balancer_name(balancer)
                        .policy_name(name)
                        .set_cookie_expiration_period(*seconds),
                )
                .await
                .map(drop),
            Self::AppCookie(cookie) => aws
                .change(
                    client
                        .create_app_cookie_stickiness_policy()
                        .load_balancer_name(balancer)
                        .policy_name(name)
                        .cookie_name(cookie),
                )
                .await
                .map(drop),
        };
        made.unless("DuplicatePolicyName").map(drop)
    }
}

impl Classic {
    /// Changes the listeners that the balancer has into these.
    pub async fn set_listeners(&self, aws: &Aws, name: &str, have: &Self) -> Result<()> {
        let client = aws.classic();
        for (port, _) in have
            .listeners
            .iter()
            .filter(|(port, old)| !self.listeners.get(port).is_some_and(|new| new.is_like(old)))
        {
            aws.change(
                client
                    .delete_load_balancer_listeners()
                    .load_balancer_name(name)
                    .load_balancer_ports(*port),
            )
            .await?;
        }
        for (port, new) in &self.listeners {
            let old = have.listeners.get(port).filter(|old| new.is_like(old));
            if old.is_none() {
                aws.change(
                    client
                        .create_load_balancer_listeners()
                        .load_balancer_name(name)
                        .set_listeners(new.build(*port).map(|only| vec![only])),
                )
                .await?;
            } else if old.is_some_and(|old| old.certificate != new.certificate) {
                aws.change(
                    client
                        .set_load_balancer_listener_ssl_certificate()
                        .load_balancer_name(name)
                        .load_balancer_port(*port)
                        .ssl_certificate_id(&new.certificate),
                )
                .await?;
            }
            if old.map_or(!new.policies.is_empty(), |old| old.policies != new.policies) {
                for (policy_name, policy) in
                    self.policies.iter().filter(|(each, _)| new.policies.contains(*each))
                {
                    policy.ensure(aws, name, policy_name).await?;
                }
                aws.change(
                    client
                        .set_load_balancer_policies_of_listener()
                        .load_balancer_name(name)
                        .load_balancer_port(*port)
                        .set_policy_names(as_list(&new.policies)),
                )
                .await?;
            }
        }
        Ok(())
    }
}
