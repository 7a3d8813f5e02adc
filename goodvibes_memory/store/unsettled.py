"""Whether local entries wait to be moved. Every hook call asks, so this loads none of the store."""

import os

from goodvibes_memory.store.state import STATE, clone_state

LOCAL = "local"  # the folder of local entries, in the clone's state; and of those that wait, in the project's


def has_unsettled(root: str) -> bool:
    """Whether `LocalStore.settle` has work that it can do. Where nothing waits, this is one stat."""
    if not os.path.exists(os.path.join(root, STATE, LOCAL)):
        return False
    shared = clone_state(root)
    return shared.root != root and shared.can_write()
