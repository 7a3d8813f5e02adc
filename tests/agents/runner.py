"""Run a real coding agent against the stand-in model, cut off from the user's own settings and keys."""

import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections import namedtuple
from pathlib import Path

from .standin import Call, Script, serve

__all__ = ["CLIENTS", "Call", "base_path", "run_agent", "run_cli"]

TIME_LIMIT = 120  # seconds; most clients retry a broken server for ever

# `env` and `options` apply to every start of the client, `headless` only to a run of the agent. `permissive` lets the
# agent do anything, `asking` leaves it what a user would not be asked about, and `sandboxed` what its sandbox allows.
Setup = namedtuple("Setup", "env options headless permissive asking sandboxed", defaults=((), (), None))


def _claude(home, project, url):
    _merge_json(home / ".claude.json", {"projects": {str(project): {"hasTrustDialogAccepted": True}}})
    _merge_json(home / ".claude/settings.json", {"enableAllProjectMcpServers": True})
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    tools = "Bash,PowerShell,Read,Edit,Write,Skill,Agent,mcp__goodvibes-memory"
    asking = ["--permission-mode", "default"]
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    sandboxed = [*asking, "--allowedTools", "Bash", "--settings", json.dumps({"sandbox": sandbox})]
    return Setup(env, [], ["-p"], ["--allowedTools", tools], asking, sandboxed)


def _codex(home, project, url):
    # Overrides rather than config.toml, which is where Codex records installed plugins.
    settings = [
        'model="stand-in"',
        'model_provider="standin"',
        f'model_providers.standin={{name="standin", base_url="{url}/v1", env_key="STANDIN_KEY"}}',
        f'projects={{{json.dumps(str(project), ensure_ascii=False)}={{trust_level="trusted"}}}}',
        'approval_policy="never"',  # Otherwise it cancels MCP calls, having nobody to ask.
        "check_for_update_on_startup=false",
        "analytics.enabled=false",
    ]
    options = [f"--config={setting}" for setting in settings]
    headless = ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
    # With plugins on, Codex fetches a catalogue from GitHub as it starts. The stand-in refuses to relay that.
    env = {"STANDIN_KEY": "dummy", "https_proxy": url, "no_proxy": "127.0.0.1"}
    # The tests' folders are under /tmp, which its sandbox would leave open.
    sandboxed = ["--sandbox=workspace-write", "--config=sandbox_workspace_write.exclude_slash_tmp=true"]
    return Setup(env, options, headless, ["--sandbox=danger-full-access"], ["--sandbox=read-only"], sandboxed)


def _gemini(home, project, url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    _merge_json(home / ".gemini/settings.json", settings)
    env = {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",  # It would start twice, only to enlarge its heap.
    }
    return Setup(env, [], ["--model", "gemini-2.5-flash", "-p"], ["--yolo"])


def _copilot(home, project, url):
    # Its --trust-folder flag cannot be combined with --continue.
    config = home / ".copilot/config.json"
    config.parent.mkdir(exist_ok=True)
    config.write_text(json.dumps({"trustedFolders": [str(project)]}), encoding="utf-8")
    env = {
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "stand-in",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PKG_CACHE_HOME": _shared_cache().name,  # It would unpack 235 MB into every home.
    }
    return Setup(env, [], ["--allow-all-paths", "-p"], ["--allow-all-tools"])


def _opencode(home, project, url):
    # A short run can exit while a background task holds a lock, and the next run would wait for it.
    shutil.rmtree(home / ".local/state/opencode/locks", ignore_errors=True)
    _merge_json(home / ".config/opencode/opencode.json", {"permission": "allow"})
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
        "models": {"stand-in": {}},
    }
    config = {
        "model": "standin/stand-in",
        "provider": {"standin": provider},
        "snapshot": False,
    }
    env = {
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
    }
    return Setup(env, [], ["run"])


def _bash_call(command):
    return Call("bash", {"command": command, "description": "step"})


Client = namedtuple("Client", "set_up shell_call")

_CLIENTS = {
    "claude": Client(_claude, lambda command: Call("Bash", {"command": command})),
    "codex": Client(_codex, lambda command: Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})),
    "gemini": Client(_gemini, lambda command: Call("run_shell_command", {"command": command})),
    "copilot": Client(_copilot, _bash_call),
    "opencode": Client(_opencode, _bash_call),
}
CLIENTS = tuple(_CLIENTS)


