"""Python runs this as the emulator starts, since its folder is on PYTHONPATH."""

from moto_gaps import install

install()
