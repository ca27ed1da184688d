"""Python runs this as the emulator starts, since its folder is on PYTHONPATH."""

from moto_gaps import install, log_lines, pace

install()
# These are for somebody who is watching. The tests have their own delays and logs.
pace.install()
log_lines.install()
