"""The `yodomi` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python would hold Ctrl-C back until the Rust code returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run(["yodomi", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
