"""The hook as `init` wires it."""

import os

from goodvibes_memory.hook import main

main(is_wired=True)
os._exit(0)  # taking the interpreter apart would be a tenth of the hook's time
