"""CloudFront. moto's own drops settings that it does not know, and checks neither ETags nor what is in use."""

from datetime import UTC, datetime

from moto.cloudfront.responses import CloudFrontResponse
from moto.moto_api._internal import mock_random

from .service import Data, Service, refuse_if


def new_id() -> str:
    return "E" + mock_random.get_random_hex(13).upper()


def items_of(holder: Data, name: str) -> list[Data]:
    return list((holder.get(name) or {}).get("Items") or [])


def listing(items: list[Data]) -> Data:
    return {"Marker": "", "MaxItems": 100, "IsTruncated": False, "Quantity": len(items), "Items": items or None}


class Cdns(Service):
    is_global = True

    def __init__(self, account: str, region: str) -> None:
        super().__init__(account, region)
        self.distributions: dict[str, Data] = {}
        self.controls: dict[str, Data] = {}
        self.invalidations: dict[str, Data] = {}

    def find(self, own: str) -> Data:
        refuse_if(own not in self.distributions, "NoSuchDistribution", "The specified distribution does not exist.")
        return self.distributions[own]

    def require_current(self, found: Data, request: Data) -> None:
        refuse_if(request.get("IfMatch") != found["ETag"], "PreconditionFailed", "The ETag is not the current one.")

    def configure(self, distribution: Data, config: Data) -> Data:
        others = [each["DistributionConfig"] for each in self.distributions.values() if each is not distribution]
        taken = [alias for other in others for alias in items_of(other, "Aliases")]
        is_taken = any(alias in taken for alias in items_of(config, "Aliases"))
        refuse_if(is_taken, "CNAMEAlreadyExists", "A CNAME is already associated with a different resource.")
        for origin in items_of(config, "Origins"):
            control = origin.get("OriginAccessControlId")
            refuse_if(control and control not in self.controls, "InvalidOriginAccessControl", "It is not valid.")
        usual = {"PriceClass": "PriceClass_All", "ViewerCertificate": {"CloudFrontDefaultCertificate": True}}
        distribution.update(DistributionConfig=usual | config, ETag=new_id(), LastModifiedTime=datetime.now(UTC))
        self.distributions[distribution["Id"]] = distribution
        return {"Distribution": distribution, "ETag": distribution["ETag"]}

    def create_distribution(self, given: Data) -> Data:
        config, own = given["DistributionConfig"], new_id()
        references = [each["DistributionConfig"]["CallerReference"] for each in self.distributions.values()]
        refuse_if(config["CallerReference"] in references, "DistributionAlreadyExists", "The reference is in use.")
        distribution = {
            "Id": own,
            "ARN": f"arn:aws:cloudfront::{self.account}:distribution/{own}",
            "DomainName": f"d{own[1:].lower()}.cloudfront.net",
            "Status": "Deployed",
            "InProgressInvalidationBatches": 0,
            "Labels": {tag["Key"]: tag.get("Value") or "" for tag in items_of(given, "Tags")},
        }
        return self.configure(distribution, config)

    def create_distribution_with_tags(self, given: Data) -> Data:
        return self.create_distribution(given["DistributionConfigWithTags"])

    def get_distribution(self, given: Data) -> Data:
        found = self.find(given["Id"])
        return {"Distribution": found, "ETag": found["ETag"]}

    def get_distribution_config(self, given: Data) -> Data:
        return self.find(given["Id"])

    def list_distributions(self, given: Data) -> Data:
        summaries = [each["DistributionConfig"] | each for each in self.distributions.values()]
        return {"DistributionList": listing(summaries)}

    def update_distribution(self, given: Data) -> Data:
        found = self.find(given["Id"])
        self.require_current(found, given)
        return self.configure(found, given["DistributionConfig"])

    def delete_distribution(self, given: Data) -> None:
        found = self.find(given["Id"])
        self.require_current(found, given)
        refuse_if(found["DistributionConfig"]["Enabled"], "DistributionNotDisabled", "It has not been disabled.")
        del self.distributions[found["Id"]]

    def tags_of(self, request: Data) -> Data:
        own = request["Resource"].rsplit("/", 1)[1]
        refuse_if(own not in self.distributions, "NoSuchResource", "The specified resource does not exist.")
        tags: Data = self.distributions[own]["Labels"]
        return tags

    def list_tags_for_resource(self, given: Data) -> Data:
        return {"Tags": {"Items": [{"Key": key, "Value": value} for key, value in self.tags_of(given).items()]}}

    def tag_resource(self, given: Data) -> None:
        self.tags_of(given).update({tag["Key"]: tag.get("Value") or "" for tag in items_of(given, "Tags")})

    def untag_resource(self, given: Data) -> None:
        for key in given["TagKeys"].get("Items") or []:
            self.tags_of(given).pop(key, None)

    def create_origin_access_control(self, given: Data) -> Data:
        config, own = given["OriginAccessControlConfig"], new_id()
        names = [each["OriginAccessControlConfig"]["Name"] for each in self.controls.values()]
        refuse_if(config["Name"] in names, "OriginAccessControlAlreadyExists", "One of this name exists.")
        self.controls[own] = {"Id": own, "OriginAccessControlConfig": config, "ETag": new_id()}
        return self.get_origin_access_control({"Id": own})

    def get_origin_access_control(self, given: Data) -> Data:
        refuse_if(given["Id"] not in self.controls, "NoSuchOriginAccessControl", "It does not exist.")
        found = self.controls[given["Id"]]
        return {"OriginAccessControl": found, "ETag": found["ETag"]}

    def list_origin_access_controls(self, given: Data) -> Data:
        summaries = [each["OriginAccessControlConfig"] | each for each in self.controls.values()]
        return {"OriginAccessControlList": listing(summaries)}

    def delete_origin_access_control(self, given: Data) -> None:
        self.require_current(self.get_origin_access_control(given), given)
        configs = [each["DistributionConfig"] for each in self.distributions.values()]
        used = [origin.get("OriginAccessControlId") for config in configs for origin in items_of(config, "Origins")]
        refuse_if(given["Id"] in used, "OriginAccessControlInUse", "A distribution uses it.")
        del self.controls[given["Id"]]

    def create_invalidation(self, given: Data) -> Data:
        self.find(given["DistributionId"])
        own = {"Id": new_id(), "Status": "Completed", "CreateTime": datetime.now(UTC)}
        self.invalidations[str(own["Id"])] = given | own
        return {"Invalidation": given | own | {"Status": "InProgress"}}

    def get_invalidation(self, given: Data) -> Data:
        refuse_if(given["Id"] not in self.invalidations, "NoSuchInvalidation", "It does not exist.")
        return {"Invalidation": self.invalidations[given["Id"]]}

    def list_invalidations(self, given: Data) -> Data:
        own = [each for each in self.invalidations.values() if each["DistributionId"] == given["DistributionId"]]
        return {"InvalidationList": listing(own)}


def install() -> None:
    Cdns.answer_for(CloudFrontResponse)
