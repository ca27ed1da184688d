"""Cloud Monitoring's series. Each instance's CPU is at a steady 37%, and nothing else has any."""

import re
from datetime import datetime, timedelta

from ..wire import Data
from .discovery import GoogleCall
from .state import Service, page, refuse_if

FILTER = re.compile(r'metric\.type = "(.+)" AND resource\.type = "(\w+)" AND resource\.labels\.(\w+) = one_of\((.+)\)')


class Monitoring(Service):
    def monitoring_timeseries_list(self, call: GoogleCall) -> Data:
        asked = FILTER.fullmatch(call.query["filter"])
        refuse_if(not asked, "The filter is not valid")
        assert asked
        metric, resource_type, label, objects = asked.groups()
        start, end = (datetime.fromisoformat(call.query[f"interval.{each}Time"][:-1]) for each in ("start", "end"))
        period = timedelta(seconds=int(call.query["aggregation.alignmentPeriod"].removesuffix("s")))
        ends = [f"{(end - period * point).isoformat()}Z" for point in range((end - start) // period)]
        points = [{"interval": {"startTime": at, "endTime": at}, "value": {"doubleValue": 0.37}} for at in ends]
        ids = {held["id"] for held in self.state.objects.values() if held["_sort"] == "instances"}
        series = [
            {"metric": {"type": metric}, "resource": {"type": resource_type, "labels": {label: name}}, "points": points}
            for name in re.findall(r'"(.+?)"', objects)
            if name in ids and metric == "compute.googleapis.com/instance/cpu/utilization"
        ]
        return page(call, "timeSeries", series)
