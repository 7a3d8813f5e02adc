"""Imports run one way: down the layers, and never in a circle. Lazy imports and those for type checkers count."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

import goodvibes_memory
from tests.support import REPO

TOP = "goodvibes_memory"
LAYERS = [
    {"errors"},
    {"store"},
    {"event", "extras", "quoting", "words"},
    {"shell"},
    {"diagnosis"},
    {"upkeep", "sharing"},
    {"recall"},
    {"telling"},
    {"loop"},
    {"clients"},
    {"wiring"},
    {"operations"},
    {"api", "cli", "hook", "mcp", "__main__"},
]
LEVEL = {name: number for number, layer in enumerate(LAYERS) for name in layer}


def package_sources():
    return {path.relative_to(REPO / TOP).as_posix(): path.read_text("utf-8") for path in (REPO / TOP).rglob("*.py")}


def module_name(path):
    return f"{TOP}/{path}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def imported_by(node, module, package, modules):
    """The modules that one piece of syntax imports."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base = resolve_name("." * node.level + (node.module or ""), package)
        return [defined_in(base, alias.name, modules) for alias in node.names]
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
        return named_at_run_time(node.args[0], module, package, modules)
    return []


def defined_in(base, name, modules):
    if f"{base}.{name}" in modules:
        return f"{base}.{name}"
    if base == TOP and name in goodvibes_memory.__all__ and not name.endswith("Error"):
        return f"{TOP}.api"
    return base


def named_at_run_time(argument, module, package, modules):
    """A name that is partly computed stands for every module that it could be, in the package that it starts with."""
    if isinstance(argument, ast.Constant):
        return [resolve_name(argument.value, package)]
    start = ast.unparse(argument).removeprefix("f").strip("'\"").replace("{__name__}", module).partition("{")[0]
    assert start.startswith(TOP), f"{module} imports a name that cannot be told: {ast.unparse(argument)}"
    return [name for name in modules if name.startswith(start) and "." not in name.removeprefix(start)]


def imports(sources):
    modules = set(map(module_name, sources))
    for path, text in sources.items():
        module = module_name(path)
        package = module if path.endswith("__init__.py") else module.rpartition(".")[0]
        for node in ast.walk(ast.parse(text)):
            for target in imported_by(node, module, package, modules):
                # The top module holds only the version, and the public names, which `defined_in` follows.
                if target in modules and target != module and TOP not in (module, target):
                    yield module, target


def siblings(module, target):
    """The two packages or modules, side by side in one folder, that an import joins."""
    own, other = module.split("."), target.split(".")
    depth = next((at for at, pair in enumerate(zip(own, other, strict=False)) if pair[0] != pair[1]), None)
    return (module, target) if depth is None else (".".join(own[: depth + 1]), ".".join(other[: depth + 1]))


def faults(sources):
    found = []
    between_modules, between_packages = defaultdict(set), defaultdict(set)
    for module, target in imports(sources):
        if LEVEL[target.split(".")[1]] > LEVEL[module.split(".")[1]]:
            found.append(f"upward: {module} imports {target}")
        between_modules[module].add(target)
        own, other = siblings(module, target)
        between_packages[own].add(other)
    for graph in (between_modules, between_packages):
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            found.append(f"cycle: {' imports '.join(reversed(error.args[1]))}")
    return found


def test_imports_run_one_way():
    assert faults(package_sources()) == []


def test_the_layers_are_the_packages_folders():
    assert {module_name(path).split(".")[1] for path in package_sources() if path != "__init__.py"} == LEVEL.keys()


@pytest.mark.parametrize(
    "text",
    [
        "from goodvibes_memory import cli",
        "from goodvibes_memory import errors, Memory",
        "import os, goodvibes_memory.cli.read as read",
        "from goodvibes_memory.cli import main",
        "from .. import cli",
        "from ..cli.read import list_command",
        "def later():\n    from goodvibes_memory import cli",
        "if TYPE_CHECKING:\n    from goodvibes_memory.api import Entry",
        "importlib.import_module('goodvibes_memory.cli')",
        "__import__(f'goodvibes_memory.cli.{verb}')",
    ],
)
def test_every_form_of_an_upward_import_is_seen(text):
    sources = {"store/new.py": text, "api.py": "", "errors.py": "", "cli/__init__.py": "", "cli/read.py": ""}
    (fault,) = faults(sources)
    assert fault.startswith("upward: goodvibes_memory.store.new imports")


@pytest.mark.parametrize(
    "sources",
    [
        {"store/a.py": "from . import b", "store/b.py": "from . import c", "store/c.py": "def f(): from .a import x"},
        {
            "upkeep/a.py": "from ..sharing import b",
            "sharing/b.py": "",
            "sharing/c.py": "from ..upkeep import d",
            "upkeep/d.py": "",
        },
        {"cli/__init__.py": "import_module(f'{__name__}.{verb}')", "cli/a.py": "from . import main"},
    ],
    ids=["modules", "packages of one layer", "a package and its module"],
)
def test_a_cycle_is_seen(sources):
    assert faults(sources)[0].startswith("cycle: ")
