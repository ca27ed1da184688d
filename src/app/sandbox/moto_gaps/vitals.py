"""Nothing runs in moto, so nothing has metrics or a cluster's status. This makes them up."""

import json
import math
import random
from datetime import UTC, datetime, timedelta
from typing import Any

from moto.cloudwatch.models import CloudWatchBackend
from moto.es.urls import url_paths
from moto.opensearch.responses import OpenSearchServiceResponse

from .service import Data

#: A word in a metric's name, and its usual value. A sum's is for each minute.
USUAL = {
    "FreeStorageSpace": 9e9,
    "FreeableMemory": 6e8,
    "BucketSizeBytes": 4e9,
    # Any of these would keep a file system from being deleted.
    "MetadataIOBytes": 0,
    "Bytes": 3e6,
    "Network": 3e6,
    "RequestCount": 9000,
    "Utilization": 30,
    "Pressure": 45,
    "ResponseTime": 0.08,
    "Latency": 0.08,
    "Error": 0.3,
    "Throttle": 0,
    "Failed": 0,
    "5XX": 0.5,
}


def value(query: Data, at: datetime) -> float:
    """The same query always gives the same value for the same minute."""
    metric, period = query["Metric"], int(query["Period"])
    usual = next((usual for word, usual in USUAL.items() if word in metric["MetricName"]), 120)
    if metric["Namespace"] == "AWS/ES" and metric["MetricName"] == "FreeStorageSpace":
        usual /= 2**20
    name, minute = json.dumps(metric, sort_keys=True), at.replace(tzinfo=UTC).timestamp() // 60
    phase = random.Random(name).uniform(0, math.tau)
    wave = 0.45 * math.sin(minute / 7 + phase) + 0.25 * math.sin(minute / 229 + phase)
    share = 1 + wave + random.Random(f"{name}{minute}").uniform(-0.15, 0.15)
    return round(usual * share * (period / 60 if query["Stat"] == "Sum" else 1), 0 if usual > 50 else 3)


def install() -> None:
    recorded = CloudWatchBackend.get_metric_data

    def get_metric_data(
        backend: Any, queries: list[Data], start_time: datetime, end_time: datetime, scan_by: str
    ) -> list[Data]:
        results = recorded(backend, queries, start_time, end_time, scan_by)
        asked = {query["Id"]: query["MetricStat"] for query in queries if "MetricStat" in query}
        for result in results:
            if not result["values"] and (query := asked.get(result["id"])):
                period = timedelta(seconds=int(query["Period"]))
                times = [start_time + period * point for point in range((end_time - start_time) // period)]
                result["timestamps"] = times[::-1] if scan_by == "TimestampDescending" else times
                result["values"] = [value(query, at) for at in result["timestamps"]]
        return results

    def describe_domain_health(response: Any) -> str:
        response.opensearch_backend.describe_domain(response.path.split("/")[-2])
        return json.dumps({"DomainState": "Active", "ClusterHealth": "Green"})

    setattr(CloudWatchBackend, get_metric_data.__name__, get_metric_data)
    setattr(OpenSearchServiceResponse, describe_domain_health.__name__, describe_domain_health)
    url_paths["{0}/2021-01-01/opensearch/domain/(?P<domainname>[^/]+)/health"] = OpenSearchServiceResponse.dispatch
