//! Finds security groups, and writes them as a basket does.

use mudeck_provider::adoption;

use super::{Group, Rules};
use crate::support::describing::*;

pub struct Groups;

#[async_trait]
impl Adopter for Groups {
    fn permissions(&self) -> &'static str {
        "ec2:DescribeSecurityGroups"
    }

    fn needs(&self) -> &'static [&'static str] {
        &["vpc"]
    }

    fn group(&self) -> adoption::Group {
        adoption::Group::Network
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        listed::<Group>(&Aws::connect(cx).await?, true).await
    }

    async fn inside(
        &self,
        cx: &Context,
        group: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if !group.is(Group::INFO) {
            return Ok(Vec::new());
        }
        if purpose != Purpose::Cleanup {
            let aws = Aws::connect(cx).await?;
            let all = cx
                .shared_read("interfaces", async {
                    aws.pages(aws.ec2().describe_network_interfaces(), |page| {
                        page.network_interfaces()
                    })
                    .await
                })
                .await?;
            let members = all.iter().filter(|interface| {
                interface.groups().iter().any(|each| each.group_id() == Some(group.id()))
            });
            let ids: Vec<_> = members.map(|interface| interface.network_interface_id()).collect();
            group.extra = json!({"interfaces": ids});
        }
        Ok(vec![Candidate::entry(Rules { group_id: group.id().to_owned(), ..Rules::default() })])
    }

    fn absorbed_by<'a>(&self, inventory: &'a Inventory, group: &Object) -> Option<&'a Object> {
        sole_member(inventory, group)
    }

    fn basket_keys(&self, writer: &mut Writer, group: &Object) -> Json {
        json!({"vpc": network(writer, group.text("vpc_id"), group), "rules": rules(writer, group)})
    }
}
