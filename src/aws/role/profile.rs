//! The instance profile that carries a role to a server.

use super::iam::{explain_conflict, tags_of};
use crate::engine::Context;
use crate::providers::aws::support::arn::last_word;
use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    path: String,
    role: String,
}

/// The name of a profile from outside the basket, and its role's ARN.
pub async fn existing_profile(cx: Context, name: String) -> Result<(String, String)> {
    let aws = Aws::connect(&cx).await?;
    let found =
        read!(aws, aws.iam().get_instance_profile().instance_profile_name(last_word(&name)))
            .found()?
            .and_then(|reply| reply.instance_profile);
    let found = found.ok_or_else(|| {
        Fault::Failed(format!(
            "the basket has no role `{name}`, and the account no instance profile of that name"
        ))
    })?;
    Ok((
        found.instance_profile_name.clone(),
        found.roles().first().map(|role| role.arn.clone()).unwrap_or_default(),
    ))
}

async fn empty(aws: &Aws<'_>, seen: &Seen<Profile>) -> Result<()> {
    if seen.spec.role.is_empty() {
        return Ok(());
    }
    delete!(
        aws,
        aws.iam()
            .remove_role_from_instance_profile()
            .instance_profile_name(&seen.id)
            .role_name(&seen.spec.role)
    )
}

#[async_trait]
impl AwsKind for Profile {
    const TRAITS: &Traits = &Traits {
        fixed: &["path"],
        permissions:
            "iam:GetInstanceProfile iam:CreateInstanceProfile iam:DeleteInstanceProfile iam:AddRoleToInstanceProfile
            iam:RemoveRoleFromInstanceProfile iam:TagInstanceProfile iam:UntagInstanceProfile iam:PassRole",
        ..Traits::new("aws.instance_profile", "instance profile", Ownership::Named)
    };

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        let found =
            read!(aws, aws.iam().get_instance_profile().instance_profile_name(&target.name))
                .found()?
                .and_then(|reply| reply.instance_profile);
        let see = |profile: aws_sdk_iam::types::InstanceProfile| {
            let role = profile.roles().first();
            let spec = Self {
                path: profile.path.clone(),
                role: role.map(|role| role.role_name.clone()).unwrap_or_default(),
            };
            let name = profile.instance_profile_name();
            Seen::new(name, spec)
                .tagged(tags_of(profile.tags()))
                .output("name", name)
                .output("arn", profile.arn())
        };
        Ok(found.map(see).into_iter().collect())
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        create!(
            aws,
            aws.iam()
                .create_instance_profile()
                .instance_profile_name(&target.name)
                .path(&target.spec.path)
                .set_tags(tag_list!(aws_sdk_iam::types::Tag, target.tags))
        )?;
        Ok(target.name.clone())
    }

    async fn update(aws: &Aws<'_>, target: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        empty(aws, seen).await?;
        let request = aws
            .iam()
            .add_role_to_instance_profile()
            .instance_profile_name(&seen.id)
            .role_name(&target.spec.role);
        // A profile holds one role, so a repeat is over its limit.
        change!(aws, request).unless("LimitExceeded").map(drop)
    }

    async fn retag(aws: &Aws<'_>, seen: &Seen<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        retag!(aws,
            set => aws.iam().tag_instance_profile().instance_profile_name(&seen.id).set_tags(tag_list!(aws_sdk_iam::types::Tag, set)),
            unset => aws.iam().untag_instance_profile().instance_profile_name(&seen.id).set_tag_keys(Some(unset.into())))
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        empty(aws, seen).await?;
        explain_conflict(delete!(
            aws,
            aws.iam().delete_instance_profile().instance_profile_name(&seen.id)
        ))
    }
}
