"""Deploys a bucket with 2,000 files and 2 GiB, half of which is in one file."""

import os
import sys
import tempfile
from pathlib import Path

from rig import rig

FILES, GIBIBYTE = 2000, 2**30

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, rig(home) as cloud:
    site = Path(home, "site")
    site.mkdir()
    for number in range(FILES - 1):
        (site / f"{number}.bin").write_bytes(os.urandom(GIBIBYTE // (FILES - 1)))
    with (site / "large.bin").open("wb") as large:
        large.truncate(GIBIBYTE)
    Path(home, "basket.yaml").write_text(
        "appname: bench\nbuckets: [{name: site, upload: [{source: site, destination: /}]}]"
    )
    print("deploy", cloud.run(sys.argv[1], "deploy", "basket.yaml", "--id", "BENCH", "--yes"), flush=True)
    print("plan  ", cloud.run(sys.argv[1], "groom", "BENCH", "--noop", "--exit-code"))
