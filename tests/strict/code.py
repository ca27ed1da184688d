"""A function's code, at an address that can really be fetched, and its mappings."""

import io
import zipfile

from moto.awslambda.utils import get_backend

from .cloud import Cloud
from .layer import Layer
from .wire import Call, Data, Forward


def zipped(files: dict[str, str]) -> bytes:
    """For the tests' own client, whose calls come as JSON."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            # With no date of its own, so that a recording makes the same bytes again.
            archive.writestr(zipfile.ZipInfo(name), text)
    return buffer.getvalue()


class Code(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.archives: dict[str, bytes] = {}

    def lambda_get_function(self, call: Call, forward: Forward) -> Data:
        found = forward(call)
        name = found["Configuration"]["FunctionName"]
        self.archives[name] = get_backend(self.cloud.id, call.region).get_function(name).code_bytes
        found["Code"]["Location"] = f"http://{call.request.host}/_code/{name}"
        return found

    def lambda_list_event_source_mappings(self, call: Call, _: Forward) -> Data | None:
        """AWS finds a function's mappings by its name; moto, only as each was spelt when it was made."""
        if "FunctionName" not in call.params:
            return None
        name = call.params["FunctionName"].split(":function:")[-1]
        source = {key: value for key, value in call.params.items() if key == "EventSourceArn"}
        listed = self.cloud.ask("lambda", call.region, "ListEventSourceMappings", **source).get(
            "EventSourceMappings", []
        )
        return {"EventSourceMappings": [each for each in listed if each["FunctionArn"].split(":function:")[-1] == name]}
