"""Makes deploys with a given mudeck, and stores each in recorded/format-N/NAME. Run it with tests/homes/record.

A recording is the home folder, the basket's files, the cloud, and a recording.json of what the test must know. One that
exists is never made again, since it stands for what people have deployed.
"""

import getpass
import gzip
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tarfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import yaml

PROJECT = Path(__file__).resolve().parents[2]
#: The operator's folder. Its path is stored in revisions and orders, so it is the same for everyone.
ROOT = Path("/tmp/mudeck-recording")
FILES, HOME = ROOT / "files", ROOT / "home"
SECRETS_KEY = "a-throwaway-key-for-recorded-deploys"
SCALE = 0.05
#: The user and the host are stored too, so these are always root and bastion.
ANONYMOUSLY = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname bastion && exec "$@"', "sh"]
#: As in tests/e2e/support/cloud.rs.
MOTO_SETTINGS = {
    "MOTO_IAM_LOAD_MANAGED_POLICIES": "true",
    "MOTO_ENABLE_AMI_VALIDATION": "true",
    "MOTO_ENABLE_KEYPAIR_VALIDATION": "true",
    "MOTO_EC2_ENABLE_INSTANCE_TYPE_VALIDATION": "true",
    "MOTO_ACM_VALIDATION_WAIT": "0",
}
Data = dict[str, Any]


class Recorder:
    def __init__(self, binary: str, port: int) -> None:
        self.binary, self.url = binary, f"http://127.0.0.1:{port}"
        self.variables = {
            "HOME": str(ROOT),
            "PATH": "/usr/bin:/bin",
            "TZ": "UTC",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": "us-east-1",
            "GCE_METADATA_HOST": "127.0.0.1:9",
            "MUDECK_GOOGLE_ENDPOINT": f"{self.url}/_google",
            "MUDECK_HOME": str(HOME),
            "MUDECK_SECRETS_KEY": SECRETS_KEY,
            "MUDECK_TIME_SCALE": str(SCALE),
        }
        self.basket = ""
        self.protected: list[str] = []
        self.shared_secrets: list[str] = []
        self.control("set", throttle_rate=0, drop_rate=0)
        self.control("record")
        self.take_stock()

    def control(self, command: str, **given: Any) -> Any:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/_strict/{command}", json.dumps(given).encode()) as reply:
            return json.load(reply)

    def ask(self, action: str, params: Data) -> Any:
        service, operation = action.split(":")
        reply = self.control("ask", service=service, region="us-east-1", operation=operation, params=params)
        assert "Error" not in reply, f"{action}: {reply}"
        return reply

    def take_stock(self) -> None:
        """What exists now is not the deploy's."""
        self.before = self.control("inventory", region="us-east-1")

    def run(self, arguments: str, given: str = "") -> str:
        command = [*ANONYMOUSLY, self.binary, *shlex.split(arguments)]
        done = subprocess.run(command, cwd=ROOT, env=self.variables, input=given, capture_output=True, text=True)
        assert done.returncode == 0, f"mudeck {arguments}:\n{done.stderr}{done.stdout}"
        return done.stdout

    def deploy(self, basket: str, flags: str = "") -> None:
        self.basket = f"files/{basket}"
        self.run(f"deploy {self.basket} --id TRIAL --yes {flags}")

    def adopt(self, flags: str) -> None:
        self.basket = "files/corp.yaml"
        self.run(f"adopt --appname corp --output {self.basket} --savedeploys --yes {flags}")
        self.protected = [f"{each['type']}/{each['name']}" for each in self.status()["resources"]]
        choices = self.events("run_started")[-1]["approval"]["choices"]
        pins = [value for key, value in choices.items() if " adopted " in key]
        for sort in ("absent_as", "fields"):
            assert any(each.get(sort) for each in pins), f"no pin has {sort}"

    def status(self) -> Any:
        [deploy] = json.loads(self.run("list --json"))["deploys"]
        return json.loads(self.run(f"status {deploy['deploy_id']} --json"))

    def journal(self) -> list[Data]:
        [path] = HOME.glob("deploys/*/journal.jsonl")
        return [json.loads(line) for line in path.read_text().splitlines()]

    def events(self, kind: str) -> list[Data]:
        return [line["event"][kind] for line in self.journal() if kind in line["event"]]

    def save(self, folder: Path) -> None:
        status = self.status()
        assert status["state"] == "ready", status
        deploy = status["deploy_id"]
        secrets = [f"{deploy} {name}" for name in self.run(f"secret list {deploy}").split()] + self.shared_secrets
        about = {
            "deploy_id": deploy,
            "basket": self.basket,
            "root": str(ROOT),
            "secrets_key": SECRETS_KEY,
            "secrets": [(name, self.run(f"secret get {name}")) for name in secrets],
            "protected": self.protected,
            "inventory": [each for each in self.control("inventory", region="us-east-1") if each not in self.before],
        }
        cloud = json.dumps(self.control("dump")).encode()
        shutil.copytree(HOME, folder / "home", ignore=shutil.ignore_patterns("diagnostics.log"))
        (folder / "recording.json").write_text(json.dumps(about, indent=2) + "\n")
        (folder / "cloud.json.gz").write_bytes(gzip.compress(cloud, mtime=0))
        # In an archive, the project's formatters and linters leave a function's code as it was deployed.
        with tarfile.open(folder / "files.tar.gz", "w:gz") as archive:
            archive.add(FILES, FILES.name, filter=without_owner)


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def copy_from_project(*paths: str) -> None:
    for path in paths:
        shutil.copytree(PROJECT / path, FILES / path, ignore=shutil.ignore_patterns("__pycache__", "drift.yaml"))


