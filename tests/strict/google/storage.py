"""Buckets and the versions of their objects."""

import base64
import hashlib
import json
import re

from ..wire import Data, Reply
from .discovery import GoogleCall
from .state import Service, State, checked_labels, page, public, refuse_as, refuse_if

SESSIONS = "/_sessions/"
READERS = {"publicRead": "allUsers", "authenticatedRead": "allAuthenticatedUsers"}


def merge(target: Data, patch: Data) -> None:
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value


def is_uniform(bucket: Data) -> bool:
    return bool(bucket.get("iamConfiguration", {}).get("uniformBucketLevelAccess", {}).get("enabled"))


class Storage(Service):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        #: The uploads in pieces, by their addresses.
        self.sessions: dict[str, GoogleCall] = {}

    def begin_session(self, call: GoogleCall) -> Reply:
        path = SESSIONS + self.state.number()
        self.sessions[path] = call
        return Reply(200, {"Location": call.origin + path}, b"")

    def receive(self, path: str, piece: bytes, content_range: str) -> Reply:
        call, (first, last, size) = self.sessions[path], map(int, re.findall(r"\d+", content_range))
        assert first <= len(call.media) and len(piece) == last - first + 1, content_range
        call.media = call.media[:first] + piece
        if last + 1 < size:
            assert len(piece) % (256 << 10) == 0, "a piece is a multiple of 256 KiB"
            return Reply(308, {"Range": f"bytes=0-{last}"}, b"")
        return Reply(200, {}, json.dumps(public(self.storage_objects_insert(call))).encode())

    def storage_buckets_insert(self, call: GoogleCall) -> Data:
        name, location = call.body["name"], call.body.get("location", "US").upper()
        refuse_if(not re.fullmatch("[a-z0-9][a-z0-9_.-]{1,61}[a-z0-9]", name), "Invalid bucket name")
        refuse_if(
            call.body.get("storageClass") == ("MULTI_REGIONAL" if "-" in location else "REGIONAL"),
            "Not in this location",
        )
        refuse_as(self.state.is_new_organization and not is_uniform(call.body), "uniform_access")
        checked_labels(call.body.get("labels", {}))
        policy = {"bindings": [{"role": "roles/storage.legacyBucketOwner", "members": ["projectOwner:trial-project"]}]}
        fields = (
            {"storageClass": "STANDARD"} | call.body | {"location": location, "metageneration": "1", "_policy": policy}
        )
        return self.state.add("buckets", f"b/{name}", fields)

    def storage_buckets_get(self, call: GoogleCall) -> Data:
        return self.state.get(call.path)

    def storage_buckets_list(self, call: GoogleCall) -> Data:
        return page(call, "items", self.state.all("buckets"))

    def storage_buckets_patch(self, call: GoogleCall) -> Data:
        bucket = self.state.get(call.path)
        now = bucket["metageneration"]
        refuse_if(call.query.get("ifMetagenerationMatch", now) != now, "Stale", 412, "conditionNotMet")
        merge(bucket, call.body | {"metageneration": str(int(now) + 1)})
        checked_labels(bucket.get("labels", {}))
        return bucket

    def storage_buckets_delete(self, call: GoogleCall) -> None:
        refuse_if(
            self.state.all("objects", call.path + "/"), "The bucket you tried to delete is not empty.", 409, "conflict"
        )
        self.state.remove(self.state.get(call.path)["_path"])

    def storage_serviceaccount_get(self, _: GoogleCall) -> Data:
        return {"email_address": "service-1@gs-project-accounts.iam.gserviceaccount.com"}

    def storage_objects_insert(self, call: GoogleCall) -> Data:
        bucket, path = self.state.get(call.path.removesuffix("/o")), f"{call.path}/{call.body['name']}"
        reader = READERS.get(call.query.get("predefinedAcl", ""))
        refuse_if(
            reader and is_uniform(bucket), "Cannot insert legacy ACL for an object when uniform access is enabled"
        )
        refuse_as(reader and self.state.is_new_organization, "public_access")
        live = next((each["generation"] for each in self.state.all("objects", path + "#") if each["_is_live"]), "0")
        refuse_if(call.query.get("ifGenerationMatch", live) != live, "Stale", 412, "conditionNotMet")
        for old in self.state.all("objects", path + "#"):
            old["_is_live"] = False
            if not bucket.get("versioning", {}).get("enabled"):
                self.state.remove(old["_path"])
        acl = (
            []
            if is_uniform(bucket)
            else [{"entity": each, "role": "READER"} for each in ("project-viewers-1", reader) if each]
        )
        fields = {
            "generation": self.state.number(),
            "md5Hash": base64.b64encode(hashlib.md5(call.media).digest()).decode(),
            "acl": acl,
        }
        return self.state.add(
            "objects",
            f"{path}#{fields['generation']}",
            call.body | fields | {"_is_live": True, "_hex": call.media.hex()},
        )

    def storage_objects_list(self, call: GoogleCall) -> Data:
        self.state.get(call.path.removesuffix("/o"))
        prefix = call.query.get("prefix", "")
        found = [
            each
            for each in self.state.all("objects", f"{call.path}/{prefix}")
            if each["_is_live"] or "versions" in call.query
        ]
        found = [
            each for each in found if "delimiter" not in call.query or "/" not in each["name"].removeprefix(prefix)
        ]
        return page(
            call, "items", [each if call.query.get("projection") == "full" else each | {"acl": []} for each in found]
        )

    def storage_objects_get(self, call: GoogleCall) -> Data:
        return next(
            (each for each in self.state.all("objects", call.path + "#") if each["_is_live"]), None
        ) or self.state.get(call.path)

    def storage_objects_delete(self, call: GoogleCall) -> None:
        self.state.remove(self.state.get(f"{call.path}#{call.query['generation']}")["_path"])
