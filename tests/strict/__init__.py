"""A layer in front of moto that is as slow, strict and unreliable as AWS."""

import sys
from pathlib import Path

# The sandbox's `moto_gaps` is beneath the layers too.
sys.path.append(str(Path(__file__).parents[2] / "src" / "app" / "sandbox"))