def mapped(value: Any, change: Callable[[str], Any]) -> Any:
    """The same tree, with each text changed."""
    if isinstance(value, dict):
        return {key: mapped(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def example(name: str, recorder: Recorder) -> None:
    copy_from_project("baskets/parts")
    shutil.copy(PROJECT / f"baskets/{name}.yaml", FILES / "baskets")
    recorder.deploy(f"baskets/{name}.yaml")


def combined(baskets: list[Path]) -> Data:
    """One basket with the resources of all. A name that is taken gets the name of its file."""
    whole: Data = {}
    for path in baskets:
        basket = yaml.safe_load(path.read_text())
        plurals = [key for key, value in basket.items() if isinstance(value, list)]
        taken = {(plural, each["name"]) for plural in plurals for each in whole.get(plural, [])}
        clashes = {each["name"] for plural in plurals for each in basket[plural] if (plural, each["name"]) in taken}
        renamed = {name: f"{name}-{path.stem.split('_')[0]}" for name in clashes}
        basket = mapped(basket, partial(lambda names, text: names.get(text, text), renamed))
        whole |= basket | {plural: whole.get(plural, []) + basket[plural] for plural in plurals}
    return whole


def contract(folder: str, kinds_field: str, recorder: Recorder) -> None:
    """Every kind that one cloud has."""
    copy_from_project("baskets/parts", "tests/contract")
    # The contract's log needs a trail to deliver to it.
    recorder.ask("s3:CreateBucket", {"Bucket": "audit"})
    recorder.ask("cloudtrail:CreateTrail", {"Name": "audit", "S3BucketName": "audit"})
    recorder.take_stock()
    basket = combined(sorted((FILES / folder).glob("*.yaml")))
    (FILES / folder / "all.yaml").write_text(yaml.safe_dump(basket, sort_keys=False))
    recorder.deploy(f"{folder}/all.yaml")
    types = json.loads(recorder.run("schema"))["properties"].values()
    kinds = {kind for each in types for kind in each.get(kinds_field, [])}
    missing = kinds - {record["kind"] for record in recorder.events("record")}
    # Only a cleanup makes a final snapshot.
    assert not missing - {"aws.snapshot"}, f"nothing made {missing}"


@contextmanager
def sshd(folder: Path) -> Iterator[int]:
    """A real server on loopback, which admits the keys in the folder's authorized_keys. Gives its port."""
    folder.mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / "host_key"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nAuthorizedKeysFile {folder}/authorized_keys\n"
        f"PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nSetEnv HOME={folder}\n"
        "Subsystem sftp internal-sftp\n"
    )
    # Root's sshd insists on this folder, which the system makes only when it starts its own.
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "config", "-E", folder / "log"]) as process:
        try:
            yield port
        finally:
            process.terminate()


def groomed(recorder: Recorder) -> None:
    """A server with secrets, whose play has really run."""
    shutil.copytree(PROJECT / "tests/homes/inputs/groomed", FILES, dirs_exist_ok=True)
    recorder.run("secret set @team api", given="shared-api-key")
    recorder.shared_secrets.append("@team api")
    config, key = FILES / "ssh_config", HOME / "deploys/TRIAL/keys/id_ed25519"
    recorder.variables["MUDECK_SSH_CONFIG"] = str(config)
    entry = "Host TRIAL-WEB TRIAL-MAIN-NATSTION\n  HostName 127.0.0.1\n  Port {}\n"
    with sshd(ROOT / "server") as port:
        config.write_text(entry.format(port) + f"  User {getpass.getuser()}\n")
        recorder.deploy("basket.yaml", "--detach")
        while "waiting for SSH" not in (status := recorder.run("status TRIAL --json")):
            assert json.loads(status)["state"] not in ("ready", "failed", "interrupted"), status
            time.sleep(0.5)
        (ROOT / "server/authorized_keys").write_bytes(subprocess.check_output(["ssh-keygen", "-y", "-f", key]))
        recorder.run("watch TRIAL")
    # The play must not run again, so the test needs no server.
    config.write_text(entry.format(9))


