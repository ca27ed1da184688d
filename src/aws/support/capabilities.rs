//! What a type can do that only AWS has. Each type declares its own, and other code looks them up.

use mudeck_engine::KindInfo;
use mudeck_model::{Address, Expr, Output};
use mudeck_provider::ResourceType;
use mudeck_provider::compile::Scope;

use super::obstacles::{Quota, Refusal};
use crate::registry::TYPES;

/// A resource type, with what other AWS types may do with it.
pub struct AwsType {
    pub resource: ResourceType,
    /// An alarm can be about one.
    pub alarms: Option<Alarms>,
    /// A DNS record can point at one.
    pub dns_target: Option<DnsTarget>,
    /// Its kinds that hold network interfaces in security groups.
    pub security_groups: &'static [GroupMember],
    /// What its ARN is followed by to stand for its contents, such as `/*`. A policy that names
    /// one with no path applies to those too.
    pub policy_contents: Option<&'static str>,
    /// The output that is the ARN of the role that it is, or acts as.
    pub principal: Option<Output>,
    /// It can trigger a function.
    pub event_source: Option<EventSource>,
    /// The quotas that a plan warns of.
    pub quotas: &'static [Quota],
    /// Asked of each part that a plan would make, before anything is deleted for it.
    pub refusal: Option<Refusal>,
}

impl AwsType {
    /// A type with none of the optional capabilities.
    pub const fn new(resource: ResourceType) -> Self {
        Self {
            resource,
            alarms: None,
            dns_target: None,
            security_groups: &[],
            policy_contents: None,
            principal: None,
            event_source: None,
            quotas: &[],
            refusal: None,
        }
    }
}

/// Where CloudWatch keeps a resource's metrics.
#[derive(Clone, Copy)]
pub struct Metrics {
    pub namespace: &'static str,
    /// The name of the dimension that tells one resource from another.
    pub dimension: &'static str,
}

/// How an alarm names a resource of the type.
pub struct Alarms {
    /// What a `cloud_class` may call the type, in lower case and without `_`.
    pub words: &'static [&'static str],
    pub metrics: Metrics,
    /// The output that is the dimension's value.
    pub value: Output,
    /// The dimensions that `variant` may give.
    pub variant_dimensions: &'static [&'static str],
    /// Where one resource's metrics are, if not in `metrics`. It is given the resource's address,
    /// if that is in this basket, and the dimension's value.
    pub variant: fn(&Scope, Option<&Address>, &Expr) -> Option<Metrics>,
    /// A `mu_name` is an instance's Name tag, and the dimension's value is that instance's id.
    pub is_found_by_name_tag: bool,
    /// Dimensions that each of its metrics has too, with their values.
    pub fixed_dimensions: &'static [(&'static str, &'static str)],
    /// The one region that has its metrics, wherever the resource is.
    pub region: Option<&'static str>,
}

impl Alarms {
    pub const fn new(
        words: &'static [&'static str],
        namespace: &'static str,
        dimension: &'static str,
        value: Output,
    ) -> Self {
        Self {
            words,
            metrics: Metrics { namespace, dimension },
            value,
            variant_dimensions: &[],
            variant: |_, _, _| None,
            is_found_by_name_tag: false,
            fixed_dimensions: &[],
            region: None,
        }
    }
}

/// How a DNS record points at a resource of the type.
pub enum DnsTarget {
    /// By an alias, which is the default, or by a CNAME.
    Alias {
        host: Output,
        /// The id of the hosted zone that the host is in.
        zone_id: Output,
    },
    /// By a CNAME alone, since its addresses change.
    Name { host: Output },
    /// By an A record, which is the default, or by a CNAME.
    Host {
        public: HostOutputs,
        private: HostOutputs,
        /// The public address of a resource of this basket, if another part attaches one to it.
        static_address: fn(&Scope, &Address) -> Option<Expr>,
    },
}

pub struct HostOutputs {
    /// For an A record.
    pub address: Output,
    /// For a CNAME.
    pub name: Output,
}

/// A kind whose objects are in security groups.
pub struct GroupMember {
    pub kind: &'static KindInfo,
    /// The JSON pointer to the groups' ids in its settings, such as `/network/group_ids`.
    pub group_ids: &'static str,
}

/// How a function's trigger names a resource of the type.
pub struct EventSource {
    /// The trigger's `service`.
    pub service: &'static str,
    /// The output that is the ARN which the events come from.
    pub arn: Output,
}

/// Every AWS type, in the order in which they are expanded.
pub fn all() -> impl Iterator<Item = &'static AwsType> {
    TYPES.iter().copied()
}

/// The type that has this name in an address.
pub fn of_type(singular: &str) -> Option<&'static AwsType> {
    all().find(|each| each.resource.singular == singular)
}

/// Where a kind keeps the ids of its security groups, if it has any.
pub fn group_member(kind: &KindInfo) -> Option<&'static GroupMember> {
    all().flat_map(|each| each.security_groups).find(|member| member.kind.name == kind.name)
}

/// The singular of the type that is a trigger's `service`, if a basket can declare one.
pub fn event_source(service: &str) -> Option<(&'static str, &'static EventSource)> {
    all()
        .filter_map(|each| Some((each.resource.singular, each.event_source.as_ref()?)))
        .find(|(_, source)| source.service == service)
}
