//! Elastic IPs, and their attachment to a server.

use aws_sdk_ec2::types::DomainType;

use crate::support::ec2::{self, Filter, Listed, ResourceType};
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ElasticIp {}

#[async_trait]
impl Listed for ElasticIp {
    const ID_FILTER: &str = "allocation-id";

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let listed = aws.read(aws.ec2().describe_addresses().set_filters(filters)).await?;
        let see = |address: &aws_sdk_ec2::types::Address| {
            ec2::seen(aws, "elastic-ip", address.allocation_id(), address.tags(), Self {})
                .output("public_ip", address.public_ip())
                .output("_association", address.association_id())
                .output("_instance", address.instance_id())
                .output("_interface", address.network_interface_id())
        };
        Ok(listed.addresses().iter().map(see).collect())
    }
}

#[async_trait]
impl Kind for ElasticIp {
    const INFO: &KindInfo = &KindInfo {
        permissions: "ec2:DescribeAddresses ec2:AllocateAddress ec2:ReleaseAddress",
        ..KindInfo::new("aws.elastic_ip", "Elastic IP", Ownership::Tagged)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let request = aws
            .ec2()
            .allocate_address()
            .domain(DomainType::Vpc)
            .tag_specifications(ec2::tagged(ResourceType::ElasticIp, &target.tags));
        ec2::made(aws.create(request).await?.allocation_id)
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        match aws.delete(aws.ec2().release_address().allocation_id(&seen.id)).await {
            // AWS answers `AuthFailure` while a deleted NAT gateway lets go, and once it is another's.
            Err(fault) if matches!(fault.code(), "InvalidIPAddress.InUse" | "AuthFailure") => {
                Err(Fault::Blocked {
                    by: format!(
                        "the interface {}, which still has the address",
                        seen.get("_interface")
                    ),
                    timeout: minutes(5),
                })
            }
            other => other,
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attachment {
    allocation_id: String,
    interface_id: String,
}

#[async_trait]
impl Kind for Attachment {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["allocation_id", "interface_id"],
        permissions: "ec2:DescribeAddresses ec2:AssociateAddress ec2:DisassociateAddress",
        ..KindInfo::new("aws.address_attachment", "address attachment", Ownership::Entry)
    };

    fn collides(&self, new: &Self) -> bool {
        self.allocation_id == new.allocation_id || self.interface_id == new.interface_id
    }

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let address = ec2::by_id::<ElasticIp>(aws, &target.spec.allocation_id).await?;
        let attached =
            address.filter(|address| address.get("_interface") == target.spec.interface_id);
        let see = |address: Observed<ElasticIp>| {
            Observed::new(address.get("_association"), target.spec.clone())
                .output("resource.public_ip", address.get("public_ip"))
        };
        Ok(attached.map(see).into_iter().collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { allocation_id, interface_id } = &target.spec;
        // Never taken from whoever has it now.
        let request = aws
            .ec2()
            .associate_address()
            .allocation_id(allocation_id)
            .network_interface_id(interface_id)
            .allow_reassociation(false);
        ec2::made(aws.create(request).await?.association_id)
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        aws.delete(aws.ec2().disassociate_address().association_id(&seen.id)).await
    }
}
