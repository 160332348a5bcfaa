"""The `logitlab` command."""

import signal
import sys

from . import _native

# With -P, a file of the user's that is named like this package is not taken for it.
COMMAND = [sys.executable, "-P", "-m", "logitlab"]


def main() -> None:
    # Python's own handler would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(sys.argv[1:], COMMAND, _native.__file__))


if __name__ == "__main__":
    main()
