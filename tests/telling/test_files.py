"""Entries that name a file reach the agent that opens it, or that starts in its package."""

import pytest

from tests.support import decision

pytestmark = pytest.mark.usefixtures("no_hidden_faults")


def touch(project, path, tool="Read", **fields):
    return project.hook("PostToolUse", tool_name=tool, tool_input={"file_path": str(project.root / path)}, **fields)


@pytest.mark.parametrize("tool", ["Read", "Edit", "Write"])
@pytest.mark.parametrize("named", ["src/api/db.py", "./src/", "src/*/", "*.py", "src/**/d?.py", "src\\api"])
def test_an_entry_comes_with_its_file_once(project, tool, named):
    project.write("decisions", [decision("No ORM", files=[named]), decision("Elsewhere", files=["docs"])])
    assert touch(project, "README.md", tool) == ""
    said = touch(project, "src/api/db.py", tool)
    assert "No ORM" in said and "Elsewhere" not in said
    assert touch(project, "src/api/db.py", tool) == ""


def test_what_the_digest_gave_is_not_repeated_but_a_new_entry_comes(project):
    project.write("decisions", [decision("No ORM", files=["db.py"])])
    project.hook("SessionStart")
    assert touch(project, "db.py") == ""
    project.memory.add("decision", decision("Pool of ten", files=["db.py"]))
    assert "Pool of ten" in touch(project, "db.py") and "No ORM" in touch(project, "db.py", agent_id="helper")


def test_the_closest_come_first_and_the_notes_stay_small(project):
    many = [decision(f"Rule {n}", files=["src"]) for n in range(200)]
    project.write("decisions", [decision("Exact", files=["src/db.py"]), *many, decision("Old", status="superseded")])
    said = [touch(project, "src/db.py") for _ in range(6)]
    assert "Exact" in said[0].split("\n")[2] and max(map(len, said)) < 1100 and said[-1] == ""


def test_a_package_gets_its_own_entries_before_its_siblings(project):
    ours = [decision(f"Web {n}", files=["apps/web/src"], date="2020-01-01") for n in range(8)]
    theirs = [decision(f"Api {n}", files=["apps/api"]) for n in range(200)]
    project.write("decisions", [*ours, decision("For all", date="2020-01-01"), *theirs])
    for folder in ("apps/web/src", "apps/api"):
        (project.root / folder).mkdir(parents=True)
    digest = project.hook("SessionStart", cwd=str(project.root / "apps/web"))
    assert digest.count(") Web ") == 8 and max(digest.rindex("Web "), digest.index("For all")) < digest.index("Api ")
    assert "Web " not in project.hook("SessionStart", session="top")


def test_a_store_above_names_files_from_its_own_top(project):
    project.write("decisions", [decision("No ORM", files=["apps/web/db.py"])])
    web = project.root / "apps/web"
    (web / ".goodvibes/memory").mkdir(parents=True)
    assert "No ORM" in touch(project, "apps/web/db.py", cwd=str(web))


@pytest.mark.parametrize(
    ("command", "is_told"),
    [
        ("nl -ba src/db.py | sed -n '1,20p'", True),
        ("cd src && cat db.py", True),
        ("git status; head -n 20 README.md ./src/db.py", True),
        ("LC_ALL=C /usr/bin/sed -n 1p 'src/db.py'", True),
        ("sed -i s/a/b/ src/db.py", True),
        ("echo cat src/db.py", False),
        ("ls src/db.py | head", False),
    ],
)
def test_a_file_read_through_the_shell_brings_its_entries(project, command, is_told):
    (project.root / "src").mkdir()
    (project.root / "src/db.py").touch()
    project.write("decisions", [decision("No ORM", files=["src/db.py"])])
    assert ("No ORM" in project.succeed(command)) == is_told
    assert ("No ORM" in touch(project, "src/db.py")) != is_told
