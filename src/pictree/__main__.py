"""`python -m pictree` is the `pictree` command."""

import sys

from pictree._cli.main import main

if __name__ == "__main__":
    sys.exit(main())
