"""Where the schemas, skills and hook files are: inside the wheel, or beside the package in a checkout."""

import os

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def resource(*parts: str) -> str:
    bundled = os.path.join(PACKAGE, "bundled")
    return os.path.join(bundled if os.path.isdir(bundled) else os.path.dirname(PACKAGE), *parts)


def template(name: str, folder: str = "hooks") -> str:
    """The text of a file that `init` copies into projects."""
    with open(resource(folder, name), encoding="utf-8") as file:
        return file.read()
