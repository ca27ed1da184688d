//! The role that OpenSearch needs to enter a VPC. An account has one, so it is never ours.

use crate::providers::aws::support::prelude::*;

const SERVICE: &str = "opensearchservice.amazonaws.com";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LinkedRole {}

#[async_trait]
impl AwsKind for LinkedRole {
    const TRAITS: &Traits = &Traits {
        permissions: "iam:ListRoles iam:CreateServiceLinkedRole",
        ..Traits::new("aws.search_linked_role", "service-linked role", Ownership::Ensured)
    };

    async fn observe(aws: &Aws<'_>, _: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        let roles = pages!(aws, aws.iam().list_roles().path_prefix(format!("/aws-service-role/{SERVICE}/")), roles, marker => set_marker)?;
        Ok(roles.iter().take(1).map(|_| Seen::new(SERVICE, Self {})).collect())
    }

    async fn create(aws: &Aws<'_>, _: &Target<Self>) -> Result<String> {
        match change!(aws, aws.iam().create_service_linked_role().aws_service_name(SERVICE)) {
            Err(fault)
                if !fault.to_string().contains("has been taken")
                    && fault.code() != "EntityAlreadyExists" =>
            {
                Err(fault)
            }
            _ => Ok(SERVICE.to_owned()),
        }
    }

    async fn delete(_: &Aws<'_>, _: &Target<Self>, _: &Seen<Self>) -> Result<()> {
        Err(Fault::Failed("the account's other domains share this role".into()))
    }
}
