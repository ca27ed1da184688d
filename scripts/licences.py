"""Prints the licence texts of the crates in the binary, and fails if one's terms do not suit ours."""

import json
import re
import subprocess
import sys
from pathlib import Path

PERMISSIVE = {
    "MIT",
    "MIT-0",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "ISC",
    "Zlib",
    "BlueOak-1.0.0",
    "Unicode-3.0",
    "CC0-1.0",
    "0BSD",
    "Unlicense",
    "BSL-1.0",
    "CDLA-Permissive-2.0",
}
#: It asks only that the crate's own source stay available, and we use that source unchanged.
FILE_LEVEL = {"MPL-2.0"}


def cargo(*words: str) -> str:
    return subprocess.run(["cargo", *words, "--locked"], check=True, capture_output=True, text=True).stdout


def suits(expression: str) -> bool:
    """Each of the terms that are joined by AND must offer a choice that we can take."""
    return all(set(re.split(r"[\s/()]+", term)) & (PERMISSIVE | FILE_LEVEL) for term in expression.split(" AND "))


def main() -> None:
    tree = cargo("tree", "--package=mudeck", "--edges=normal", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    host = subprocess.run(["rustc", "--print=host-tuple"], check=True, capture_output=True, text=True).stdout.strip()
    crates = json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={host}"))["packages"]
    holders: dict[str, list[str]] = {}
    for crate in (each for each in crates if (each["name"], f"v{each['version']}") in linked and each["source"]):
        label = f"{crate['name']} {crate['version']} ({crate['license']}), https://crates.io/crates/{crate['name']}"
        if not suits(crate["license"] or ""):
            sys.exit(f"these terms do not suit the MIT licence: {label}")
        files = sorted(
            path
            for path in Path(crate["manifest_path"]).parent.iterdir()
            if path.is_file() and re.match("(?i)licen[cs]e|notice|copying", path.name)
        )
        for text in [path.read_text(errors="replace") for path in files] or [""]:
            holders.setdefault(text, []).append(label)
    for text, labels in holders.items():
        print("=" * 79, *labels, "", text, sep="\n")


main()
