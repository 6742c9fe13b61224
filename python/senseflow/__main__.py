"""`python -m senseflow` is the `senseflow` command."""

import sys

from _senseflow_command import main

if __name__ == "__main__":
    sys.exit(main())
