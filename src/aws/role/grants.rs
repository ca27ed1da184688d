//! All the policies of one of our roles. A managed one is only ever detached from this role.

use std::collections::{BTreeMap, BTreeSet};

use crate::providers::aws::support::Policy;
use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    role: String,
    inline: BTreeMap<String, Policy>,
    attached: BTreeSet<String>,
}

/// None if the role has no policy, or is not there.
pub async fn held_by(aws: &Aws<'_>, role: &str) -> Result<Option<Grants>> {
    let iam = aws.iam();
    let Some(names) =
        pages!(aws, iam.list_role_policies().role_name(role), policy_names, marker => set_marker)
            .found()?
    else {
        return Ok(None);
    };
    let attached =
        pages!(aws, iam.list_attached_role_policies().role_name(role), attached_policies, marker => set_marker)
            .found()?;
    let attached = attached.into_iter().flatten().filter_map(|policy| policy.policy_arn).collect();
    let mut grants = Grants { role: role.to_owned(), inline: BTreeMap::new(), attached };
    for name in names {
        if let Some(policy) =
            read!(aws, iam.get_role_policy().role_name(role).policy_name(&name)).found()?
        {
            grants.inline.insert(name, Policy::parse_encoded(Some(policy.policy_document())));
        }
    }
    Ok((!grants.inline.is_empty() || !grants.attached.is_empty()).then_some(grants))
}

pub async fn apply(aws: &Aws<'_>, have: &Grants, want: &Grants) -> Result<()> {
    let (iam, role) = (aws.iam(), &have.role);
    for (name, policy) in
        want.inline.iter().filter(|(name, policy)| have.inline.get(*name) != Some(policy))
    {
        change!(
            aws,
            iam.put_role_policy().role_name(role).policy_name(name).policy_document(policy.text())
        )?;
    }
    for arn in want.attached.difference(&have.attached) {
        change!(aws, iam.attach_role_policy().role_name(role).policy_arn(arn))?;
    }
    for name in have.inline.keys().filter(|name| !want.inline.contains_key(*name)) {
        delete!(aws, iam.delete_role_policy().role_name(role).policy_name(name))?;
    }
    for arn in have.attached.difference(&want.attached) {
        delete!(aws, iam.detach_role_policy().role_name(role).policy_arn(arn))?;
    }
    Ok(())
}

#[async_trait]
impl AwsKind for Grants {
    const TRAITS: &Traits = &Traits {
        fixed: &["role"],
        permissions: "iam:PutRolePolicy iam:AttachRolePolicy",
        ..Traits::new("aws.role_policies", "policies", Ownership::Entry)
    };

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        let role = &target.spec.role;
        Ok(held_by(aws, role)
            .await?
            .map(|grants| Seen::new(format!("{role} policies"), grants))
            .into_iter()
            .collect())
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let role = target.spec.role.clone();
        apply(aws, &Self { role: role.clone(), ..Self::default() }, &target.spec).await?;
        Ok(format!("{role} policies"))
    }

    async fn update(aws: &Aws<'_>, target: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        apply(aws, &seen.spec, &target.spec).await
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        apply(aws, &seen.spec, &Self::default()).await
    }
}
