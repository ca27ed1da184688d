"""moto ignores `encoding-type` in a listing of versions, and then writes keys that XML cannot hold."""

from typing import Any
from urllib.parse import quote_plus

from moto.s3.responses import S3Response

plain = S3Response.serialized


def serialized(response: Any, action_result: Any) -> Any:
    if response.data.get("Action") == "ListObjectVersions" and response.querystring.get("encoding-type") == ["url"]:
        result = action_result.result
        for listed in result["Versions"] + result["DeleteMarkers"]:
            listed["Key"] = quote_plus(listed["Key"], safe="/")
        for name in ("Prefix", "KeyMarker", "NextKeyMarker"):
            if result.get(name):
                result[name] = quote_plus(result[name], safe="/")
        result["EncodingType"] = "url"
    return plain(response, action_result)


def install() -> None:
    setattr(S3Response, serialized.__name__, serialized)
