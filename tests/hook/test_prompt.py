from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import decision

PUSH = decision("Never push to main", rationale="Every change goes through a pull request", id="push")
MIGRATE = decision("数据库迁移必须用 make migrate", rationale="直接运行会跳过种子数据", id="migrate")
OTHERS = [decision(f"Keep module{n} small", rationale=f"We should look at part{n} first") for n in range(28)]


def prompt(project, text, **fields):
    return project.hook("UserPromptSubmit", prompt=text, **fields)


@pytest.mark.parametrize("others", [0, 4, 28])
@pytest.mark.parametrize(
    ("entry", "fitting", "unrelated"),
    [
        (PUSH, "commit this and push it to main", "make the main heading blue"),
        (PUSH, "The footer is fine now. Can we push to main? Then tell me the time.", "should we do that?"),
        (MIGRATE, "帮我给用户表加一列，然后运行数据库迁移", "这个列表的数据按名字排序"),
    ],
    ids=["alone", "among other sentences", "Chinese"],
)
def test_only_a_clear_fit_is_told_in_a_store_of_any_size(project, others, entry, fitting, unrelated):
    project.write("decisions", [entry, *OTHERS[:others]])
    assert prompt(project, unrelated) == ""
    told = prompt(project, fitting)
    assert f"[{entry['id']}]" in told and told.count("- [") == 1


def test_two_words_somewhere_in_a_long_entry_are_no_fit(project):
    essay = " ".join(f"word{n}" for n in range(150))
    project.write("decisions", [decision("Queue design", rationale=f"{essay} shuffle {essay} answers")])
    assert prompt(project, "shuffle the answers") == ""
    assert "Queue design" in prompt(project, "change the queue design")


def test_at_most_three_are_told_and_a_second_delivery_brings_no_more(project):
    project.write("decisions", [*(decision(f"Rotate signing keys, step {n}") for n in range(5)), *OTHERS])
    assert prompt(project, "rotate the signing keys").count("- [") == 3
    assert prompt(project, "rotate the signing keys") == ""


def test_what_the_digest_had_is_not_told_again(project):
    project.write("decisions", [PUSH])
    assert "[push]" in project.hook("SessionStart")
    assert prompt(project, "push to main") == ""


def test_our_own_words_in_a_subagents_task_bring_nothing(project):
    echoes = ["Memory entries left out", "Record a failed command for the next agent", "A rule that the user states"]
    project.write("decisions", [PUSH, *map(decision, echoes), *(decision(f"{n} " * 90) for n in range(30))])
    start = project.hook("SessionStart", session="parent")
    assert "left out" in start
    assert prompt(project, f"{start}\n\nList the folders.") == ""
    assert "[push]" in prompt(project, f"{start}\n\nPush to main.")


@pytest.mark.parametrize("form", ["push to main\n{}", "{}\npush to main"])
def test_a_request_at_either_end_of_a_huge_paste_is_read(project, form):
    project.write("decisions", [PUSH, decision("Rotate signing keys")])
    log = "GET /health 200 in 3 ms\n" * 40_000
    told = prompt(project, form.format(f"{log}rotate signing keys\n{log}"))
    assert "[push]" in told and "Rotate" not in told


def test_a_superseded_entrys_words_bring_its_successor(project):
    old = project.memory.add("decision", decision("Cache sessions in Redis"))
    project.memory.add("decision", decision("Keep an in-process LRU"), supersedes=old["id"])
    told = prompt(project, "put the sessions in the Redis cache")
    assert "LRU" in told and "Redis" not in told


def test_nothing_of_a_prompt_is_stored(project, home):
    project.write("decisions", [PUSH])
    assert prompt(project, "push to main. My password is zebrafish")
    files = [path for folder in (project.root, home) for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in files if b"zebrafish" in path.read_bytes()]


@pytest.mark.parametrize("ending", ["completed (exit code 0)", "was stopped"])
def test_a_background_jobs_notice_is_no_prompt(project, ending):
    project.write("decisions", [PUSH])
    summary = f'Background command "git push origin main" {ending}'
    fields = f"<task-id>j1</task-id>\n<output-file>{project.root}/j1.output</output-file>\n<summary>{summary}</summary>"
    assert prompt(project, f"<task-notification>\n{fields}\n</task-notification>") == ""
    assert "[push]" in prompt(project, summary)


def test_of_copies_of_the_hook_that_run_at_once_only_one_speaks(project):
    project.write("decisions", [PUSH])
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(project.root)}
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda _: project.send({**payload, "prompt": "push to main"}, process=True), range(4))
    assert len(list(filter(None, replies))) == 1


def test_a_long_paste_that_merely_shares_words_brings_nothing(project):
    project.write(
        "decisions", [decision("Use Postgres for the job queue"), *(decision(f"Rule {n}") for n in range(50))]
    )
    plan = ". ".join(f"Step {number} renames widget{number} to gadget{number}" for number in range(40))
    assert project.prompt(f"The job queue is slow. {plan}") == "" != project.prompt("The job queue is slow.")
