"""Tables that take one change at a time, and batches that are only partly written."""

import time

from moto.dynamodb.models import dynamodb_backends

from .cloud import ACCOUNT, Cloud
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

INVALID = "ValidationException"


class Tables(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        #: By name: its status, and until when.
        self.states: dict[str, tuple[str, float]] = {}

    def state(self, name: str) -> str | None:
        state, until = self.states.get(name, (None, 0))
        return state if time.monotonic() < until else None

    def dynamodb_create_table(self, call: Call, forward: Forward) -> Data:
        params = call.params
        schemas = [params, *params.get("GlobalSecondaryIndexes", []), *params.get("LocalSecondaryIndexes", [])]
        refuse_if(any(each["KeySchema"][0]["KeyType"] != "HASH" for each in schemas), INVALID, "HASH comes first")
        result = forward(call)
        self.states[params["TableName"]] = ("CREATING", self.cloud.after(6))
        return result

    def dynamodb_update_table(self, call: Call, forward: Forward) -> Data:
        name, updates = call.params["TableName"], call.params.get("GlobalSecondaryIndexUpdates", [])
        refuse_if(self.state(name), "ResourceInUseException", "the table is being changed")
        rebuilds = sum("Update" not in each for each in updates)
        changes = rebuilds + sum(key in call.params for key in ("StreamSpecification", "BillingMode"))
        refuse_if(changes > 1, "LimitExceededException", "one change at a time")
        result = forward(call)
        if call.params.get("StreamSpecification") == {"StreamEnabled": False}:
            dynamodb_backends[ACCOUNT][call.region].get_table(name).latest_stream_label = None
        self.states[name] = ("UPDATING", self.cloud.after(6))
        return result

    def dynamodb_tag_resource(self, call: Call, _: Forward) -> None:
        """AWS replaces a tag of the same key; moto would list both."""
        keys = [tag["Key"] for tag in call.params["Tags"]]
        self.cloud.ask("dynamodb", call.region, "UntagResource", ResourceArn=call.params["ResourceArn"], TagKeys=keys)

    def dynamodb_delete_table(self, call: Call, _: Forward) -> None:
        refuse_if(self.state(call.params["TableName"]), "ResourceInUseException", "the table is being changed")

    def dynamodb_describe_table(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        result["Table"]["TableStatus"] = self.state(call.params["TableName"]) or "ACTIVE"
        return result

    def dynamodb_batch_write_item(self, call: Call, _: Forward) -> Data | None:
        [(name, writes)] = call.params["RequestItems"].items()
        refuse_if(len(writes) > 25, INVALID, "at most 25 items")
        refuse_if(self.state(name) == "CREATING", "ResourceNotFoundException", "not yet")
        if len(writes) <= 20:
            return None
        self.cloud.ask("dynamodb", call.region, "BatchWriteItem", RequestItems={name: writes[:20]})
        return {"UnprocessedItems": {name: writes[20:]}}
