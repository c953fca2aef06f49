"""Run the command as ``python -m certsep``."""

import sys

from certsep.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
