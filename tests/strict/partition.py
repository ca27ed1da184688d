"""Gives moto's GovCloud the instance types and the stock images that it has only in AWS's main partition."""

import json
from typing import Any
from unittest.mock import patch

from moto.ec2.models.instance_types import INSTANCE_TYPE_OFFERINGS
from moto.utilities.utils import load_resource

REGION, MODEL = "us-gov-west-1", "us-west-2"


def stock_gov_cloud() -> None:
    def load(name: str) -> Any:
        return load_resource(name.replace(REGION, MODEL))

    for offerings in INSTANCE_TYPE_OFFERINGS.values():
        offerings[REGION] = json.loads(json.dumps(offerings[MODEL]).replace(MODEL, REGION))
    for module in ("moto.ec2.models.amis", "moto.ssm.models"):
        patch(f"{module}.load_resource", load).start()
