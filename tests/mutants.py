"""Shows that the hunt can fail: takes out each enforcement in mutants.yaml, and requires a violation.

All the edits go into one copy of the source, each behind a switch, so that one build serves them all.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

PROJECT = Path(__file__).resolve().parent.parent
SEQUENCES = 50_000


def put_switch(file: Path, mutant: int, expression: str, instead: str) -> None:
    # The formatter may have broken the expression across lines.
    pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", expression)))
    is_chosen = f'std::env::var("MUDECK_MUTANT").is_ok_and(|it| it == "{mutant}")'
    switch = f"(if {is_chosen} {{ {instead} }} else {{ {expression} }})"
    source, count = re.subn(pattern, lambda _: switch, file.read_text())
    if count != 1:
        sys.exit(f"{file.name} has `{expression}` {count} times; bring tests/mutants.yaml up to date")
    file.write_text(source)


def main() -> None:
    mutants = yaml.safe_load((PROJECT / "tests/mutants.yaml").read_text())
    target = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target")).resolve() / "mutants"
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "mudeck"
        shutil.copytree(PROJECT, copy, ignore=shutil.ignore_patterns(".git", "target"))
        for number, mutant in enumerate(mutants):
            for file, expression, instead in mutant["edits"]:
                put_switch(copy / "src" / file, number, expression, instead)
        build = ["cargo", "build", "--locked", "--profile=hunt", "--package=mudeck-sim", "--example=hunt"]
        # The switches draw warnings, which are of no interest.
        built = subprocess.run([*build, f"--target-dir={target}"], cwd=copy, stderr=subprocess.PIPE, check=False)
        if built.returncode:
            sys.exit(built.stderr.decode())
    survivors = 0
    for number, mutant in enumerate(mutants):
        hunt = [str(target / "hunt/examples/hunt"), str(SEQUENCES)]
        switched = os.environ | {"MUDECK_MUTANT": str(number)}
        report = subprocess.run(hunt, env=switched, capture_output=True, text=True, check=False).stdout
        survivors += not report.startswith("Seed ")
        print(f"Rule {mutant['rule']}, without {mutant['without']}:\n{report.split('In full:')[0]}", flush=True)
    sys.exit(f"The hunt missed {survivors}." if survivors else 0)


if __name__ == "__main__":
    main()
