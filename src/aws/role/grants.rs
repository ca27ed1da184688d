//! All the policies of one of our roles. A managed one is only ever detached from this role.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::Policy;
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    role: String,
    inline: BTreeMap<String, Policy>,
    attached: BTreeSet<String>,
}

/// None if the role has no policy, or is not there.
pub async fn held_by(aws: &Aws, role: &str) -> Result<Option<Grants>> {
    let iam = aws.iam();
    let Some(names) =
        aws.pages(iam.list_role_policies().role_name(role), |page| page.policy_names()).await
            .found()?
    else {
        return Ok(None);
    };
    let attached =
        aws.pages(iam.list_attached_role_policies().role_name(role), |page| page.attached_policies()).await
            .found()?;
    let attached = attached.into_iter().flatten().filter_map(|policy| policy.policy_arn).collect();
    let mut grants = Grants { role: role.to_owned(), inline: BTreeMap::new(), attached };
    for name in names {
        if let Some(policy) =
            aws.read(iam.get_role_policy().role_name(role).policy_name(&name)).await.found()?
        {
            grants.inline.insert(name, Policy::parse_encoded(Some(policy.policy_document())));
        }
    }
    Ok((!grants.inline.is_empty() || !grants.attached.is_empty()).then_some(grants))
}

pub async fn apply(aws: &Aws, have: &Grants, want: &Grants) -> Result<()> {
    let (iam, role) = (aws.iam(), &have.role);
    for (name, policy) in
        want.inline.iter().filter(|(name, policy)| have.inline.get(*name) != Some(policy))
    {
        aws.change(iam.put_role_policy().role_name(role).policy_name(name).policy_document(policy.text())).await?;
    }
    for arn in want.attached.difference(&have.attached) {
        aws.change(iam.attach_role_policy().role_name(role).policy_arn(arn)).await?;
    }
    for name in have.inline.keys().filter(|name| !want.inline.contains_key(*name)) {
        aws.delete(iam.delete_role_policy().role_name(role).policy_name(name)).await?;
    }
    for arn in have.attached.difference(&want.attached) {
        aws.delete(iam.detach_role_policy().role_name(role).policy_arn(arn)).await?;
    }
    Ok(())
}

#[async_trait]
impl Kind for Grants {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["role"],
        permissions: "iam:PutRolePolicy iam:AttachRolePolicy",
        ..KindInfo::new("aws.role_policies", "policies", Ownership::Entry)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let role = &target.spec.role;
        Ok(held_by(aws, role)
            .await?
            .map(|grants| Observed::new(format!("{role} policies"), grants))
            .into_iter()
            .collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let role = target.spec.role.clone();
        apply(aws, &Self { role: role.clone(), ..Self::default() }, &target.spec).await?;
        Ok(format!("{role} policies"))
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        apply(aws, &seen.spec, &target.spec).await
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        apply(aws, &seen.spec, &Self::default()).await
    }
}
