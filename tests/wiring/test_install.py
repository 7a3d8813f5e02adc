import json
import os
import re
import shutil

import pytest

from goodvibes_memory import clients
from goodvibes_memory.store import spread
from tests.support import BIN, Project, example, first_quick

EVERY_CLIENT = pytest.mark.parametrize("name", clients.NAMES)
SETTINGS = """\
// the team's settings
{
    "permissions": {"allow": ["Bash(make:*)"]}, /* keep */
    "hooks": {
        "SessionStart": [{"hooks": [{"type": "command", "command": "./greet"}]}],
        "sessionStart": [
            {"command": "./greet"}, // ours
        ]
    },
    "version": 1,
}"""


def put(project, path, text):
    (project.root / path).parent.mkdir(parents=True, exist_ok=True)
    (project.root / path).write_bytes(text.encode())


@pytest.mark.parametrize("name", first_quick(clients.NAMES, 2))
@pytest.mark.parametrize("keeps_state", first_quick([True, False]), ids=["same clone", "another clone"])
def test_init_twice_and_uninstall_once_restores_everything(project, name, keeps_state):
    wiring = clients.load(name)
    for path in (wiring.hooks_file, wiring.mcp_file):
        if path.endswith(".json"):
            put(project, path, SETTINGS)
    put(project, ".gitattributes", "*.png binary\r\n")
    put(project, ".codex/config.toml", 'model = "x"\n')
    original, config = project.files(), project.git("config", "--local", "--list")

    assert "Would create" in project.gv("init", "--client", name, "--mcp", "--dry-run").stdout
    assert project.files() == original and not project.file("decisions").exists()
    assert wiring.trust in project.gv("init", "--client", name).stderr
    project.gv("init", "--client", name, "--mcp")
    wired = project.files()
    assert project.gv("init", "--client", name, "--mcp").stdout == "" and project.files() == wired
    assert not any(b'"allow"' in data.replace(b'"allow": ["Bash(make:*)"]', b"") for data in wired.values())
    assert f"ok      {wiring.title}" in project.gv("doctor").stdout

    project.gv("init", "--client", name, "--allow")
    wired = project.files()
    assert project.gv("init", "--client", name, "--allow").stdout == ""

    project.gv("add", "preference", "--key", "k", "--value", "v")
    if not keeps_state:
        shutil.rmtree(project.root / ".git/gv-memory")
    assert "Would" in project.gv("uninstall", "--dry-run").stdout and project.files() == wired
    project.gv("uninstall")
    assert project.files() == original and project.git("config", "--local", "--list") == config
    assert len(project.stored("preferences")) == 1


def test_uninstall_keeps_what_people_added_since(project):
    project.gv("init", "--client", "claude")
    path = project.root / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"].append(mine := {"type": "command", "command": "./greet"})
    path.write_text(json.dumps(settings))
    put(project, ".claude/skills/goodvibes-memory/SKILL.md", "my version")
    assert "Kept" in project.gv("init").stdout and "Kept" in project.gv("uninstall").stdout
    assert json.loads(path.read_text()) == {"hooks": {"SessionStart": [{"hooks": [mine]}]}}
    assert set(project.files()) == {".claude/settings.json", ".claude/skills/goodvibes-memory/SKILL.md"}


@EVERY_CLIENT
@pytest.mark.parametrize("text", ['{"hooks": ', "[]"])
def test_invalid_settings_are_refused_and_nothing_is_touched(project, name, text):
    client = clients.load(name)
    path = next(path for path in (client.hooks_file, client.mcp_file) if path.endswith(".json"))
    put(project, path, text)
    assert path in project.gv("init", "--client", name, "--mcp", code=1).stderr
    assert project.files() == {path: text.encode()} and not project.file("decisions").exists()


