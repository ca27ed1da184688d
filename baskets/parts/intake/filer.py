"""Files each event that it is given."""

import os
import uuid
from typing import Any

import boto3


def handle(event: dict[str, Any], _context: object) -> None:
    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
    for record in event.get("Records", []):
        table.put_item(Item={"id": str(uuid.uuid4()), "source": record["eventSource"]})
