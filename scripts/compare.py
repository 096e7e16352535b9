"""The same as ``sb3-lander compare``."""

import sys

from sb3_lander.cli.main import main

if __name__ == "__main__":
    main(["compare", *sys.argv[1:]])
