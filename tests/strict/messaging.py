"""Queue names that are barred after a delete, and subscriptions that await confirming."""

import time

from .cloud import Cloud
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward


class Messaging(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.barred: dict[str, float] = {}
        self.pending: set[str] = set()

    def sqs_delete_queue(self, call: Call, _: Forward) -> None:
        self.barred[call.params["QueueUrl"].rsplit("/", 1)[1]] = self.cloud.after(60)

    def sqs_create_queue(self, call: Call, _: Forward) -> None:
        is_barred = time.monotonic() < self.barred.get(call.params["QueueName"], 0)
        refuse_if(is_barred, "QueueDeletedRecently", "You must wait 60 seconds after deleting a queue")

    def sns_subscribe(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        if call.params["Protocol"].startswith(("email", "http")):
            self.pending.add(result["SubscriptionArn"])
        return result

    def sns_unsubscribe(self, call: Call, _: Forward) -> None:
        name = call.params["SubscriptionArn"]
        refuse_if(
            name in self.pending or not name.startswith("arn:"),
            "InvalidParameter",
            "Cannot unsubscribe a subscription that is pending",
        )

    def sns_list_subscriptions_by_topic(self, call: Call, forward: Forward) -> Data:
        result = forward(call)
        for subscription in result["Subscriptions"]:
            if subscription["SubscriptionArn"] in self.pending:
                subscription["SubscriptionArn"] = "PendingConfirmation"
        return result
