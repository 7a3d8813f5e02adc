"""Captured text reaches the four files through an allow-list."""

import json
import random
import string

import pytest

from tests.support import YAML, Project, first_quick, runs

COMMANDS = [
    "twine upload -p %s",
    "mysql -p%s shop",
    "redis-cli auth %s",
    "TOKEN=%s ./deploy",
    "env KEY=%s make",
    "sudo -u %s psql",
    "node b.js --password=x\\&%s",
    "curl -u me:%s https://example.com/%s?key=%s",
    "echo %s | tool login",
    "tool <<EOF\n%s\nEOF",
    "sh -c 'tool \"%s\"'",
    "tool $(unlock %s) --word '%s and more'",
]
AS_A_PROGRAM = ["node b.js --password=x&%s", "PASSWORD= %s make"]  # so the shell reads these
OUTPUTS = [
    "",
    "subprocess.CalledProcessError: Command '['mysql', '--password', '%s']' returned non-zero exit status 1.",
    ".env: line 3: %s: command not found",
    "FAILED t.py::test_a - assert '%s' == 'x'",
    "%sError: %s_Error ERR_%s E%s error[%s] code %s",
    "Error: cannot read /srv/%s/a.txt or %s.example.com:%s",
]


def planted(chance, password):
    """A command and an output: with the password in a known place, or among the words of a real error."""
    command = chance.choice(COMMANDS + AS_A_PROGRAM).replace("%s", password)
    if chance.random() < 0.4:
        return command, chance.choice(OUTPUTS).replace("%s", password)
    words = chance.choice(runs("core.jsonl"))["output"].split(" ")
    return command, " ".join(chance.choice([password, word + password, word, word, word, word]) for word in words)


def published(project):
    return "".join(path.read_text("utf-8") for path in project.root.glob(".goodvibes/memory/*"))


@pytest.mark.parametrize(
    "letters", [string.ascii_lowercase, string.ascii_uppercase, string.digits], ids=lambda s: s[:3]
)
@pytest.mark.parametrize("seed", first_quick(list(range(8))))
def test_a_planted_password_never_reaches_the_four_files(tmp_path, letters, seed):
    chance, recorded = random.Random(seed), [0, 0]
    for number in range(8):
        password = "".join(chance.choices(letters, k=chance.randint(6, 14)))
        command, output = planted(chance, password)
        by_hook, by_resolve = (Project.create(tmp_path / f"{name}{number}") for name in "ab")
        (by_hook.root / "stray.log").write_text(password)
        by_hook.exhaust(output, command)
        for session in "ab":
            by_resolve.fail(output, command, session=session)
        for row in by_resolve.gv_json("learn"):
            by_resolve.gv("resolve", row["id"], "--fix", "Log in first")
        for at, project in enumerate([by_hook, by_resolve]):
            assert password not in published(project) and project.faults() == "", (command, output)
            recorded[at] += len(project.stored("failures"))
    assert all(recorded)


@pytest.mark.parametrize(
    ("output", "stored"),
    [
        (YAML, "ModuleNotFoundError: No module named '…'"),
        ("error[E0432]: unresolved import `billing`", "error[E0432]: unresolved import `billing`"),
        ("ssh: Could not resolve hostname db7.corp.example: unknown", "ssh: Could not resolve hostname …: unknown"),
        ('FATAL: role "ann.lee@corp.example" does not exist', 'FATAL: role "…" does not exist'),
        ("Error: account 123456789012 is not authorized", "Error: account … is not authorized"),
    ],
)
def test_only_tracked_words_programs_codes_and_common_words_stay(project, output, stored):
    project.track("mod billing;")
    project.exhaust(output, "ssh deploy@db7.corp.example --user=ann -pword billing")
    (entry,) = project.stored("failures")
    assert (entry["approach"], entry["tried"]) == (f"Bash failed: {stored}", ["ssh … --user… -p…"])


def test_the_memory_itself_vouches_for_no_word(project):
    project.add("rule", "Mind swordfish")
    project.commit()
    project.exhaust("Error: cannot open swordfish")
    assert "swordfish" not in project.file("failures").read_text("utf-8")


def test_an_error_with_gaps_is_matched_by_the_words_that_remain(project):
    project.track("billing.toml")
    error = "Error: cannot parse billing.toml for tenant %s"
    project.exhaust(error % "acme", session="earlier")
    project.gv("resolve", project.gv_json("list")[0]["id"], "--fix", "Quote the key")
    assert "Quote the key" in project.fail(error % "initech")
    assert "Quote the key" not in project.fail(error.replace("billing", "orders") % "acme", session="two")


SECRET = "Zq7" + "x9Kd" * 6
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET * 2}\n{SECRET}\nAb==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    "text",
    [f"Authorization: Bearer {SECRET}", f"API_KEY={SECRET}", PEM, "word " * 48 + f"postgres://app:{SECRET}@db/shop"],
    ids=["bearer", "variable", "pem", "across the cut"],
)
def test_a_credential_is_in_no_file_that_we_write(project, text):
    said = [*project.exhaust(f"AuthError: {text}", f"deploy '{text}'"), *project.exhaust("", f"upload '{text}'")]
    assert "Redacted" in project.gv("add", "decision", "--title", "a", "--rationale", f"see {text}").stderr
    project.add("lesson", "--error", f"AuthError: {text}", "--fix", "Log in")
    assert len(project.stored("failures")) == 3
    assert project.holders(SECRET[:6]) == [] and SECRET[:6] not in "".join(said)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("output", ["", YAML, "Error: Command failed: %s"], ids=["silent", "an error", "echoed"])
def test_local_state_holds_no_value_from_a_command_line(project, command, output):
    command = command.replace("%s", "hunter")
    for session in "ab":
        project.exhaust(output.replace("%s", command), command, session=session)
    project.gv("learn")
    assert project.holders("hunter") == []


def test_local_state_holds_no_credential_that_an_error_repeats(project):
    project.fail("error: invalid value 'hunt3rY'", "tool --password hunt3rY")
    assert project.holders("invalid value") and project.holders("hunt3r") == []


def test_a_typed_error_loses_addresses_and_the_shared_store_loses_home_folders(project):
    flags = ["--error", "no key for ann@corp.example in ring_a", "--fix", "Run /home/ann/.pyenv/shims/python"]
    project.add("lesson", *flags)
    assert "ann" not in json.dumps(project.stored("failures")) and "~/.pyenv" in project.start()
    assert "~/.pyenv" in project.fail("Error: no key for bo@corp.example in ring_a")
    assert "/home/node" in project.gv("show", project.add("rule", "Mount /home/node/app")).stdout
    assert "/home/ann" in project.gv("show", project.add("lesson", "--local", *flags)).stdout
