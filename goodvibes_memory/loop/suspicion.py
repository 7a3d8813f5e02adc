"""A first look at output that costs next to nothing, so that most passing commands need no second."""

_SIGNS = (
    "error|err!|err |fail|exception|not |no |n't|fatal|panic|unknown|refused|denied|undefined|invalid|unable|conflict"
    "|unbound|unexpected|fault|missing|unset|requires|rejected|abort|emerg|✘|✗|×|✖"
).split("|")


def is_suspicious(output: str) -> bool:
    """Whether it has a word that errors tend to have, or a position such as `app.py:3`."""
    lowered = output.lower()
    return any(sign in lowered for sign in _SIGNS) or any(f":{digit}" in lowered for digit in "123456789")
