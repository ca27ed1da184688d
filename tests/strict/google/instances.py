"""Instances, and the agent in a Windows one that makes passwords."""

import base64
import json
import secrets
from collections.abc import Callable

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from ..wire import Data
from .compute import relabel
from .discovery import GoogleCall
from .state import COMPUTE, Service, fingerprint, refuse_if


def stamped(fields: Data) -> Data:
    return {"items": fields.get("items", []), "fingerprint": fingerprint(fields.get("items", []))}


def answer_offers(instance: Data) -> None:
    """A stranger's answer comes after each, for the same user."""
    metadata = {item["key"]: item["value"] for item in instance["metadata"]["items"]}
    for offer in map(json.loads, metadata.get("windows-keys", "").splitlines()):
        if offer["modulus"] not in instance["_serial"]:
            assert offer["expireOn"] and offer["email"]
            exponent, modulus = (int.from_bytes(base64.b64decode(offer[name])) for name in ("exponent", "modulus"))
            instance["_password"] = secrets.token_urlsafe(12)
            scheme = padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA1(), None)
            encrypted = (
                rsa.RSAPublicNumbers(exponent, modulus).public_key().encrypt(instance["_password"].encode(), scheme)
            )
            answer = offer | {"passwordFound": True, "encryptedPassword": base64.b64encode(encrypted).decode()}
            instance["_serial"] += (
                f"{json.dumps(answer)}\r\n{json.dumps(answer | {'modulus': 'AQAB', 'encryptedPassword': 'AQAB'})}\r\n"
            )


class Instances(Service):
    def attach(self, zone: str, name: str, disk: Data) -> Data:
        wanted = disk["initializeParams"]
        fields = {"name": name, "sizeGb": wanted.get("diskSizeGb", "10"), "labels": wanted.get("labels")}
        fields["type"] = COMPUTE + wanted.get("diskType", f"{zone}/diskTypes/pd-standard")
        refuse_if(f"{zone}/diskTypes/" not in fields["type"], "The disk's type is not a link in its zone")
        if image := "sourceImage" in wanted and self.state.get(wanted["sourceImage"]):
            refuse_if(
                int(fields["sizeGb"]) < int(image["diskSizeGb"]),
                "Requested disk size cannot be smaller than the image size",
            )
            fields |= {"sourceImage": image["selfLink"], "guestOsFeatures": image.get("guestOsFeatures")}
        source = self.state.add_compute(f"{zone}/disks", fields)["selfLink"]
        return {
            "source": source,
            "diskSizeGb": fields["sizeGb"],
            "deviceName": disk.get("deviceName", name),
            "autoDelete": disk.get("autoDelete"),
        }

    def access(self, config: Data) -> Data:
        if address := config.get("natIP"):
            refuse_if(all(each.get("address") != address for each in self.state.all("addresses")), "No such address")
            refuse_if(f'"natIP": "{address}"' in json.dumps(self.state.all("instances")), "The address is in use")
        return config | {"natIP": address or f"198.51.100.{int(self.state.number()) % 250}"}

    def compute_instances_insert(self, call: GoogleCall) -> Data:
        state, body, zone = self.state, call.body, call.path.removesuffix("/instances")
        refuse_if(f"{call.path}/{body['name']}" in state.objects, "It already exists", 409, "alreadyExists")
        [interface] = body["networkInterfaces"]
        network = state.use(interface["network"])
        own = f"{zone[:-2].replace('/zones/', '/regions/')}/subnetworks/"
        subnet = state.use(interface.get("subnetwork", own + network.rsplit("/", 1)[1]))
        refuse_if(state.get(subnet)["network"] != network or own not in subnet, "The subnet is elsewhere")
        for account in body.get("serviceAccounts", []):
            state.require_account(account["email"], "compute_unknown_account")
        address = interface.get(
            "networkIP", state.get(subnet)["ipCidrRange"].rsplit(".", 1)[0] + f".{int(state.number()) % 250}"
        )
        configs = [self.access(each) for each in interface.get("accessConfigs", [])]
        fields = body | {
            "networkInterfaces": [
                {
                    "name": "nic0",
                    "network": network,
                    "subnetwork": subnet,
                    "networkIP": address,
                    "accessConfigs": configs,
                }
            ],
            "disks": [
                self.attach(zone, body["name"] + f"-{index}" * bool(index), disk)
                for index, disk in enumerate(body["disks"])
            ],
            "machineType": COMPUTE + body["machineType"],
            "metadata": stamped(body.get("metadata", {})),
            "tags": stamped(body.get("tags", {})),
            "status": "PROVISIONING",
            "_serial": "",
        }
        relabel(fields, body.get("labels", {}))
        made = state.add_compute(call.path, fields)
        return state.compute_operation(made, "insert", 12, lambda: made.update(status="RUNNING"))

    def change(self, call: GoogleCall, work: Callable[[Data], object], needs: str = "") -> Data:
        path, verb = call.path.rsplit("/", 1)
        instance = self.state.get(path)
        self.state.require_at_rest(instance)
        refuse_if(needs and instance["status"] != needs, f"The instance must be {needs}")
        return self.state.compute_operation(instance, verb, 3, lambda: work(instance))

    def restamp(self, call: GoogleCall, field: str) -> Data:
        def work(instance: Data) -> None:
            refuse_if(call.body["fingerprint"] != instance[field]["fingerprint"], "Stale", 412, "CONDITION_NOT_MET")
            instance[field] = stamped(call.body)
            self.state.cloud.later(10, lambda: answer_offers(instance))

        return self.change(call, work)

    def compute_instances_setmetadata(self, call: GoogleCall) -> Data:
        return self.restamp(call, "metadata")

    def compute_instances_settags(self, call: GoogleCall) -> Data:
        return self.restamp(call, "tags")

    def compute_instances_stop(self, call: GoogleCall) -> Data:
        return self.change(call, lambda instance: instance.update(status="TERMINATED"))

    def compute_instances_start(self, call: GoogleCall) -> Data:
        return self.change(call, lambda instance: instance.update(status="RUNNING"))

    def compute_instances_setmachinetype(self, call: GoogleCall) -> Data:
        return self.change(
            call, lambda instance: instance.update(machineType=COMPUTE + call.body["machineType"]), "TERMINATED"
        )

    def compute_instances_setserviceaccount(self, call: GoogleCall) -> Data:
        self.state.require_account(call.body["email"], "compute_unknown_account")
        return self.change(call, lambda instance: instance.update(serviceAccounts=[call.body]), "TERMINATED")

    def compute_instances_addaccessconfig(self, call: GoogleCall) -> Data:
        config = self.access(call.body)
        return self.change(call, lambda instance: instance["networkInterfaces"][0]["accessConfigs"].append(config))

    def compute_instances_deleteaccessconfig(self, call: GoogleCall) -> Data:
        return self.change(call, lambda instance: instance["networkInterfaces"][0]["accessConfigs"].clear())

    def compute_instances_getserialportoutput(self, call: GoogleCall) -> Data:
        instance = self.state.get(call.path.removesuffix("/serialPort"))
        return {"contents": instance["_serial"] if call.query["port"] == "4" else f"{instance['name']} login:\n"}
