"""What is kept of a captured command."""

import random

import pytest

from goodvibes_memory.event import CMD, POSIX, POWERSHELL
from goodvibes_memory.shell.shape import shape
from goodvibes_memory.store.redact import redact

# PW stands for a password.
POSIX_PLACES = [
    "curl -H 'Authorization: Bot PW' x",
    "curl -b 'session=PW' x",
    "curl -fsSu me:PW x",
    "sqlplus me/PW@db",
    "docker login --password-stdin <<< PW",
    "echo PW | gh secret set A",
    "sudo /bin/echo PW",
    "printf '%s' PW",
    "twine upload -p PW",
    "twine upload --password PW",
    "twine --password=PW",
    "unrar x -pPW",
    "DB_PASSWORD=$'PW' make",
    "DB_PASSWORD=$'it\\'s; PW' make",
    "export TOKEN=PW",
    "post '<password>PW</password>'",
    "mysql -e \"CREATE USER a IDENTIFIED BY 'PW'\"",
    "htpasswd -b users me PW",
    "git clone https://me:PW@example.com/a.git",
    "cat > .env <<EOF\nPW\nEOF",
    "cat <<-'END-1' | sh\n\tPW\n  END-1\nPW\n\tEND-1",
    "git commit -m \"$(cat <<'EOF'\nit's \"a\nPW\nEOF\n)\"",
    'run "$(echo "a; PW")"',
    'run "${A:-"a; PW"}"',
    'run "a\\"; PW"',
    "run 'a\nPW'",
    "run a\\;PW",
    "run -p \\\n  PW",
    "list=(a\nPW)",
    "diff <(echo PW) b",
    "run >&PW",
    "run '$PW'",
    "run PW==",
    "run # it's; PW\n",
]
POWERSHELL_PLACES = [
    "$env:TOKEN = 'PW'",
    '$env:TOKEN="PW"',
    "'PW' | docker login --password-stdin",
    "Write-Output PW",
    "ConvertTo-SecureString -String PW -AsPlainText",
    "Connect-Db -Password:PW",
    "irm x -Headers @{a='b'; PW=1}",
    "Set-Content a @'\nit's\nPW\n'@",
    'run "a`"; PW"',
    "run 'C:\\' 'a; PW'",
    "run 'it''s; PW'",
    "run -p `\n  PW",
    "<# a\nPW #> run",
]
UNCERTAIN_PLACES = [
    "paste <<A <<A\none\nA\nPW\nA",
    'run "`echo "a; PW"`"',
    'run "$(a $(b "c; PW"))"',
]
CMD_PLACES = ["set A=b;PW", "net use /user:me x PW", "run -p a^&PW"]


@pytest.fixture
def root(tmp_path):
    for name in ("tests/test_config.py", "api/my app.py", "scripts/setup.sh"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    return str(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "pytest -x tests/test_config.py",
        "python -m pytest -x tests/test_config.py",
        "npm run lint",
        "rake password:reset",
        "uv run pytest --last-failed 2>&1 | tail",
        'cd api && python3 "my app.py" > /dev/null',
        "./scripts/setup.sh --token $TOKEN --config=tests; git status",
    ],
)
def test_an_everyday_command_stays_as_it_is(root, command):
    assert shape(command, root) == command


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("twine upload -p hunter2", "twine upload -p …"),
        ("CI=1 /home/me/bin/tool a b c d -xyz", "CI=… tool a b … -x…"),
        ("pytest {root}/tests/test_config.py::test_a /etc/passwd ..", "pytest tests/test_config.py::… …"),
        ("cat > a.py <<'EOF'\nimport os\nEOF\n\n(cd api && make)\n", "cat > … <<< …; ( cd api && make )"),
        ("run 'never closed; make", "run …"),
        ("cat <<NEVER_ENDED\nmake", "cat <<< …"),
        ("run \0", "run …"),
        ("", ""),
    ],
)
def test_values_leave_a_gap(root, command, kept):
    assert shape(command.format(root=root), root) == kept


