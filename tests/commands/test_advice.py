import pytest

from tests.support import decision, quoted


def closest(project, title, others):
    """The titles that `add` names."""
    project.write("decisions", list(map(decision, others)))
    said = project.gv("add", "decision", "--title", title, "--rationale", "r").stderr
    return [line.partition("] ")[2] for line in quoted(said)]


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("Never squash commits", "Always squash commits"),
        ("Use npm", "Use pnpm"),
        ("Serialise sessions as msgpack", "Serialise sessions as tagged JSON, never pickle"),
        ("Use SQS for the job queue", "Use Postgres for the job queue"),
        ("禁用全局缓存", "使用全局缓存"),
        ("提交后运行测试", "提交前运行测试"),
        ("Никогда не объединять коммиты", "Всегда объединять коммиты"),
    ],
)
def test_the_closest_entry_is_named_in_any_script(project, new, old):
    assert closest(project, new, ["Write the docs in English", old]) == [old]


def test_one_slight_word_in_common_is_not_close(project):
    assert closest(project, "Use tabs in YAML", ["Use Postgres for the job queue"]) == []


def test_only_the_three_closest_are_named(project):
    assert len(closest(project, "Squash commits", [f"Squash commits {word}" for word in "bcde"])) == 3


def test_a_day_that_does_not_exist_is_left_as_typed_and_reported(project):
    project.write("decisions", [decision("a", date="31.02.2026"), decision("b", date="28.02.2026")])
    assert '"date" must be a date' in project.gv("check", "--fix", code=1).stdout
    assert [entry["date"] for entry in project.stored("decisions")] == ["31.02.2026", "2026-02-28"]


def test_the_command_that_add_prints_supersedes_the_close_entry(project):
    project.write("decisions", [decision("Always squash commits")])
    said = project.gv("add", "decision", "--title", "Never squash commits", "--rationale", "r").stderr
    assert "Always squash commits" in said
    project.gv(*said.partition("To replace one: gv-memory ")[2].split("\n")[0].split())
    assert [entry["title"] for entry in project.memory.recall("always squash")] == ["Never squash commits"]
