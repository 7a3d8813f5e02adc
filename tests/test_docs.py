"""The examples in the README, the docs and the skills are run."""

import json
import re
import sys

import pytest
from jsonschema import Draft202012Validator

from goodvibes_memory import __version__
from goodvibes_memory.store.kinds import KINDS
from tests.support import REPO, Project, blocks, decision, example, failure

SKILLS = sorted((REPO / "skills").iterdir())
PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md")), *(skill / "SKILL.md" for skill in SKILLS)]


@pytest.fixture
def shop(project):
    """A project with the entries that the examples name."""
    project.gv("init")
    project.memory.add("decision", decision("a", id="3f9a", tags=["queue"]))
    project.memory.add("failure", failure("b", id="7c1e"))
    project.commit()
    return project


def test_the_command_reference_is_current(project):
    assert project.run(sys.executable, REPO / "docs/commands.py").stdout == (REPO / "docs/commands.md").read_text()


def test_the_readmes_transcript_is_what_the_demo_prints(project):
    def steady(text):
        return re.sub(r"\b[0-9a-f]{8}\b|\d{4}-\d\d-\d\d", "_", text).split("\n")

    printed = iter(steady(project.run(sys.executable, REPO / "docs/demo.py").stdout))
    assert all(line in printed for line in steady(blocks(REPO / "README.md", "console")[0].strip()))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=str)
@pytest.mark.slow
def test_shell_examples_run(shop, on_path, page):
    for block in blocks(page, "sh"):
        if not block.startswith("python3 -m venv"):  # .ci/run types these two
            shop.run("sh", "-ec", block, env=on_path)
    assert shop.faults() == ""


@pytest.mark.slow
def test_the_examples_in_the_help_run(shop, on_path, home):
    Project.create(shop.root.parent / "api").memory.add("decision", decision("from the api"))
    (home / "shop").symlink_to(shop.root)
    for side in ("base", "ours", "theirs"):
        (shop.root / f"{side}.json").write_text("[]")
    lines = re.findall(r"^    (\S.*)$", (REPO / "docs/commands.md").read_text("utf-8"), re.MULTILINE)
    commands = [line for line in lines if re.match(r"(.* \| )?gv-memory ", line)]
    assert len(commands) > 40
    for command in commands:
        shop.run("sh", "-c", command, env=on_path)
    assert "from the api" in shop.gv("list").stdout


def test_every_other_example_is_read_by_a_test():
    sources = "".join(path.read_text("utf-8") for path in (REPO / "tests").rglob("*.py"))
    read = {example(page, start) for page, start in re.findall(r'example\("([\w.-]+)", "([^"]*)"\)', sources)}
    read.update(blocks(REPO / "README.md", "console")[:1], blocks(SKILLS[0] / "SKILL.md", "json"))
    read.update(blocks(REPO / "docs/python.md", "python"))
    pages = [page for page in PAGES if page.name != "commands.md"]
    assert [block for page in pages for block in blocks(page, r"(?!sh\n)\w+") if block not in read] == []


def test_the_automatic_entry_is_the_one_shown(project):
    for command in ("pytest", "python -m pytest -x") * 3:
        project.fail(command=command)
    (entry,) = project.stored("failures")
    assert json.loads(example("fix-loop.md", "{")) == {**entry, "date": "2026-07-02"}


def test_the_hook_commands_are_those_that_init_wires(shop):
    shop.gv("init", "--client", "codex")
    events = json.loads((shop.root / ".codex/hooks.json").read_text())["hooks"]
    wired = [events[name][0]["hooks"][0]["command"] for name in ("PostToolUse", "SessionStart")]
    assert example("clients.md", "git -c").splitlines() == wired


@pytest.mark.parametrize("has_driver", [True, False])
def test_a_conflict_that_a_forge_reports_is_merged_in_a_clone(shop, on_path, has_driver):
    clone = shop.clone("clone")
    if has_driver:
        clone.gv("init")
    clone.git("switch", "-q", "-c", "feature")
    for side, title in ((shop, "on main"), (clone, "on the branch")):
        side.memory.add("decision", decision(title))
        side.commit()
    clone.git("push", "-q", "-u", "origin", "feature")
    env = {**on_path, "GIT_EDITOR": "true"}
    clone.run("sh", "-c", example("teams.md", "git fetch"), env=env, code=0 if has_driver else 1)
    if not has_driver:
        clone.run("sh", "-c", example("teams.md", "gv-memory check --fix &&"), env=env)
    shop.git("merge", "--ff-only", "feature")
    assert {entry["title"] for entry in shop.stored("decisions")} == {"a", "on main", "on the branch"}


def test_python_examples_run(project):
    project.run(sys.executable, "-c", "".join(blocks(REPO / "docs/python.md", "python")))
    assert project.stored("decisions")


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_skills_shapes_fit_the_schemas():
    for kind, shape in zip(KINDS, blocks(SKILLS[0] / "SKILL.md", "json"), strict=True):
        schema = json.loads((REPO / f"schemas/{kind.plural}.schema.json").read_text())
        Draft202012Validator(schema).validate([json.loads(shape)])
        assert set(json.loads(shape)) <= set(kind.fields)


@pytest.mark.slow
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
