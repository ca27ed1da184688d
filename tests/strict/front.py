"""Takes each call through the faults and the layers to moto, and records it."""

import copy
import random
import threading
from functools import partial
from typing import Any

from botocore.exceptions import ClientError

from . import wire
from .access import Access, needs
from .balancers import Balancers
from .cdns import Cdns
from .certificates import Certificates
from .cloud import Cloud
from .code import Code, zipped
from .compute import Compute
from .container_inputs import ContainerInputs
from .containers import Containers
from .domains import Domains
from .errors import require_real
from .faults import Fault, Faults
from .file_systems import FileSystems
from .functions import Functions
from .google import Google, GoogleCall
from .health import Health
from .images import Images
from .inputs import Inputs
from .inventory import OtherRegions, inventory
from .lag import Lag
from .layer import Layer
from .limits import Limits
from .messaging import Messaging
from .objects import Objects, upload, versions
from .order import Order
from .paging import Paging
from .prices import Prices
from .recording import Recording, restore_creation_times, restore_google, restored_call, stored_call
from .settling import Hold, Settling
from .stacks import Stacks
from .stores import Stores
from .tables import Tables
from .unusual import Unusual
from .web import Web
from .wire import READS, AwsError, Call, Data, Forward, Reply


class Front:
    def __init__(self, cloud: Cloud, seed: int) -> None:
        self.cloud = cloud
        self.faults = Faults(random.Random(seed))
        self.settling = Settling(cloud)
        self.code = Code(cloud)
        self.google = Google(cloud)
        self.other_regions = OtherRegions(cloud)
        self.layers: list[Layer] = [
            Access(cloud),
            Paging(cloud),
            Inputs(cloud),
            Limits(cloud),
            self.settling,
            Lag(cloud, random.Random(seed)),
            Order(cloud),
            Unusual(cloud),
            Compute(cloud),
            Images(cloud),
            Domains(cloud),
            Messaging(cloud),
            self.code,
            Web(cloud),
            Objects(cloud),
            Functions(cloud),
            Certificates(cloud),
            Cdns(cloud),
            Balancers(cloud),
            Health(cloud),
            Stores(cloud),
            FileSystems(cloud),
            ContainerInputs(cloud),
            Containers(cloud),
            Tables(cloud),
            Stacks(cloud),
            Prices(cloud),
        ]
        if cloud.is_real:
            self.layers = []
        #: Calls that were taken for lost, and will land just before their repeat.
        self.stragglers: dict[str, Call | GoogleCall] = {}
        self.calls: list[Data] = []
        self.recording: Recording | None = None
        self.is_frozen = False
        #: Bytes a second on each connection, or zero for no limit.
        self.link_rate = 0
        #: One call at a time, so that a seed means something. Hung calls wait on it.
        self.turn = threading.Condition()

    def answer(self, call: Call | GoogleCall) -> Reply | None:
        """None means that the connection is to be closed with no reply."""
        with self.turn:
            self.cloud.catch_up()
            fault = Fault("hang") if self.is_frozen else self.faults.pick(call) or Fault("nothing")
            note = {
                "action": call.action,
                "region": call.region,
                "key": call.key,
                "params": {name: value for name, value in call.params.items() if name != "Body"},
                "write": call.is_write,
                "needs": list(needs(call)) if isinstance(call, Call) else [],
            }
            self.calls.append(note | {"result": fault.do})
            reply = None
            if fault.do == "late":
                self.stragglers[call.gist] = call
            elif fault.do not in ("hang", "freeze_before"):
                if straggler := self.stragglers.pop(call.gist, None):
                    self.carry_out(straggler, Fault("nothing"))
                reply, self.calls[-1]["result"] = self.carry_out(call, fault)
            if fault.if_accepted and self.calls[-1]["result"] != "ok":
                fault.times += 1
                return reply
            self.is_frozen |= fault.do.startswith("freeze")
            if fault.do == "hang" or self.is_frozen:
                self.turn.wait()
                return None
            return None if fault.do == "drop" else reply

    def carry_out(self, call: Call | GoogleCall, fault: Fault) -> tuple[Reply, str]:
        if isinstance(call, GoogleCall):
            return self.google.answer(call, fault.error() if fault.do == "error" else None)
        if call.is_write and call.service not in ("cloudfront", "iam", "route53"):
            self.other_regions.before_write(call.region)
        untouched: list[tuple[Reply, Data]] = []

        def reach_moto(call: Call) -> Data:
            with self.cloud.seeded(call.service, call.model.name):
                untouched.append(self.cloud.forward(call))
            return copy.deepcopy(untouched[-1][1])

        forward: Forward = reach_moto
        for layer in reversed(self.layers):
            forward = partial(layer, forward=forward)
        try:
            if fault.do == "error":
                raise fault.error()
            with self.cloud.acting_as(call.key):
                result = fault.result if fault.do == "answer" else forward(call)
        except AwsError as error:
            if fault.do != "error" and not error.reply:
                require_real(call, error)
            return wire.failure(call, error), error.code
        if self.recording and call.is_write:
            self.recording.writes.append(stored_call(call))
        return untouched[0][0] if untouched and untouched[0][1] == result else wire.success(call, result), "ok"

    def ask(self, given: Data) -> Data:
        """A call to moto by the tests' own client."""
        params = copy.deepcopy(given["params"])
        if folder := params.get("Code", {}).pop("Files", None):
            params["Code"]["ZipFile"] = zipped(folder)
        result = self.cloud.ask(given["service"], given["region"], given["operation"], **params)
        if self.recording and not given["operation"].startswith(READS):
            self.recording.writes.append({"ask": given})
        return result

    def restore(self, dump: Data) -> None:
        """Sends the writes through the layers, so that they too know what exists, with nothing taking time."""
        scale, self.cloud.scale, self.cloud.is_repeatable = self.cloud.scale, 0, True
        for write in dump["aws"]:
            if "ask" in write:
                self.ask(write["ask"])
            else:
                reply, result = self.carry_out(restored_call(write), Fault("nothing"))
                assert result == "ok", f"the recorded {write['action']} is now refused: {reply.body!r}"
            self.cloud.catch_up(everything=True)
        restore_creation_times(dump["creation_times"])
        restore_google(self.google.state, dump["google"])
        self.cloud.scale = scale

    def control(self, command: str, given: Data) -> Any:
        """What the tests ask of the layer."""
        with self.turn, self.cloud.acting_as(given.pop("key", "")):
            self.cloud.catch_up(everything=command in ("inventory", "elsewhere", "dump"))
            match command:
                case "ask" if given["service"] == "google":
                    return self.google.ask(given["operation"], **given["params"])
                case "ask":
                    try:
                        return self.ask(given)
                    except ClientError as error:
                        return {"Error": error.response["Error"]}
                case "inventory":
                    self.other_regions.watched.add(given["region"])
                    return sorted([*inventory(self.cloud, given["region"]), *self.google.inventory()])
                case "prepare":
                    self.other_regions.before_write(given["region"])
                case "elsewhere":
                    return self.other_regions.added()
                case "record":
                    self.recording, self.cloud.is_repeatable = Recording(self.google.state), True
                case "dump":
                    assert self.recording, "nothing is being recorded"
                    return self.recording.dump()
                case "restore":
                    self.restore(given)
                case "objects":
                    return versions(self.cloud, given["bucket"])
                case "upload":
                    upload(self.cloud, **given)
                case "calls":
                    return self.calls[given["from"] :]
                case "fault":
                    self.faults.scripted.append(Fault(**given))
                case "hold":
                    self.settling.hold = Hold(**given)
                case "set":
                    for name, value in given.items():
                        setattr(
                            next(
                                owner
                                for owner in (self, self.faults, self.google.state, *self.layers)
                                if hasattr(owner, name)
                            ),
                            name,
                            value,
                        )
                case "mend":
                    self.faults.scripted.clear()
                    self.is_frozen = False
                    self.turn.notify_all()
            held = self.settling.hold.times if self.settling.hold else 0
            return {"frozen": self.is_frozen, "calls": len(self.calls), "held": held}
