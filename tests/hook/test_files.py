"""An entry comes when a tool call names one of its files."""

import re

import pytest

from tests.support import decision, quoted, rule


@pytest.fixture
def ruled(project):
    project.create_files("db/a.sql", "notes.txt")
    project.add("rule", "Never edit a migration", "--file", "db/*.sql")
    return project


@pytest.mark.parametrize(
    ("command", "is_named"),
    [
        ("git diff -- db/a.sql", True),
        ("grep x db/a.sql | head", True),
        ("cat db/*.sql", True),
        ("git show HEAD:db/a.sql", True),
        ("cd db && sed -n 1p 'a.sql'", True),
        ("psql --file=./db/a.sql", True),
        ("psql < db/a.sql", True),
        ("echo $(cat db/a.sql)", True),
        ("echo x > db/new.sql", True),
        ("cat notes.txt db/a.sql.bak", False),
        ("git commit -m 'Mend db/a.sql'", False),
        ("cat <<EOF\ndb/a.sql\nEOF", False),
    ],
)
def test_a_word_of_any_command_names_a_file(ruled, command, is_named):
    assert ("Never edit" in ruled.succeed(command)) == is_named
    assert ("Never edit" in ruled.fail("Error: no", command, session="two")) == is_named


@pytest.mark.parametrize(
    ("glob", "named", "other"),
    [
        ("src/**/*.{ts,tsx}", "src/a.tsx", "src/a.js"),
        ("/docs/**", "docs/a/b.md", "api/docs/b.md"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/new/page.tsx"),
        ("src/[ab].py", "src/a.py", "src/c.py"),
        ("**/*.go", "main.go", "main.gone"),
        ("skills/*/scripts/", "skills/a/scripts/x.sh", "skills/a/scripts2/x.sh"),
        ("src", "src/deep/a.py", "src2/a.py"),
    ],
)
@pytest.mark.parametrize("store", [[], ["--global"], ["--local"]], ids=str)
def test_globs(project, store, glob, named, other):
    project.gv(*store, "add", "rule", "Mind this", "--file", glob)
    assert project.read(other) == "" and "Mind this" in project.read(named)


def test_it_comes_once_whatever_the_digest_had_and_again_when_it_has_changed(ruled):
    assert "Never edit" in ruled.start()
    assert "Never edit" in ruled.edit("db/a.sql") and ruled.read("db/a.sql") == ""
    ruled.gv("edit", ruled.gv_json("list")[0]["id"], "--value", "Add a new migration")
    assert "Add a new migration" in ruled.read("db/a.sql")
    ruled.start(source="compact")
    assert "Add a new migration" in ruled.hook(
        "PostToolUse", tool_name="mcp__db__lint", tool_input={"path": "db/a.sql"}
    )


def test_preferences_come_whole_then_the_closest_others_and_the_rest_is_counted(project):
    rules = [rule(f"Rule {number} " + "word " * 60 + "end", files=["src/db.py"]) for number in range(6)]
    project.write("preferences", rules)
    others = [decision(f"Choice {number}", files=["src"]) for number in range(30)]
    project.write("decisions", [decision("Exact", files=["src/db.py"]), *others])
    said = project.read("src/db.py")
    assert all(entry["value"] in said for entry in rules) and "Exact" in quoted(said)[6]
    assert int(re.search(r"left out: (\d+)", said)[1]) == 37 - len(quoted(said))


def test_a_superseded_entrys_files_bring_its_successor(project):
    old = project.add("rule", "Use the ORM", "--file", "db.py")
    project.add("rule", "Write plain SQL", "--supersedes", old)
    said = project.read("db.py")
    assert "plain SQL" in said and "ORM" not in said
