"""Run the diagnosis on a command and its output."""

import json

from goodvibes_memory.diagnosis.outcome import judge
from goodvibes_memory.event import FAILED, POSIX, SUCCEEDED, Event
from tests.support import DATA

ROOT = "/home/user/project"


def outcome(command, output="", what=SUCCEEDED, exit_code=0, *, shell=POSIX, root=ROOT, is_cut=False):
    event = Event("", root, attempt=command).ended(what, exit_code, output)
    event.shell, event.is_cut = shell, is_cut
    return judge(event, root)


def failed(command, output="", exit_code=1, **options):
    return outcome(command, output, FAILED, exit_code, **options)


def signature(output, **options):
    return failed("run", output, **options).error


def replayed(run):
    command, output = (run[key].replace("project-b", "project") for key in ("command", "output"))
    code = run.get("exit_code", 0)
    return outcome(command, output, FAILED if code else SUCCEEDED, code, shell=run.get("shell", POSIX))


def records(name):
    return [json.loads(line) for line in (DATA / name).read_text("utf-8").split("\n") if line]
