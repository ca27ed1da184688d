"""Gives every listing two items at a time."""

from botocore.exceptions import DataNotFoundError

from .cloud import Cloud
from .layer import Layer
from .wire import Call, Data, Forward

PAGE = 2


class Paging(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.rests: list[Data] = []

    def __call__(self, call: Call, forward: Forward) -> Data:
        try:
            keys = self.cloud.session.get_paginator_model(call.service).get_paginator(call.model.name)
        except (DataNotFoundError, ValueError):
            keys = None
        if keys is None:
            return forward(call)
        token, items = keys["input_token"], keys["result_key"]
        items = items[0] if isinstance(items, list) else items
        if not isinstance(token, str) or not keys["output_token"].isidentifier() or not items.isidentifier():
            return forward(call)
        given = call.params.get(token)
        is_ours = isinstance(given, str) and given.startswith("page-")
        result = self.rests[int(str(given)[5:])] if is_ours else forward(call)
        if call.action == "logs:FilterLogEvents" and not given:
            # As on AWS, a page may be empty though more follow.
            self.rests.append(result)
            return {"events": [], "nextToken": f"page-{len(self.rests) - 1}"}
        if len(result.get(items, [])) <= PAGE or call.model.input_shape.members[token].type_name != "string":
            return result
        self.rests.append({**result, items: result[items][PAGE:]})
        page = {**result, items: result[items][:PAGE], keys["output_token"]: f"page-{len(self.rests) - 1}"}
        return {**page, keys["more_results"]: True} if "more_results" in keys else page
