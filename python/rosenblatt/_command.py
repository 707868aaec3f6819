"""The `rosenblatt` command, as the wheel installs it."""

import signal
import sys

from . import _core


def main() -> int:
    # The command has its own handler, which removes unfinished files.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command(sys.argv[1:])