def run_agent(
    client, project, steps, *, home, env=None, prompt="go", args=(), cwd=None, mode="permissive", timeout=TIME_LIMIT
):
    """Run the client in `project` or `cwd`, and return the text of each request that offered the model tools.

    Each such request is answered with the next step: a str is a shell command, a Call is any other tool call, a list
    is several in one turn, None ends the turn, and a callable turns the request's text into one of those. So item 0
    of the result is the first request, and item n is the one that follows the nth step.
    """
    binary = _find_binary(client)
    home, project = Path(home).resolve(), Path(project).resolve()
    script = Script(steps, _CLIENTS[client].shell_call)
    with serve(script) as url:
        setup = _CLIENTS[client].set_up(home, project, url)
        command = [binary, *setup.options, *setup.headless, prompt, *getattr(setup, mode), *args]
        result = _run(command, home, cwd or project, {**setup.env, **(env or {})}, timeout)
    if script.error:
        raise script.error
    if result.returncode != 0:
        raise _failure(result, f"exited with {result.returncode}")
    if not script.requests:
        raise _failure(result, "never called the model")
    return script.requests


def run_cli(client, args, *, home, cwd=None, env=None, timeout=TIME_LIMIT):
    """Run one of the client's own subcommands, and return the CompletedProcess whatever its exit code."""
    binary = _find_binary(client)
    home, cwd = Path(home).resolve(), Path(cwd or home).resolve()
    with serve(Script([], _CLIENTS[client].shell_call)) as url:
        setup = _CLIENTS[client].set_up(home, cwd, url)
        return _run([binary, *setup.options, *args], home, cwd, {**setup.env, **(env or {})}, timeout)


def base_path():
    """Return the PATH that a client gets by default: the folder of node, the system's, then the sandbox's tools."""
    node, bwrap = (shutil.which(name) for name in ("node", "bwrap"))
    folders = [node and Path(node).resolve().parent, "/usr/bin", "/bin", bwrap and Path(bwrap).parent]
    return os.pathsep.join(dict.fromkeys(map(str, filter(None, folders))))


def _find_binary(client):
    folder = os.environ["GV_TEST_CLIENTS"]
    binary = Path(folder).resolve() / "node_modules/.bin" / client
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} is missing: run `.ci/install-clients {folder}`")
    return binary


def _environment(home, extra):
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    env = {
        "PATH": base_path(),
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "HOME": home,
        "TMPDIR": home / "tmp",
        **extra,
    }
    # Codex and Copilot take their PATH from a login shell, where /etc/profile may replace it.
    profile = home / ".bash_profile"
    if not profile.exists():
        profile.write_text('PATH="$GV_TEST_PATH"\n', encoding="utf-8")
    return {**env, "GV_TEST_PATH": env["PATH"]}


def _run(command, home, cwd, env, timeout):
    env = _environment(home, env)
    # Files, because a pipe stays open for as long as any stray child of the client lives.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            returncode = process.wait(timeout)
        except subprocess.TimeoutExpired:
            returncode = None
        finally:
            _stop_group(process)
        result = subprocess.CompletedProcess(command, returncode, _read(stdout), _read(stderr))
    if returncode is None:
        raise _failure(result, f"was still running after {timeout} seconds")
    return result


def _stop_group(process):
    # SIGTERM first: a client runs shell commands in groups of their own, which only it can end.
    for signum in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signum)
            process.wait(5)


def _read(file):
    file.seek(0)
    return file.read().decode(errors="replace")


def _failure(result, what):
    return RuntimeError(f"{result.args[0].name} {what}\nstdout:\n{result.stdout}\nstderr:\n{result.stderr}")


@functools.cache
def _shared_cache():
    """Return a temporary folder that lasts until the tests end."""
    return tempfile.TemporaryDirectory(prefix="agent-cache-")


def _merge_json(path, settings):
    """Add settings to a file, keeping what a test or the client has already put there."""
    existing = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(_merged(settings, existing)), encoding="utf-8")


def _merged(defaults, overrides):
    if not (isinstance(defaults, dict) and isinstance(overrides, dict)):
        return overrides
    return {**defaults, **{key: _merged(defaults.get(key), value) for key, value in overrides.items()}}
