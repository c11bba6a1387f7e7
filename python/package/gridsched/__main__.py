"""The `gridsched` command."""

import signal
import sys

from . import _native
from ._commands import PROGRAM


def main() -> None:
    # Python would only note the signal, and act on it once the command is over.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["gridsched", *sys.argv[1:]], PROGRAM))


if __name__ == "__main__":
    main()
