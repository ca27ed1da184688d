"""Cloud Functions v2, with the signed addresses that its code goes to and comes from."""

import io
import re
import zipfile
from collections.abc import Callable

from ..wire import Data, Reply
from .discovery import DOCUMENTS, GoogleCall
from .state import PROJECT, GoogleError, Service, checked_labels, page, refuse_as, refuse_if

UPLOADS = "gcf-v2-uploads"
SIGNED = "/_signed/"


class Functions(Service):
    def signed(self, verb: str, path: str, body: bytes, headers: dict[str, str]) -> Reply:
        link = path.removeprefix(SIGNED).split("?")[0]
        if verb == "PUT":
            assert headers["content-type"] == "application/zip" and "authorization" not in headers
            self.state.objects[f"{link}#1"] = {"_sort": "uploads", "_path": f"{link}#1", "_hex": body.hex()}
            return Reply(200, {}, b"")
        code = self.state.objects[link].get("_hex")
        return Reply(200, {}, bytes.fromhex(code)) if code else Reply(404, {}, b"<Error/>")

    def cloudfunctions_functions_generateuploadurl(self, call: GoogleCall) -> Data:
        name = f"{self.state.number()}.zip"
        return {
            "uploadUrl": f"{call.origin}{SIGNED}b/{UPLOADS}/o/{name}?Signature=secret",
            "storageSource": {"bucket": UPLOADS, "object": name},
        }

    def cloudfunctions_functions_generatedownloadurl(self, call: GoogleCall) -> Data:
        return {"downloadUrl": f"{call.origin}{SIGNED}{self.state.get(call.link)['_path']}?Signature=secret"}

    def code(self, body: Data) -> str:
        source = body["buildConfig"]["source"]["storageSource"]
        versions = [
            each
            for path, each in self.state.objects.items()
            if path.startswith(f"b/{source['bucket']}/o/{source['object']}#")
        ]
        refuse_if(not versions, "The source is not there")
        return str(versions[-1]["_hex"])

    def begin(self, function: Data, state: str, work: Callable[[], object]) -> Data:
        refuse_as(function["state"] in ("DEPLOYING", "DELETING"), "function_busy")
        function["state"] = state
        name = f"{function['name'].rsplit('/', 2)[0]}/operations/operation-{self.state.number()}"
        return self.state.operation(
            name,
            {"name": name, "metadata": {"stages": [{"name": "BUILD", "state": "IN_PROGRESS"}]}},
            {"done": True},
            20,
            work,
        )

    def build(self, function: Data) -> None:
        function["state"], builder = "FAILED", function["buildConfig"].get("serviceAccount", "")
        if builder or self.state.is_new_organization:
            email = builder.rsplit("/", 1)[-1] or "-compute@developer"
            refuse_as(not self.state.has_role(email, "roles/artifactregistry.writer"), "may_not_build")
        if (function.get("eventTrigger") or {}).get("eventFilters"):
            refuse_as(not self.state.has_role("gs-project-accounts", "roles/pubsub.publisher"), "may_not_publish")
        archive = zipfile.ZipFile(io.BytesIO(bytes.fromhex(function["_hex"])))
        if any(b"syntax error" in archive.read(name) for name in archive.namelist()):
            function.update(
                state="FAILED", stateMessages=[{"severity": "ERROR", "message": "Build failed: syntax error"}]
            )
            raise GoogleError(400, "FAILED_PRECONDITION", "Build failed: syntax error")
        service = function["name"].replace("/functions/", "/services/")
        self.state.objects.setdefault(service, {"_sort": "services", "_path": service})
        function["serviceConfig"].setdefault("environmentVariables", {})["LOG_EXECUTION_ID"] = "true"
        function["serviceConfig"]["service"] = service
        function.update(state="ACTIVE", url=f"https://functions.invalid/{function['name'].rsplit('/', 1)[1]}")

    def cloudfunctions_functions_create(self, call: GoogleCall) -> Data:
        name, body = call.query["functionId"], call.body
        refuse_if(not re.fullmatch("[a-z][a-z0-9-]{2,61}[a-z0-9]", name), "Invalid function name")
        checked_labels(body.get("labels", {}))
        self.state.require_account(body["serviceConfig"].get("serviceAccountEmail", ""))
        for wanted in body.get("eventTrigger", {}).get("eventFilters", []):
            refuse_if(
                self.state.get(f"b/{wanted['value']}")["location"].lower() != body["eventTrigger"]["triggerRegion"],
                "The bucket is elsewhere",
            )
            receiver = body["eventTrigger"]["serviceAccountEmail"]
            refuse_as(not self.state.has_role(receiver, "roles/eventarc.eventReceiver"), "may_not_receive")
            body = body | {"eventTrigger": body["eventTrigger"] | {"pubsubTopic": f"{PROJECT}/topics/eventarc-1"}}
        fields = body | {
            "name": f"{call.path}/{name}",
            "environment": "GEN_2",
            "state": "UNKNOWN",
            "_hex": self.code(body),
        }
        function = self.state.add("functions", fields["name"], fields)
        return self.begin(function, "DEPLOYING", lambda: self.build(function))

    def cloudfunctions_functions_patch(self, call: GoogleCall) -> Data:
        function, mask = self.state.get(call.path), call.query["updateMask"].split(",")
        code = self.code(call.body) if "buildConfig.source" in mask else function["_hex"]
        operation = self.begin(function, "DEPLOYING", lambda: self.build(function))
        for path in mask:
            *outer, field = path.split(".")
            schemas, (given, held) = DOCUMENTS["cloudfunctions"]["schemas"], (call.body, function)
            schema = schemas["Function"]
            for name in outer:
                given, held, schema = given[name], held[name], schemas[schema["properties"][name]["$ref"]]
            assert field in schema["properties"], f"no field {path}"
            held[field] = given.get(field)
        function["_hex"] = code
        checked_labels(function.get("labels", {}))
        return operation

    def cloudfunctions_functions_delete(self, call: GoogleCall) -> Data:
        paths = [call.path, call.path.replace("/functions/", "/services/")]
        return self.begin(self.state.get(call.path), "DELETING", lambda: list(map(self.state.remove, paths)))

    def cloudfunctions_functions_get(self, call: GoogleCall) -> Data:
        return self.state.get(call.path)

    def cloudfunctions_functions_list(self, call: GoogleCall) -> Data:
        return page(call, "functions", self.state.all("functions"))

    def cloudfunctions_operations_get(self, call: GoogleCall) -> Data:
        return self.state.operations[call.path]
