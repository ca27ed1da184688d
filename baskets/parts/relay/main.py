"""Says which queue a new object's name is meant for."""

import os
from typing import Any


def relay(event: Any) -> None:
    print(f"{event.data['name']} is for {os.environ['QUEUE_URL']}")
