"""Service accounts, and the policies of projects, buckets and services."""

import re

from ..wire import Data
from .discovery import GoogleCall
from .state import PROJECT, Service, State, fingerprint, page, refuse_as, refuse_if

STRANGERS: list[Data] = [
    {"role": "roles/logging.logWriter", "members": ["user:stranger@example.com"]},
    {
        "role": "roles/logging.logWriter",
        "members": ["user:guest@example.com"],
        "condition": {"title": "soon", "expression": "false"},
    },
]
#: The seconds that a grant takes to reach every service, where a test needs them to be many.
SPREADS = {"roles/eventarc.eventReceiver": 25, "roles/pubsub.publisher": 70}


class Iam(Service):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.made_at: list[float] = []
        state.add("projects", PROJECT, {"_policy": {"bindings": [dict(each) for each in STRANGERS]}})

    def iam_serviceaccounts_create(self, call: GoogleCall) -> Data:
        name, given = call.body["accountId"], call.body.get("serviceAccount", {})
        refuse_if(not re.fullmatch("[a-z][-a-z0-9]{4,28}[a-z0-9]", name), "The id must have 6 to 30 characters")
        refuse_if(len(given.get("description", "").encode()) > 256, "The description is too long")
        if self.state.is_new_organization:
            lately = [at for at in self.made_at if at > self.state.cloud.after(-60)]
            refuse_as(len(lately) >= 5, "throttling")
            self.made_at = [*lately, self.state.cloud.after(0)]
        email = f"{name}@{call.path.split('/')[1]}.iam.gserviceaccount.com"
        fields = {
            "name": f"{call.path}/{email}",
            "email": email,
            "uniqueId": self.state.number(),
            "_seen_at": self.state.cloud.after(6),
        }
        return self.state.add("serviceAccounts", f"{call.path}/{email}", given | fields)

    def iam_serviceaccounts_list(self, call: GoogleCall) -> Data:
        return page(call, "accounts", [each for each in self.state.accounts() if each["name"].startswith(call.path)])

    def iam_serviceaccounts_enable(self, call: GoogleCall) -> Data:
        self.state.get(call.link)["disabled"] = False
        return {}

    def iam_serviceaccounts_delete(self, call: GoogleCall) -> Data:
        self.state.remove(self.state.get(call.path)["_path"])
        return {}

    def policy(self, call: GoogleCall) -> Data:
        held: Data = self.state.get(re.sub("/(iam|[gs]etIamPolicy)$", "", call.link)).setdefault(
            "_policy", {"bindings": []}
        )
        return held

    def read(self, call: GoogleCall) -> Data:
        assert "3" in str(call.query or call.body), "an earlier version would hide conditions"
        bindings = self.policy(call)["bindings"]
        return {
            "bindings": bindings,
            "etag": fingerprint(bindings),
            "version": 3 if "condition" in str(bindings) else 1,
        }

    def write(self, call: GoogleCall) -> Data:
        held, new = self.policy(call), call.body.get("policy", call.body)
        status, reason = (412, "conditionNotMet") if call.api == "storage" else (409, "ABORTED")
        refuse_if(new["etag"] != fingerprint(held["bindings"]), "There were concurrent policy changes", status, reason)
        refuse_if("condition" in str(new) and new["version"] != 3, "Conditions need version 3")
        for member in (member for each in new["bindings"] for member in each["members"] if member not in str(held)):
            refuse_if(
                not re.fullmatch("all(Authenticated)?Users|(user|group|serviceAccount|domain):.+", member),
                f"Invalid member {member}",
            )
            refuse_if(call.api == "compute" and member == "allUsers", "An image's policy cannot have allUsers")
            self.state.require_account(member.split(":")[-1])
            refuse_as(
                self.state.is_new_organization and call.api == "storage" and member.startswith("all"), "public_access"
            )
        old = {(each["role"], member) for each in held["bindings"] for member in each["members"]}
        for grant in {(each["role"], member) for each in new["bindings"] for member in each["members"]} - old:
            self.state.granted_at[grant] = self.state.cloud.after(SPREADS.get(grant[0], 10))
        held["bindings"] = new["bindings"]
        return {"bindings": held["bindings"], "etag": fingerprint(held["bindings"])}

    cloudresourcemanager_getiampolicy = storage_buckets_getiampolicy = run_services_getiampolicy = read
    cloudresourcemanager_setiampolicy = storage_buckets_setiampolicy = run_services_setiampolicy = write
    compute_images_getiampolicy, compute_images_setiampolicy = read, write
