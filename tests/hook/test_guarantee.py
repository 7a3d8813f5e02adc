"""In any store within the limits, each entry that is promised is told whole by its moment."""

import random

import pytest

from tests.support import decision, failure, first_quick, rule

MOMENTS = 8  # files, commands and errors that the entries share


def random_store(chance, size):
    """The entries by file, and for each moment the texts that it must bring."""
    files = {"preferences": [], "decisions": [], "failures": []}
    promised = {}
    standing = 0
    for number in range(size):
        length = chance.choice([3] * 30 + [40] * 5 + [550])
        text = f"Entry {number} " + " ".join(chance.choices(["word", "東京", "<b>", '"é"'], k=length))
        at = chance.randrange(MOMENTS)
        moment = chance.choice(["start", "pin", "file", "hold", "error", *[None] * (size // 50)])
        if moment in ("start", "pin"):
            standing += len(text.encode()) + 100
        if moment is None or (moment in ("start", "pin") and standing > 32_000):
            files["decisions"].append(decision(text, files=[f"src/{at}/*.py"]))
            continue
        name, entry = {
            "start": ("preferences", rule(text)),
            "pin": ("decisions", decision(f"Pin {number}", rationale=text, pinned=True)),
            "file": ("preferences", rule(text, files=[f"src/{at}/*.py"])),
            "hold": ("preferences", rule(text, holds=[f"tool{at} run"])),
            "error": ("failures", failure(f"Try {number}", suggestion=text, error=f"cannot load plugin_{at}")),
        }[moment]
        files[name].append(entry)
        promised.setdefault("start" if moment in ("start", "pin") else (moment, at), []).append(text)
    return files, promised


def until_silent(first, next_event):
    messages = [first]
    while messages[-1]:
        messages.append(next_event())
    return "\n".join(messages)


@pytest.mark.parametrize("seed", first_quick(list(range(12)), 4))
def test_every_promised_entry_arrives_and_no_message_is_too_long(project, seed):
    """`Project.hook` checks each message's length."""
    chance = random.Random(seed)
    files, promised = random_store(chance, [2000, 10, 100, 500][seed % 4])
    for name, entries in files.items():
        project.write(name, entries)
    project.gv("check")

    def rest(first):
        return until_silent(first, lambda: project.succeed("true"))

    heard = {"start": rest(project.start())}
    for at in chance.sample(range(MOMENTS), MOMENTS):
        heard["file", at] = rest(project.succeed(f"cat src/{at}/a.py"))
        heard["error", at] = rest(project.fail(f"Error: cannot load plugin_{at}", f"make {at}"))
        command = f"tool{at} -v run"
        heard["hold", at] = until_silent(project.before(command), lambda command=command: project.before(command))
    assert promised
    for moment, texts in promised.items():
        assert [text for text in texts if text not in heard[moment]] == [], moment
