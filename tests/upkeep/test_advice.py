import pytest

from goodvibes_memory.upkeep.advice import closest
from tests.support import decision, failure


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ("Never squash commits", "Always squash commits"),
        ("Use npm", "Use pnpm"),
        ("Serialise sessions as msgpack", "Serialise sessions as tagged JSON, never pickle"),
        ("Use SQS for the job queue", "Use Postgres for the job queue"),
        ("Cache in an in-process LRU", "Cache in Redis"),
        ("禁用全局缓存", "使用全局缓存"),
        ("提交后运行测试", "提交前运行测试"),
        ("Никогда не объединять коммиты", "Всегда объединять коммиты"),
    ],
)
def test_the_closest_entry_is_found_in_any_script(new, old):
    titles = ["Sign commits with a hardware key", old, "测试数据放在单独的目录"]
    others = [decision(title, kind="decision") for title in titles]
    assert closest(decision(new, kind="decision"), others) == [others[1]]


def test_one_slight_word_in_common_is_not_close():
    others = [decision("Use Redis for caching", kind="decision")]
    assert closest(decision("Use tabs in YAML", kind="decision"), others) == []


def test_only_the_three_closest_are_named():
    others = [decision(f"Squash commits {rest}", kind="decision") for rest in ("x y z", "x", "", "x y")]
    assert closest(decision("Squash commits", kind="decision"), others) == [others[2], others[1], others[3]]


def test_a_future_date_is_named(project):
    project.write("decisions", [decision("a", id="late", date="2962-01-01"), decision("b", date="2020-01-01")])
    (finding,) = project.gv_json("check", "--strict")
    assert finding["message"] == "late: its date, 2962-01-01, is in the future."


def test_a_day_that_does_not_exist_is_left_as_typed_and_reported(project):
    project.write("decisions", [decision("a", date="31.02.2026"), decision("b", date="28.02.2026")])
    assert '"date" must be a date' in project.gv("check", "--fix", code=1).stdout
    assert [entry["date"] for entry in project.stored("decisions")] == ["31.02.2026", "2026-02-28"]


def test_two_fixes_that_a_merge_kept_ask_for_a_choice(project):
    project.gv("init")
    project.commit()
    for branch, fix in ("one", "Never pin Node"), ("two", "Pin Node"):
        project.git("checkout", "-qb", branch, "main")
        project.memory.add("failure", failure("Node", id="f1", fingerprint="v1:0123456789abcdef", suggestion=fix))
        project.commit()
    project.git("merge", "one", "-m", "merge")
    assert "Choose one: gv-memory resolve f1 --fix" in project.gv("check").stdout
    project.gv("resolve", "f1", "--fix", "Pin Node")
    assert project.gv_json("check") == []


def test_one_errors_lessons_for_two_packages_are_no_duplicates(project):
    for packages, notes in (["api", "web"], 0), (["api", "api"], 1):
        for name in packages:
            (project.root / name).mkdir(exist_ok=True)
        lessons = [failure("E", suggestion=str(n), fingerprint="v1:1", files=[name]) for n, name in enumerate(packages)]
        project.write("failures", lessons)
        assert project.gv("check").stdout.count("near-duplicate") == notes


def test_the_command_that_add_prints_supersedes_the_close_entry(project):
    project.write("decisions", [decision("Always squash commits")])
    said = project.gv("add", "decision", "--title", "Never squash commits", "--rationale", "r").stderr
    assert "Always squash commits" in said
    project.gv(*said.partition("To replace one: gv-memory ")[2].split("\n")[0].split())
    assert [entry["title"] for entry in project.memory.recall("always squash")] == ["Never squash commits"]
