"""--error, to store an error and to look one up."""

import pytest

from tests.support import YAML, failure

CODE = "ERR_OSSL_EVP_UNSUPPORTED"
OUTPUT = f"Error: error:0308010C:digital envelope routines::unsupported {{\n  code: '{CODE}'\n}}"
ADD = ("add", "failure", "--approach", "Build", "--reason", "r", "--suggestion", "Use Node 16", "--error")


def test_recall_gives_what_the_hook_shows(project):
    project.exhaust()  # an automatic entry with no lesson is no hint
    added = project.gv(*ADD, CODE)
    assert added.stderr == "" and added.stdout.strip() in project.fail(OUTPUT, "npm run build")
    found = project.gv_json("recall", "--error", "-", input=OUTPUT)
    assert [entry["id"] for entry in found] == added.stdout.split()
    assert project.gv_json("recall", "--error", OUTPUT) == found == project.memory.recall(error=OUTPUT)
    assert "Use Node 16" in project.gv("recall", "--error", OUTPUT).stdout
    for arguments in ([YAML], [""], ["-"], [OUTPUT, "--kind", "decision"], [OUTPUT, "--tag", "ci"]):
        assert project.gv_json("recall", "--error", *arguments) == []


def test_a_line_is_stored_as_typed_and_of_pasted_output_the_root_error(project):
    line = "app.c:12:3: error: unknown type name 'uint128_t' after 30s"
    assert project.gv(*ADD, line).stderr == ""
    project.gv(*ADD, YAML)
    project.gv(*ADD, f"PermissionError: cannot open '{project.root}/db/seed.sql'")
    assert [entry["error"] for entry in project.stored("failures")] == [
        line,
        "ModuleNotFoundError: No module named 'yaml'",
        "PermissionError: cannot open 'db/seed.sql'",
    ]


def test_add_and_edit_warn_of_an_error_that_is_too_general(project, caplog):
    added = project.gv(*ADD, "build failed")
    id = added.stdout.strip()
    assert "too general" in added.stderr and f"edit {id} --error" in added.stderr
    assert "Warning" not in project.gv("edit", id, "--error", CODE).stderr
    assert "too general" in project.gv("edit", id, "--error", "not found").stderr
    project.memory.add("failure", failure("b", error="exit status"))
    assert "too general" in caplog.text


@pytest.mark.parametrize("store", ["--global", "--local"])
def test_a_teams_entry_is_resolved_into_a_store_of_ones_own(project, store):
    project.track(YAML)
    project.exhaust()
    before = project.stored("failures")
    project.gv(store, "resolve", project.gv_json("list")[0]["id"], "--fix", "Run uv sync")
    assert project.stored("failures") == before and "Run uv sync" in project.fail(session="next")
