"""What all of Compute's collections do alike, and the rules of those that have few."""

import ipaddress
import json

from ..wire import Data
from .discovery import GoogleCall
from .state import COMPUTE, PROJECT, REGIONS, Service, State, checked_labels, fingerprint, page, public, refuse_if

STOCK = {"debian-cloud/debian-13": 10, "rocky-linux-cloud/rocky-linux-9": 20, "windows-cloud/windows-2022": 50}


def relabel(target: Data, labels: dict[str, str]) -> None:
    target.update(labels=checked_labels(labels), labelFingerprint=fingerprint(labels))


class Compute(Service):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.networks(
            state.add_compute(f"{PROJECT}/global/networks", {"name": "default", "autoCreateSubnetworks": True})
        )
        for name, size in STOCK.items():
            project, family = name.split("/")
            features = [{"type": "WINDOWS"}] if "windows" in name else []
            image = {"name": f"{family}-v1", "family": family, "diskSizeGb": str(size), "guestOsFeatures": features}
            state.add_compute(f"projects/{project}/global/images", image | {"status": "READY"})

    def __call__(self, call: GoogleCall) -> Data:
        state, (_, sort, verb) = self.state, call.method["id"].split(".")
        project, name = call.path.split("/")[1], call.path.rsplit("/", 1)[1]
        match sort, verb:
            case "regions", "get":
                refuse_if(name not in REGIONS, "Unknown region", 404)
                return {"name": name, "zones": [f"{COMPUTE}{PROJECT}/zones/{name}-{letter}" for letter in "bc"]}
            case "machineTypes", "get":
                refuse_if(not name.startswith(("e2-", "n2-")), "Unknown machine type", 404)
                return {"name": name}
            case _, "getFromFamily":
                found = [each for each in state.all("images", f"projects/{project}/") if each.get("family") == name]
                return found[-1] if found else state.get(call.path)
            case _, "get":
                return state.operations[call.path] if sort.endswith("Operations") else self.shown(state.get(call.path))
            case _, "list" if sort.endswith("Operations"):
                assert call.query["filter"] == "status != DONE"
                here = (each for path, each in state.operations.items() if path.startswith(call.path))
                return page(call, "items", [each for each in here if each["status"] != "DONE"])
            case _, "list":
                return page(call, "items", [self.shown(each) for each in state.all(sort, call.path)])
            case _, "aggregatedList":
                wanted = call.query.get("filter", "").removeprefix("name = ")
                found = [each for each in state.all(sort, f"projects/{project}/") if wanted in ("", each["name"])]
                listed, scopes = page(call, "items", found), {}  # type: ignore[var-annotated]
                for each in listed["items"]:
                    scopes.setdefault("/".join(each["_path"].split("/")[2:4]), {sort: []})[sort].append(each)
                return listed | {"items": scopes}
            case _, "insert":
                return self.insert(call, sort)
        target = state.get(call.path.removesuffix("/setLabels"))
        state.require_at_rest(target)
        match verb:
            case "delete":
                return self.delete(target)
            case "setLabels":
                refuse_if(call.body["labelFingerprint"] != target["labelFingerprint"], "Stale", 412, "conditionNotMet")
                return state.compute_operation(target, verb, 1, lambda: relabel(target, call.body["labels"]))
        assert verb == "patch", f"the fake lacks {call.action}"
        return state.compute_operation(target, verb, 2, lambda: target.update(self.linked(call.body)))

    def shown(self, target: Data) -> Data:
        if target["_sort"] != "networks":
            return target
        own = [each["selfLink"] for each in self.state.all("subnetworks") if each["network"] == target["selfLink"]]
        return target | {"subnetworks": own}

    def linked(self, body: Data) -> Data:
        links = {name: self.state.use(body[name]) for name in ("network", "nextHopInstance") if name in body}
        return body | links | {name: COMPUTE + body[name] for name in ("nextHopGateway",) if name in body}

    def insert(self, call: GoogleCall, sort: str) -> Data:
        fields = self.linked(call.body)
        refuse_if(f"{call.path}/{fields['name']}" in self.state.objects, "It already exists", 409, "alreadyExists")
        getattr(self, f"check_{sort}", lambda *_: None)(call, fields)
        made = self.state.add_compute(call.path, fields)
        return self.state.compute_operation(made, "insert", 4, lambda: getattr(self, sort, dict)(made))

    def delete(self, target: Data) -> Data:
        words = [json.dumps(word) for word in (target["selfLink"], target.get("address")) if word]
        others = [each for each in self.state.objects.values() if each is not target and not each.get("_is_automatic")]
        for other in others if target["_sort"] not in ("instances", "images") else []:
            is_user = any(word in json.dumps(public(other)) + json.dumps(other.get("_uses")) for word in words)
            refuse_if(
                is_user,
                f"'{target['_path']}' is already being used by '{other['_path']}'",
                reason="resourceInUseByAnotherResource",
            )

        def remove() -> None:
            automatic = [
                each["_path"] for each in self.state.all("subnetworks") if each["network"] == target["selfLink"]
            ]
            disks = [disk["source"].removeprefix(COMPUTE) for disk in target.get("disks", []) if disk.get("autoDelete")]
            for path in [target["_path"], *automatic, *disks]:
                self.state.remove(path)

        target.update({"status": "STOPPING"} if target["_sort"] == "instances" else {})
        return self.state.compute_operation(target, "delete", 6, remove)

    def networks(self, network: Data) -> None:
        for index, region in enumerate(REGIONS if network["autoCreateSubnetworks"] else []):
            subnet = {
                "name": network["name"],
                "network": network["selfLink"],
                "ipCidrRange": f"10.{128 + index}.0.0/20",
            }
            self.state.add_compute(f"{PROJECT}/regions/{region}/subnetworks", subnet | {"_is_automatic": True})

    def addresses(self, address: Data) -> None:
        address["address"] = f"203.0.113.{int(address['id']) % 250}"

    def images(self, image: Data) -> None:
        image["status"] = "READY"

    def check_networks(self, _: GoogleCall, network: Data) -> None:
        refuse_if("autoCreateSubnetworks" not in network, "Legacy networks are no longer made")

    def check_subnetworks(self, _: GoogleCall, subnet: Data) -> None:
        block = ipaddress.ip_network(subnet["ipCidrRange"])
        others = [each for each in self.state.all("subnetworks") if each["network"] == subnet["network"]]
        refuse_if(
            any(block.overlaps(ipaddress.ip_network(each["ipCidrRange"])) for each in others), "The range conflicts"
        )

    def check_firewalls(self, _: GoogleCall, rule: Data) -> None:
        refuse_if(("allowed" in rule) == ("denied" in rule), "Exactly one of allowed and denied")
        for each in rule.get("allowed", []) + rule.get("denied", []):
            refuse_if(
                "ports" in each and each["IPProtocol"] not in ("tcp", "udp", "sctp"), "This protocol has no ports"
            )
        has = " ".join(rule)
        refuse_if("Tags" in has and "ServiceAccounts" in has, "Tags cannot go with service accounts")
        rule.update({"direction": "INGRESS", "priority": 1000} | rule)

    def check_images(self, call: GoogleCall, image: Data) -> None:
        disk = self.state.get(image.pop("sourceDisk"))
        refuse_if("forceCreate" not in call.query, "The disk is in use", reason="resourceInUseByAnotherResource")
        image.update(status="PENDING", diskSizeGb=disk["sizeGb"])
        relabel(image, image.get("labels", {}))
