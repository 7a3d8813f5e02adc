#!/usr/bin/env python3
"""The hook as a script, for set-ups that name a file instead of the `gv-memory-hook` command."""

import sys

try:
    from goodvibes_memory.hook import main
except ImportError:
    print(f"goodvibes-memory is not installed for {sys.executable}", file=sys.stderr)
else:
    main()