@pytest.mark.parametrize("name", first_quick(clients.NAMES))
def test_an_install_in_an_awkward_place_off_path_runs_and_stays_private(tmp_path, name):
    place = tmp_path / "Zoë 100%/my proj"
    project = Project.create(place / "shop")
    (place / "bin").mkdir()
    for program in ("gv-memory", "gv-memory-hook"):
        shutil.copy(BIN / program, place / "bin")
    project.run(place / "bin/gv-memory", "init", "--client", name, "--mcp")
    assert project.git("config", "gv-memory.bin").strip() == str(place / "bin")
    assert "broken" not in project.gv("doctor").stdout
    assert not any(os.fsencode(tmp_path) in data or b"my proj" in data for data in project.files().values())
    shutil.rmtree(place / "bin")
    assert "did not answer a sample" in project.gv("doctor", code=1).stdout


def test_init_finds_the_clients_in_use(project):
    assert ".claude/settings.json" in project.gv("init", "--dry-run").stdout
    put(project, "GEMINI.md", "")
    found = project.gv("init", "--dry-run").stdout
    assert ".gemini/settings.json" in found and ".claude" not in found


def test_a_project_outside_git_is_wired_too_if_the_package_is_on_path(tmp_path, on_path):
    project = Project(tmp_path)
    assert "only if the package is on your agent's PATH" in project.gv("init").stderr
    assert "the hook answered samples" in project.gv("doctor", env=on_path).stdout
    project.gv("doctor", code=1)


@pytest.mark.parametrize("text", ["", "{}", '{"env":{"API_KEY":"abc123def456"},"hooks":{"PostToolUse":[],"Stop":[]}}'])
def test_settings_come_back_exactly_though_no_copy_is_kept(project, text):
    put(project, ".claude/settings.json", text)
    project.gv("init")
    project.gv("init", "--allow")
    assert set(b"".join(path.read_bytes() for path in project.root.glob(".git/gv-memory/undo/*"))) == {0, 1}
    project.gv("uninstall")
    assert project.files() == {".claude/settings.json": text.encode()}


def test_init_keeps_an_edit_to_its_own_hook(project):
    project.gv("init")
    path = project.root / ".claude/settings.json"
    path.write_text(edited := path.read_text().replace('"git -C', '"GV_MEMORY_HOOK=quiet git -C'))
    assert "Kept your edits in .claude/settings.json" in project.gv("init").stdout
    assert path.read_text() == edited


def test_uninstall_in_a_worktree_leaves_the_main_checkout_wired(project):
    project.gv("init")
    project.commit()
    project.git("worktree", "add", "-q", "../tree")
    project.gv("doctor", cwd=project.root / "../tree")
    project.gv("uninstall", cwd=project.root / "../tree")
    project.gv("doctor")


def test_plain_init_grants_nothing_and_says_what_could_come_next(project):
    put(project, ".claude/settings.json", '{"permissions": {"allow": ["Bash(gv-memory recall:*)"]}}')
    advice = project.gv("init").stderr.splitlines()
    assert any("init --allow" in line for line in advice) and "gv-memory learn" in advice[-1]
    assert b"gv-memory add" not in b"".join(data for name, data in project.files().items() if "skills" not in name)


def test_only_personal_settings_allow_the_program_by_its_path(project):
    assert "Gemini CLI gets no rules" in project.gv("init", "--allow", "--client=claude", "--client=gemini").stderr
    shared, personal = (
        json.loads(project.files()[f".claude/{name}.json"])["permissions"]["allow"]
        for name in ("settings", "settings.local")
    )
    assert {"Bash(gv-memory --local resolve:*)", "PowerShell(gv-memory show:*)"} <= set(shared)
    assert f"Bash({BIN}/gv-memory add:*)" in set(personal) - set(shared)


def formatter(script):
    path = os.path.join(os.environ.get("GV_TEST_CLIENTS", ""), "node_modules", script)
    if not os.path.exists(path):
        pytest.skip("needs Prettier and Biome: run `.ci/install-clients DIR` and set GV_TEST_CLIENTS=DIR")
    return [shutil.which("node"), path]


@pytest.fixture
def prettier():
    return formatter("prettier/bin/prettier.cjs")