def braces_as_text(recorder: Recorder) -> None:
    """Only a mudeck that reads no references outside a function's variables makes this as it is meant."""
    shutil.copytree(PROJECT / "tests/homes/inputs/braces", FILES, dirs_exist_ok=True)
    recorder.deploy("basket.yaml")


def boot_scripts(recorder: Recorder) -> None:
    """Windows with no SSH server, and a script whose line endings were changed as it was sent."""
    shutil.copytree(PROJECT / "tests/homes/inputs/boot-scripts", FILES, dirs_exist_ok=True)
    (FILES / "crlf.sh").write_bytes(b"#!/bin/sh\r\necho booted\r\n")
    recorder.deploy("basket.yaml")


def wired_and_renamed(recorder: Recorder) -> None:
    shutil.copytree(PROJECT / "tests/homes/inputs/braces", FILES, dirs_exist_ok=True)
    recorder.deploy("basket.yaml")
    renamed = (FILES / "basket.yaml").read_text().replace("name: web", "name: front\n  renamed_from: web")
    (FILES / "basket.yaml").write_text(renamed + 'outputs: {queue: "{{msg_queue/jobs.url}}"}\n')
    recorder.run(f"apply {recorder.basket} --yes")


def filled(replies: list[Any], text: str) -> Any:
    """A text such as `=/0/Vpc/VpcId` stands for that part of an earlier reply."""
    if not text.startswith("=/"):
        return text
    value: Any = replies
    for step in text[2:].split("/"):
        value = value[int(step) if isinstance(value, list) else step]
    return value


def make_by_hand(recorder: Recorder, calls: list[Any]) -> None:
    replies: list[Any] = []
    for action, params in calls:
        replies.append(recorder.ask(action, mapped(params, partial(filled, replies))))


def adopted_aws(recorder: Recorder) -> None:
    for case in yaml.safe_load((PROJECT / "tests/adoption.yaml").read_text()).values():
        make_by_hand(recorder, case["make"])
    recorder.adopt("--rows")


def adopted_google(recorder: Recorder) -> None:
    make_by_hand(recorder, yaml.safe_load((PROJECT / "tests/homes/inputs/google-by-hand.yaml").read_text()))
    recorder.adopt("--project trial-project")


RECORDINGS: dict[str, Callable[[Recorder], None]] = {
    **{path.stem: partial(example, path.stem) for path in sorted(PROJECT.glob("baskets/*.yaml"))},
    "contract-aws": partial(contract, "tests/contract", "x-mudeck-kinds"),
    "contract-google": partial(contract, "tests/contract/google", "x-mudeck-google-kinds"),
    "groomed": groomed,
    "braces-as-text": braces_as_text,
    "boot-scripts": boot_scripts,
    "wired-and-renamed": wired_and_renamed,
    "adopted-aws": adopted_aws,
    "adopted-google": adopted_google,
}


def record(name: str, recorder: Recorder) -> None:
    RECORDINGS[name](recorder)
    folder = Path(f"tests/homes/recorded/format-{recorder.journal()[0]['v']}/{name}")
    if (PROJECT / folder).exists():
        print(f"kept {folder}, which exists", flush=True)
    else:
        # It is moved into place whole, so that a failed one is never kept.
        recorder.save(ROOT / "saved")
        (PROJECT / folder).parent.mkdir(exist_ok=True)
        shutil.move(ROOT / "saved", PROJECT / folder)
        print(f"recorded {folder}", flush=True)


def main(binary: str, *names: str) -> None:
    if unknown := set(names) - RECORDINGS.keys():
        sys.exit(f"there is no {', '.join(unknown)}; choose from {', '.join(RECORDINGS)}")
    if ROOT.exists():
        sys.exit(f"{ROOT} exists; remove it unless another recorder is running")
    command, variables = [sys.executable, "-m", "strict"], os.environ | MOTO_SETTINGS
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=PROJECT / "tests", env=variables, stdin=pipe, stdout=pipe, text=True) as clouds:
        assert clouds.stdin and clouds.stdout
        for name in names or RECORDINGS:
            print(1, SCALE, file=clouds.stdin, flush=True)
            ROOT.mkdir(mode=0o700)
            FILES.mkdir()
            record(name, Recorder(binary, int(clouds.stdout.readline())))
            # A failure leaves it to be looked at.
            shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(*sys.argv[1:])
