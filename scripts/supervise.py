"""The second half of scripts/run, which checks the flags and builds before it starts this."""

import sys

from supervisor.main import main

sys.exit(main(sys.argv[1:]))
