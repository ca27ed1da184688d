//! The role itself.

use super::grants::{self, Grants};
use super::iam::{explain_conflict, tags_of};
use crate::providers::aws::support::Policy;
use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Role {
    path: String,
    trust: Policy,
}

/// The ARN of a role from outside the basket.
pub async fn existing_role(cx: crate::engine::Context, name: String) -> Result<String> {
    let aws = Aws::connect(&cx).await?;
    let found =
        read!(aws, aws.iam().get_role().role_name(&name)).found()?.and_then(|reply| reply.role);
    found.map(|role| role.arn).ok_or_else(|| {
        Fault::Failed(format!("neither the basket nor the account has a role `{name}`"))
    })
}

#[async_trait]
impl AwsKind for Role {
    const TRAITS: &Traits = &Traits {
        fixed: &["path"],
        permissions: "iam:GetRole iam:CreateRole iam:UpdateAssumeRolePolicy iam:DeleteRole iam:TagRole iam:UntagRole iam:ListRolePolicies
            iam:GetRolePolicy iam:DeleteRolePolicy iam:ListAttachedRolePolicies iam:DetachRolePolicy",
        ..Traits::new("aws.role", "role", Ownership::Named)
    };

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        let role = read!(aws, aws.iam().get_role().role_name(&target.name))
            .found()?
            .and_then(|reply| reply.role);
        let see = |role: aws_sdk_iam::types::Role| {
            let spec = Self {
                path: role.path.clone(),
                trust: Policy::parse_encoded(role.assume_role_policy_document()),
            };
            Seen::new(role.role_name(), spec)
                .tagged(tags_of(role.tags()))
                .output("name", role.role_name())
                .output("arn", role.arn())
        };
        Ok(role.map(see).into_iter().collect())
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let request = aws
            .iam()
            .create_role()
            .role_name(&target.name)
            .path(&target.spec.path)
            .set_tags(tag_list!(aws_sdk_iam::types::Tag, target.tags));
        create!(aws, request.assume_role_policy_document(target.spec.trust.text()))?;
        Ok(target.name.clone())
    }

    async fn update(aws: &Aws<'_>, target: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        change!(
            aws,
            aws.iam()
                .update_assume_role_policy()
                .role_name(&seen.id)
                .policy_document(target.spec.trust.text())
        )
        .map(drop)
    }

    async fn retag(aws: &Aws<'_>, seen: &Seen<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        let iam = aws.iam();
        retag!(aws, set => iam.tag_role().role_name(&seen.id).set_tags(tag_list!(aws_sdk_iam::types::Tag, set)), unset => iam.untag_role().role_name(&seen.id).set_tag_keys(Some(unset.into())))
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        let deleted = delete!(aws, aws.iam().delete_role().role_name(&seen.id));
        if deleted.as_ref().is_err_and(|fault| fault.code() == "DeleteConflict")
            && let Some(added_by_others) = grants::held_by(aws, &seen.id).await?
        {
            grants::apply(aws, &added_by_others, &Grants::default()).await?;
        }
        explain_conflict(deleted)
    }
}
