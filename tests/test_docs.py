"""The examples in the README, the docs and the skills are run."""

import json
import os
import re
import sys

import pytest
from jsonschema import Draft202012Validator

from goodvibes_memory import __version__
from tests.clients.transcripts import samples
from tests.support import REPO, Project, blocks, decision, example, failure, rule

SKILLS = sorted((REPO / "skills").iterdir())
PAGES = [REPO / "README.md", *sorted((REPO / "docs").glob("*.md")), *(skill / "SKILL.md" for skill in SKILLS)]


@pytest.fixture
def shop(project):
    """A project with the entries that the examples name."""
    project.gv("init", process=True)  # the examples' Python, however the tests were started
    project.create_files("db/1.sql", "src/db.py")
    choice = decision("Use Postgres for the job queue", rationale="One less service than Redis")
    project.memory.add("decision", choice | {"id": "3f9a", "tags": ["queue"]})
    project.memory.add("failure", failure("b", id="7c1e"))
    project.commit()
    return project


def test_the_command_reference_is_current(project):
    assert project.run(sys.executable, REPO / "docs/commands.py").stdout == (REPO / "docs/commands.md").read_text()


def steady(text):
    """Its lines, without what differs from run to run."""
    text = text.replace(os.environ["HOME"], "~")
    text = re.sub(r"\b[0-9a-f]{8}\b|(?!2026-07-02)\d{4}-\d\d-\d\d(T\S+)?", "_", text)
    return [" ".join(line.split()) for line in text.strip().split("\n")]


def test_the_readmes_transcript_is_what_the_demo_prints(project, on_path):
    printed = iter(steady(project.run(sys.executable, REPO / "docs/demo.py").stdout))
    assert [line for line in steady(blocks(REPO / "README.md", "console")[0]) if line not in printed] == []


@pytest.mark.parametrize("page", [page for page in PAGES[1:] if blocks(page, "console")], ids=lambda page: page.name)
def test_each_command_prints_what_its_page_shows(shop, on_path, home, page):
    for session in "ab":
        samples.save(home, samples.claude, session, shop.root)
    for step in re.split(r"(?m)^\$ ", "".join(blocks(page, "console")))[1:]:
        command, _, shown = step.partition("\n")
        printed = steady(shop.run("sh", "-c", f"exec 2>&1; {command}", env=on_path).stdout)
        assert [line for line in steady(shown) if line and line not in printed] == [], printed


def test_the_holds_in_the_table_stop_what_it_says(project):
    rows = re.findall(r"(?m)^\| `((?:git|make) .*?)` \|(.*)\|(.*)\|", (REPO / "docs/rules.md").read_text("utf-8"))
    assert len(rows) == 3
    for hold, held, free in rows:
        project.write("preferences", [rule("Ask first", holds=[hold])])
        lines = re.findall("`(.*?)`", held + free)
        assert [line for line in lines if project.before(line, session=hold + line)] == re.findall("`(.*?)`", held)


def test_the_pages_stay_short():
    pages = [page for page in PAGES if page.name not in ("commands.md", "SKILL.md")]
    assert sum(len(page.read_text("utf-8").split()) for page in pages) <= 7000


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
    assert len(commands) > 35
    for command in commands:
        shop.run("sh", "-c", command, env=on_path)
    assert "from the api" in shop.gv("list").stdout


def test_every_other_example_is_read_by_a_test():
    sources = "".join(path.read_text("utf-8") for path in (REPO / "tests").rglob("*.py"))
    read = {example(page, start) for page, start in re.findall(r'example\("([\w.-]+)", "([^"]*)"\)', sources)}
    read.update(blocks(SKILLS[0] / "SKILL.md", "json"))
    read.update(blocks(REPO / "docs/python.md", "python"))
    pages = [page for page in PAGES if page.name != "commands.md"]
    assert [block for page in pages for block in blocks(page, r"(?!sh\n|console)\w+") if block not in read] == []


@pytest.mark.parametrize("has_driver", [True, False])
def test_a_conflict_that_a_forge_reports_is_merged_in_a_clone(shop, on_path, has_driver):
    clone = shop.clone("clone")
    if has_driver:
        clone.gv("init")
    for side, title in ((shop, "on main"), (clone, "on the branch")):
        side.memory.add("decision", decision(title))  # on the default branch both append, and so conflict
        side.commit()
    clone.git("switch", "-q", "-c", "feature")
    clone.git("push", "-q", "-u", "origin", "feature")
    env = {**on_path, "GIT_EDITOR": "true"}
    clone.run("sh", "-c", example("teams.md", "git fetch"), env=env, code=0 if has_driver else 1)
    if not has_driver:
        clone.run("sh", "-c", example("teams.md", "gv-memory check --fix &&"), env=env)
    shop.git("merge", "--ff-only", "feature")
    assert {entry["title"] for entry in shop.stored("decisions")} == {
        "Use Postgres for the job queue",
        "on main",
        "on the branch",
    }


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
    for kind, shape in zip(
        ["decisions", "patterns", "failures", "preferences"], blocks(SKILLS[0] / "SKILL.md", "json"), strict=True
    ):
        schema = json.loads((REPO / f"schemas/{kind}.schema.json").read_text())
        Draft202012Validator(schema).validate([json.loads(shape)])
        assert set(json.loads(shape)) <= set(schema["items"]["properties"])


@pytest.mark.slow
def test_the_review_skills_commands_run(project, on_path):
    commands = re.findall(r"`(gv-memory [^`]*)`", (REPO / "skills/goodvibes-memory-review/SKILL.md").read_text())
    id = project.memory.add("failure", {"approach": "a", "reason": "b"})["id"]
    project.commit()
    for command in commands:
        project.run("sh", "-c", command.replace("ID", id), env=on_path)
    assert id not in project.gv("list", "--all").stdout


@pytest.mark.parametrize("skill", SKILLS, ids=lambda skill: skill.name)
def test_skills_pass_the_reference_validator(skill):
    assert pytest.importorskip("skills_ref.validator").validate(skill) == []


def test_the_plugin_has_the_packages_version():
    assert json.loads((REPO / ".claude-plugin/plugin.json").read_text())["version"] == __version__