def test_powershell_keeps_its_programs_and_paths(root):
    command = "$env:CI = 1; & 'C:\\Program Files\\npm.cmd' test .\\tests\\test_config.py"
    assert shape(command, root, shell=POWERSHELL) == "$env:CI …; & npm.cmd test ./tests/test_config.py"


@pytest.mark.parametrize(
    ("shell", "places"), [(POSIX, POSIX_PLACES), (POWERSHELL, POWERSHELL_PLACES), (CMD, CMD_PLACES)]
)
@pytest.mark.parametrize("password", ["swordfish", "Hunter2"])
def test_a_password_goes_wherever_it_stands(root, shell, places, password):
    for place in places:
        kept = shape(place.replace("PW", password) + "\nmake all", root, shell=shell)
        assert password[1:] not in kept and kept.endswith("make all"), place
        assert redact(kept) == kept  # or `check` would fail on the hook's own entry


@pytest.mark.parametrize("place", UNCERTAIN_PLACES)
def test_from_what_cannot_be_read_with_certainty_the_rest_goes(root, place):
    assert shape("make; " + place.replace("PW", "swordfish") + "\nmake all", root) == f"make; {place.split()[0]} …"


def random_command(chance, marker):
    """Steps of any build, with the marker anywhere but as a program, a name or one of the first two words."""

    def step():
        if chance.random() < 0.5:
            return chance.choice(POSIX_PLACES + UNCERTAIN_PLACES).replace("PW", marker) + "\n"
        values = [
            "PW",
            "'a; PW'",
            '"a && PW"',
            "me:PW@host",
            "/etc/PW",
            "a=PW",
            "$(cat PW)",
            "'it'\\''s\nPW'",
            "{a,PW}",
        ]
        forms = ["%s", "%s PW", "-p%s", "-k %s", "--name=%s", "--name %s", "> %s", "2>>%s", "<<< %s", "\\\n %s"]
        words = [chance.choice(forms) % chance.choice(values) for _ in range(chance.randint(1, 4))]
        start = chance.choice(["", "sudo ", f"KEY={chance.choice(values)} "]) + chance.choice(["deploy a b", "echo"])
        return " ".join([start, *words]).replace("PW", marker) + chance.choice([" && ", "; ", " | ", " || ", "\n"])

    return "".join(step() for _ in range(chance.randint(1, 3))) + "./release"


@pytest.mark.parametrize("marker", ["swordfish", "Hunter2"])
def test_a_marker_in_a_random_command_is_not_in_its_shape(root, marker):
    chance = random.Random(marker)
    for command in (random_command(chance, marker) for _ in range(1000)):
        assert marker[1:] not in shape(command, root), command


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 16))])
def test_a_marker_in_a_random_command_reaches_no_file_through_the_hook(project, seed, no_hidden_faults):
    chance, marker = random.Random(seed), ["swordfish", "Hunter2"][seed % 2]
    commands = [random_command(chance, marker) for _ in range(20)]
    told = [project.fail("Error: the release was refused", command) for command in commands[:6]]
    for number, command in enumerate(commands[6:9]):  # with no output, the headline is made from the command
        told += project.exhaust("", command, session=f"silent {number}")
    for place in chance.sample(POSIX_PLACES, 3) + commands[9:]:
        job = {"stdout": "", "stderr": "", "backgroundTaskId": "job"}
        told.append(project.succeed(place.replace("PW", marker), tool_response=job))
    stored = project.stored("failures")
    assert len(stored) > 1 and len(stored[0]["tried"]) > 3
    assert marker[1:] not in "".join(told)
    for path in filter(lambda path: path.is_file(), project.root.rglob("*")):
        assert marker[1:].encode() not in path.read_bytes() or path.parent.name == "sessions", path
    project.gv("check")


def test_a_password_in_a_failing_command_is_in_no_file(project):
    for number, place in enumerate(POSIX_PLACES[:20]):
        project.exhaust("", place.replace("PW", "swordfish") + "\n./release", session=str(number))
    assert len(project.stored("failures")) > 10
    assert [path for path in project.root.rglob("*") if path.is_file() and b"swordfish" in path.read_bytes()] == []
