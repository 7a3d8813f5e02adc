"""One project changes under its memory. At each step the next agent is told the truth, or is told to doubt."""

import pytest

from tests.support import offered

NO_TABLE = ("sqlite3.OperationalError: no such table: shop_orders", "make test")


@pytest.mark.usefixtures("no_hidden_faults")
def test_a_rename_a_deleted_script_a_reversed_decision_and_a_lesson_that_stops_working(project, on_path):
    sessions = map(str, range(99))

    def start():
        return project.hook("SessionStart", session=next(sessions))

    def read(path):
        return project.succeed(f"sed -n 1,40p {path}", session=next(sessions))

    def add(*arguments):
        return project.gv("add", *arguments).stdout.strip()

    for path in ("src/db.py", "src/cache.py", "scripts/setup-db.sh"):
        (project.root / path).parent.mkdir(exist_ok=True)
        (project.root / path).write_text(f"# all of {path}\n")
    add("pattern", "--name", "Handlers never commit", "--description", "One transaction", "--file", "src/db.py")
    redis = add("decision", "--title", "Cache in Redis", "--rationale", "It is shared", "--file", "src/cache.py")
    add("lesson", "--error", "no such table: shop_orders", "--fix", "Run ./scripts/setup-db.sh first")
    project.commit()
    assert "gone" not in start() and "Handlers never commit" in read("src/db.py")

    # A rename.
    project.git("mv", "src/db.py", "src/storage.py")
    project.commit()
    said = start()
    assert "gone: src/db.py" in said and "check --fix" in said
    assert "check --fix" not in start()
    project.gv("check", "--fix")
    assert "gone" not in start() and "Handlers never commit" in read("src/storage.py")

    # A deleted script.
    project.git("rm", "-q", "scripts/setup-db.sh")
    project.commit()
    assert "gone: ./scripts/setup-db.sh" in start()
    assert "gone: ./scripts/setup-db.sh" in project.gv("recall", "shop_orders").stdout

    # A reversed decision.
    done = project.gv("add", "decision", "--title", "Never cache in Redis", "--rationale", "Keep an in-process LRU")
    project.run("sh", "-c", done.stderr.partition("To replace one: ")[2].splitlines()[0], env=on_path)
    for told in (start(), read("src/cache.py"), project.gv("recall", "shared", "redis").stdout):
        assert "in-process LRU" in told and redis not in told

    # A lesson that has stopped working.
    assert "gone: ./scripts/setup-db.sh" in project.fail(*NO_TABLE)
    project.fail(*NO_TABLE)
    request = project.succeed("make migrate") + project.succeed("make test")
    project.run("sh", "-c", offered(request).replace("...", "Run make migrate first"))
    for told in (start(), project.fail(*NO_TABLE, session="last")):
        assert "make migrate" in told and "setup-db" not in told
