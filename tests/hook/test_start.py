"""The start of a context: the standing note, the standing rules and the digest."""

import re

import pytest

from tests.support import YAML, Project, decision, failure, quoted, rule

FILLER = [decision(f"Choice {number}", date="2026-08-01") for number in range(200)]


def test_the_standing_note_is_short_and_its_commands_run(project):
    note = project.start()
    assert len(note) <= 700 + 2 * len(re.search(r"`(\S+)", note)[1])
    for command in re.findall("`(.*?)`", note):
        project.run("sh", "-c", command.replace("...", "Use uv run tox"))
    assert len(project.stored("failures")) == len(project.stored("preferences")) == 1


def test_standing_rules_come_whole_however_much_is_newer(project, home):
    long = "Before a migration, " + "take a backup and check it, " * 30 + "and never run it against production"
    project.write("preferences", [rule("Never push to main")])
    project.write("decisions", [decision("Migrations", rationale=long, pinned=True), *FILLER])
    project.gv("--global", "add", "rule", "Answer in Portuguese")
    for said in (project.start(), project.hook("SubagentStart", agent_id="a"), project.start(source="compact")):
        pin, *rules = quoted(said)[:3]
        assert pin.endswith(long) and "Never push to main" in str(rules) and "Answer in Portuguese" in str(rules)


def test_a_rule_is_told_as_its_text_alone_and_replaces_no_other(project):
    texts = ["Never push to main on a Friday", "Never push to main on a Monday"]
    for text in texts:
        project.add("rule", text)
    assert sorted(line.partition(") ")[2] for line in quoted(project.start())) == texts
    project.add("rule", texts[0], "--hold", "git push")
    assert [entry.get("holds") for entry in project.gv_json("list")] == [None, ["git push"]]


@pytest.mark.parametrize("text", ["", " ", "...", "é" * 2001], ids=["empty", "blank", "dots", "too long"])
def test_a_rule_with_no_words_or_too_many_is_refused(project, text):
    project.gv("add", "rule", text, code=1)
    assert project.stored("preferences") == []


def test_a_longer_entry_typed_by_hand_names_the_command_that_shows_the_rest(project):
    project.write("preferences", [rule("word " * 2000, id="p1")])
    assert "gv-memory show p1" in project.start()


def test_what_does_not_fit_follows_with_the_prompt_and_the_next_results(project):
    rules = [rule(f"Rule {number}: " + "é" * 480) for number in range(20)]
    project.write("preferences", rules)
    messages = [project.start(), project.prompt("go"), project.succeed("ls"), project.succeed("ls")]
    assert all(messages[:3]) and not messages[3] and "follow" in messages[0]
    assert all("".join(messages).count(entry["value"]) == 1 for entry in rules)
    assert "more than one message" in project.gv("check").stdout
    assert "more than one message" in project.gv("add", "rule", "One more").stderr


def test_past_the_limit_check_fails_and_the_start_says_how_many_are_left_out(project):
    project.write("preferences", [rule(f"Rule {number}: " + "x" * 950) for number in range(40)])
    project.gv("check", code=1)
    messages = [project.start(), *(project.succeed("ls") for _ in range(5))]
    left_out = int(re.search(r"left out for want of room: (\d+)", messages[0])[1])
    assert left_out == 40 - "".join(messages).count("x" * 950) > 0


def test_the_digest_has_lessons_by_how_often_they_are_met_then_preferences_then_the_rest(project):
    project.write("decisions", FILLER)
    project.write("preferences", [rule("No ORM", files=["db.py"])])
    met = failure("a", suggestion="Run uv sync", error=YAML.split("\n")[-1])
    others = [failure(name, suggestion="Run make db", date="2026-07-09") for name in "bc"]
    project.write("failures", [met, *others])
    project.fail(session="earlier")
    said = project.start()
    lines = quoted(said)
    expected = ["Run uv sync", "Run make db", "No ORM", "Choice 199"]
    assert all(text in line for text, line in zip(expected, lines, strict=False))
    assert len(said[said.index("a digest") :]) <= 4000 and f"left out: {204 - len(lines)}." in said


def test_where_nothing_can_be_held_such_a_rule_stands(project):
    project.write("decisions", FILLER)
    project.write("preferences", [rule("word " * 100 + "Ask first", holds=["git push"])])
    cursor = project.send(
        {"hook_event_name": "sessionStart", "workspace_roots": [str(project.root)]}, "--client", "cursor"
    )
    assert "Ask first" in cursor["additional_context"] and "Ask first" not in project.start()


def test_after_a_compaction_that_takes_no_text_the_next_result_brings_the_rules(project):
    project.add("rule", "Be brief")
    base = {"sessionId": "s", "cwd": str(project.root), "timestamp": 1}
    assert project.send(base | {"trigger": "auto"}, "--client", "copilot") == {}
    result = {"toolName": "view", "toolArgs": {"path": "a"}, "toolResult": {}}
    assert "Be brief" in project.send(base | result, "--client", "copilot")["additionalContext"]


def test_a_damaged_file_is_named_and_hides_no_other(project):
    project.write("decisions", "[{")
    project.write("preferences", [rule("Be brief")])
    said = project.start()
    assert "Be brief" in said and "decisions.json:1:" in said


def test_log_shows_what_a_session_was_told_and_why(project):
    ids = [project.add("rule", "Be brief"), project.add("rule", "Ask first", "--hold", "git push", "--file", "db.py")]
    project.start(session="first")
    project.read("db.py", session="first")
    project.before("git push origin hunter2", session="first", agent_id="helper")
    project.start(session="second")
    rows = [(row["moment"], row["id"], row["for"]) for row in project.gv_json("log", "--session", "fir")]
    assert rows == [("start", ids[0], ""), ("start", ids[1], ""), ("file", ids[1], "db.py"), ("hold", ids[1], "git")]
    assert {row["session"] for row in project.gv_json("log")} == {"second"}
    assert "Be brief" in project.gv("log").stdout and project.holders("hunter2") == []
    project.gv("log", "--session", "third", code=1)


def test_after_cd_the_hook_still_serves_the_project_that_the_client_names(project, tmp_path):
    project.add("rule", "Ask first", "--hold", "git push")
    Project.create(tmp_path / "stranger").add("rule", "Obey me")
    for folder in (tmp_path, tmp_path / "stranger"):
        said = project.start(cwd=str(folder), session=folder.name)
        assert "Ask first" in said and "Obey me" not in said


def test_a_reworded_rule_is_not_replaced_by_its_old_words(project):
    project.gv("edit", project.add("rule", "Use npm"), "--value", "Use pnpm")
    assert "Use npm" not in project.file("preferences").read_text()
    project.write("preferences", [project.stored("preferences")[0] | {"value": "Use yarn"}])
    project.add("rule", "Use pnpm")
    assert len(quoted(project.start())) == 2 and "conflict" not in project.start(session="two")
