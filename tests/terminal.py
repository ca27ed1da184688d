"""mudeck in a pseudo-terminal, for the screenshots and the benchmarks."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import termios
import time
from pathlib import Path

import pyte

PROJECT = Path(__file__).resolve().parent.parent
LINKS_AND_NOTICES = re.compile(rb"\x1b\].*?(\x07|\x1b\\)")


def environment(home: str, endpoint: str) -> dict[str, str]:
    """Nothing of the caller's own, so that nothing real can be reached."""
    return {
        "HOME": home, "MUDECK_HOME": f"{home}/deploys", "PATH": os.environ["PATH"], "TERM": "xterm-256color", "COLORTERM": "truecolor",
        "AWS_ENDPOINT_URL": endpoint, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
    }  # fmt: skip


class Terminal:
    def __init__(self, command: list[str], variables: dict[str, str], columns: int, rows: int) -> None:
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.unshown = b""
        self.pid, self.line = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
            os.chdir(PROJECT)
            os.execve(command[0], command, variables)

    def press(self, keys: str) -> None:
        os.write(self.line, keys.encode())

    def resize(self, columns: int, rows: int) -> None:
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.line, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def read(self, patience: float) -> bytes:
        chunk = os.read(self.line, 1 << 16) if select.select([self.line], [], [], patience)[0] else b""
        self.unshown += chunk
        return chunk

    def listen(self, seconds: float) -> int:
        """Returns how many bytes came."""
        end, count = time.monotonic() + seconds, 0
        while (left := end - time.monotonic()) > 0:
            count += len(self.read(left))
        return count

    def text(self) -> str:
        while self.read(0.005):
            pass
        self.stream.feed(LINKS_AND_NOTICES.sub(b"", self.unshown))
        self.unshown = b""
        return "\n".join(self.screen.display)

    def wait_for(self, words: str) -> None:
        end = time.monotonic() + 120
        while words not in self.text():
            assert time.monotonic() < end, f"no `{words}` on:\n{self.text()}"
            self.listen(0.05)

    def wait_for_exit(self) -> None:
        # Reading fails once the program has closed its terminal.
        with contextlib.suppress(OSError):
            self.listen(120)
        self.close()

    def close(self) -> None:
        os.close(self.line)
        os.waitpid(self.pid, 0)
