"""Spares moto work whose answer never changes, and on which it would spend two fifths of its time."""

from functools import cache
from unittest.mock import patch

from moto import backends
from moto.core.utils import method_names_from_class
from moto.ec2.models.core import TaggedEC2Resource

SEARCH_FOR_TAGS = TaggedEC2Resource.get_tags


def tags_of(resource: TaggedEC2Resource) -> list[dict[str, str]]:
    """moto's search compiles a pattern for each resource, and a region has over a thousand untagged snapshots."""
    is_tagged = resource.id in resource.ec2_backend.tags  # type: ignore[attr-defined]
    return SEARCH_FOR_TAGS(resource) if is_tagged else []


def install_shortcuts() -> None:
    patch.object(TaggedEC2Resource, "get_tags", tags_of).start()
    # moto lists a service's methods, and its own folders, at every call.
    patch("moto.core.responses.method_names_from_class", cache(method_names_from_class)).start()
    modules = frozenset(backends.list_of_moto_modules())
    patch.object(backends, "list_of_moto_modules", lambda: modules).start()
