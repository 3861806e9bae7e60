"""`python -m lime3d_ros` is the `lime3d` command."""

import sys

from .cli.main import main

if __name__ == "__main__":
    sys.exit(main())
