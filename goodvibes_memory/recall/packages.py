"""In a monorepo, one error can have a lesson for each package. Such a lesson's `files` is that package's folder."""

import os

from goodvibes_memory.store.entries import Entry, strings
from goodvibes_memory.store.location import is_within

_MANIFESTS = (
    "package.json pyproject.toml setup.py Cargo.toml go.mod pom.xml build.gradle build.gradle.kts Gemfile "
    "composer.json mix.exs pubspec.yaml Package.swift"
).split()


def package_at(start: str, root: str) -> str:
    """The nearest folder with a manifest, or else `start`. It is given from the root, which itself is no package."""
    start = os.path.realpath(start)
    if not is_within(start, root):
        return ""
    parts = start.removeprefix(root).split(os.sep)[1:]
    for depth in range(len(parts), -1, -1):
        if any(os.path.exists(os.path.join(root, *parts[:depth], name)) for name in _MANIFESTS):
            return "/".join(parts[:depth])
    return "/".join(parts)


def package_of(entry: Entry, root: str) -> str:
    """The package in which a failure was met, if it names one."""
    named = strings(entry, "files")
    if root and "approach" in entry and len(named) == 1 and os.path.isdir(os.path.join(root, named[0])):
        return named[0]
    return ""


def is_from_another(entry: Entry, root: str, folder: str) -> bool:
    """Whether a failure of the store at `root` belongs to a package beside this folder."""
    package = package_of(entry, root)
    path = os.path.normpath(os.path.join(root, package))
    return bool(package) and not is_within(folder, path) and not is_within(path, folder)
