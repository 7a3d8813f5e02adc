"""The examples in the README, the docs and the skills are run."""

import json
import re
import sys

import pytest
from jsonschema import Draft202012Validator

from goodvibes_memory import __version__
from goodvibes_memory.store.kinds import KINDS
from tests.support import REPO, decision, failure

SKILLS = sorted((REPO / "skills").iterdir())
PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md")), *(skill / "SKILL.md" for skill in SKILLS)]


def blocks(path, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", path.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def test_the_command_reference_is_current(project):
    assert project.run(sys.executable, REPO / "docs/commands.py").stdout == (REPO / "docs/commands.md").read_text()


def test_the_readmes_transcript_is_what_the_demo_prints(project):
    def steady(text):
        return re.sub(r"\b[0-9a-f]{8}\b|\d{4}-\d\d-\d\d", "_", text).split("\n")

    printed = iter(steady(project.run(sys.executable, REPO / "docs/demo.py").stdout))
    assert all(line in printed for line in steady(blocks(REPO / "README.md", "console")[0].strip()))


@pytest.mark.parametrize("page", [page for page in PAGES if "gv-memory" in "".join(blocks(page, "sh"))], ids=str)
def test_shell_examples_run(project, on_path, page):
    project.gv("init")
    project.memory.add("decision", decision("a", id="3f9a"))
    project.memory.add("failure", failure("b", id="7c1e"))
    project.commit()
    lines = [line.strip() for block in blocks(page, "sh") for line in block.split("\n")]
    examples = [line for line in lines if line.startswith(("gv-memory ", "echo "))]
    assert examples
    for line in examples:
        project.run("sh", "-c", line, env=on_path)
    assert project.faults() == ""


def test_python_examples_run(project):
    project.run(sys.executable, "-c", "".join(blocks(REPO / "docs/python.md", "python")))
    assert project.stored("decisions")


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_skills_shapes_fit_the_schemas():
    for kind, example in zip(KINDS, blocks(SKILLS[0] / "SKILL.md", "json"), strict=True):
        schema = json.loads((REPO / f"schemas/{kind.plural}.schema.json").read_text())
        Draft202012Validator(schema).validate([json.loads(example)])
        assert set(json.loads(example)) <= set(kind.fields)


def test_the_review_skills_commands_run(project, on_path):
    commands = re.findall(r"`(gv-memory [^`]*)`", (REPO / "skills/goodvibes-memory-review/SKILL.md").read_text())
    id = project.memory.add("failure", {"approach": "a", "reason": "b"})["id"]
    project.commit()
    for command in commands:
        project.run("sh", "-c", command.replace("ID", id), env=on_path)
    assert project.stored("failures") == []


@pytest.mark.parametrize("skill", SKILLS, ids=lambda skill: skill.name)
def test_skills_pass_the_reference_validator(skill):
    assert pytest.importorskip("skills_ref.validator").validate(skill) == []


def test_the_plugin_has_the_packages_version():
    assert json.loads((REPO / ".claude-plugin/plugin.json").read_text())["version"] == __version__