def init_everything(project):
    done = project.gv("init", "--mcp", "--allow", "--spread", *(f"--client={name}" for name in clients.NAMES))
    project.memory.add("decision", {"title": "a", "rationale": "b", "tags": ["c"]})
    return done.stderr


def test_prettier_passes_after_the_lines_that_init_prints(project, prettier):
    put(project, ".prettierrc.yaml", "useTabs: true\n")
    project.run(*prettier, "--check", ".")
    lines = re.search(r"\.prettierignore:((\n    .*)+)", init_everything(project))[1].split()
    project.run(*prettier, "--check", ".", code=1)
    put(project, ".prettierignore", "\n".join(lines))
    project.run(*prettier, "--check", ".")
    project.gv("uninstall")
    assert "prettier" not in init_everything(project)


def test_biome_passes_after_the_lines_that_init_prints(project):
    biome = formatter("@biomejs/biome/bin/biome")
    put(project, "biome.json", "{}\n")
    project.run(*biome, "check")
    setting = re.search('"files": .*', init_everything(project))[0]
    project.run(*biome, "check", code=1)
    put(project, "biome.json", f"{{{setting}}}")
    project.run(*biome, "format", "--write", "biome.json")
    project.run(*biome, "check", "--error-on-warnings")
    project.gv("uninstall")
    assert "biome" not in init_everything(project)


def test_the_line_in_the_docs_keeps_prettier_from_the_memory(project, prettier):
    project.memory.add("decision", {"title": "a", "rationale": "b", "tags": ["c"]})
    project.run(*prettier, "--check", ".", code=1)
    (project.root / ".prettierignore").write_text(example("teams.md", ".goodvibes"))
    project.run(*prettier, "--check", ".")


def test_what_prettier_has_rewritten_is_still_ours(project, prettier):
    project.gv("init", "--mcp", "--allow", *(f"--client={name}" for name in clients.NAMES))
    options = ["--use-tabs", "--no-semi", "--single-quote", "--print-width=120"]
    project.run(*prettier, *options, "--write", "--ignore-unknown", *project.files())
    assert project.gv("init", "--mcp", "--allow").stdout == ""
    project.gv("uninstall")
    assert project.files() == {}


def test_uninstall_keeps_a_rule_that_init_would_not_write(project):
    project.gv("init", "--allow")
    path = project.root / ".claude/settings.local.json"
    settings = json.loads(path.read_text())
    settings["permissions"]["allow"] += ["Bash(uv run gv-memory add:*)", "Bash('/an old/bin/gv-memory' add:*)"]
    path.write_text(json.dumps(settings))
    project.gv("uninstall")
    assert json.loads(path.read_text()) == {"permissions": {"allow": ["Bash(uv run gv-memory add:*)"]}}


def test_personal_settings_that_link_elsewhere_are_left_alone(project, tmp_path):
    (tmp_path / "settings.json").write_text("{}")
    (project.root / ".claude").mkdir()
    (project.root / ".claude/settings.local.json").symlink_to(tmp_path / "settings.json")
    assert "Created .claude/settings.json" in project.gv("init", "--allow").stdout
    assert (tmp_path / "settings.json").read_text() == "{}"


def test_spreading_is_set_once_and_kept_until_uninstall(project):
    project.gv("init")
    assert not spread.is_on(str(project.root))
    assert "Created .goodvibes/.gitattributes" in project.gv("init", "--spread").stdout
    assert project.gv("init").stdout == "" and spread.is_on(str(project.root))
    project.gv("uninstall")
    assert not (project.root / ".goodvibes/.gitattributes").exists()


def test_spreading_keeps_the_teams_own_attributes(project):
    put(project, ".goodvibes/.gitattributes", "* text")
    project.gv("init", "--spread")
    assert project.gv("init").stdout == "" and spread.is_on(str(project.root))
    project.gv("uninstall")
    assert (project.root / ".goodvibes/.gitattributes").read_text() == "* text"
