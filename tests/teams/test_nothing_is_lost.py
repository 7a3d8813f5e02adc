"""Three clones do everything at random. Each text stays in the files, in a visible conflict, or on offer by `restore`,
unless somebody took it out on purpose.

GV_TEST_SEEDS and GV_TEST_STEPS set the length, and GV_TEST_DRIVER=no leaves the merge driver out.
"""

import json
import os
import random
import re
from collections import defaultdict
from contextlib import contextmanager, suppress

import pytest

from goodvibes_memory import StoreError
from tests.support import Project

HAS_DRIVER = os.environ.get("GV_TEST_DRIVER") != "no"
CONFLICT = r"(?ms)^<{7} .*?\n(.*?)^={7}\n(.*?)^>{7} .*?\n"
KINDS = {"decisions": ("title", "rationale"), "patterns": ("name", "description"), "failures": ("approach", "reason")}
KINDS["preferences"] = ("key", "value")
STEPS = {
    "add": 10,
    "edit": 8,
    "edit_by_hand": 14,
    "remove": 2,
    "get_stuck": 1,
    "put_back": 2,
    "commit": 4,
    "sync": 14,
    "erase": 4,
    "sparse": 1,
}


def load(text):
    """Each number stays as it was spelled, behind a mark."""
    return json.loads(text, parse_float=lambda number: f"#{number}")


def dump(value):
    return re.sub(r'"#([\d.]+)"', r"\1", json.dumps(value, indent=2))


def texts(source):
    """Each text, number and time of day that the team writes is unique, so a search finds it anywhere."""
    return set(re.findall(r"text\d+x|\b\d+\.10*\b|T\d\d:\d\d:\d\d", source))


class Clone(Project):
    def __init__(self, root, team):
        super().__init__(root)
        self.team = team
        self.chance = team.chance

    def held(self):
        return texts("".join(path.read_text("utf-8") for path in map(self.file, KINDS) if path.exists()))

    def offered(self):
        """By `restore`, which leaves out what a commit holds."""
        return texts(self.gv("restore", "--json").stdout + self.git("log", "--all", "-p", "-m", "--format="))

    @contextmanager
    def changing(self, *replaceable, by_hand=False):
        """A deliberate change, which may take out the given values and nothing else."""
        before = self.held()
        yield
        after = self.held()
        assert before - after <= texts(dump(list(replaceable)))
        self.drop(before - after)
        if by_hand:
            self.team.typed |= after - before

    def drop(self, gone):
        for text in gone:
            self.team.dropped_by[text].add(self)

    def wanted(self, candidates):
        return {text for text in candidates if not self.team.dropped_by[text]}

    def pick(self):
        kind = self.chance.choice(list(KINDS))
        entries = self.memory.read(kind)
        return kind, self.chance.choice(entries[-4:]) if entries else None

    def add(self):
        kind, old = self.pick()
        fields = {name: self.team.text() for name in KINDS[kind]} | {"version": float(self.team.number()[1:])}
        with self.changing():
            self.memory.add(kind, fields, supersedes=old["id"] if old and self.chance.random() < 0.2 else None)

    def edit(self):
        kind, entry = self.pick()
        field = self.chance.choice([*KINDS[kind], "remark", "suggestion"])
        if entry:
            with self.changing(entry.get(field)):
                if field == "suggestion" and kind == "failures":
                    self.memory.resolve(entry["id"], self.team.text())
                else:
                    self.memory.update(entry["id"], {field: self.team.text()})

    def edit_by_hand(self):
        kind = self.chance.choice(list(KINDS))
        values = load(self.file(kind).read_text("utf-8"))
        if not values:
            return
        entry = self.chance.choice(values[-4:])
        text = self.team.text()
        edits = {
            **dict.fromkeys((*KINDS[kind], "notes", "remark"), text),
            **{field: [*entry.get(field, []), text] for field in ("tags", "files", "tried", "alternatives")},
            **{field: f"{entry[field]} {text}" for field in ("approach", "suggestion") if field in entry},
            "date": f"{entry['date'][:10]}T{self.team.made // 60 % 24:02}:{self.team.made % 60:02}:00Z",
            "version": f"{entry['version']}0" if "version" in entry else self.team.number(),
            "pinned": not entry.get("pinned"),
            "status": self.chance.choice(["active", "superseded"]),
        }
        field = self.chance.choice([*edits, "date", "version", None])
        with self.changing(entry.get(field) if field else entry, by_hand=True):
            entry.update({field: edits[field]}) if field else values.remove(entry)
            self.write(kind, dump(values) + "\n")

    def remove(self):
        kind, entry = self.pick()
        if entry:
            stored = load(self.file(kind).read_text("utf-8"))[self.memory.read(kind).index(entry)]
            with self.changing(stored):
                self.memory.remove(entry["id"])

    def get_stuck(self):
        with self.changing():
            self.exhaust(f"ImportError: {self.chance.choice(['no module', 'bad file'])}", f"make{self.team.made}")

    def put_back(self):
        if versions := self.gv_json("restore"):
            before = self.held()
            self.gv("restore", self.chance.choice(versions)["id"])
            assert before <= self.held() | self.offered()
            self.drop(before - self.held())

    def erase(self):
        before = self.held()
        self.git(*self.chance.choice([("checkout", "."), ("reset", "--hard"), ("reset", "--hard", "origin/main")]))
        self.git("clean", "-xdf")
        after = self.held()
        self.drop((before - after) & self.team.typed)  # throwing away one's own hand edits is done on purpose
        assert self.wanted(before) <= after | self.offered()
        for text in after - before:
            self.team.dropped_by[text].discard(self)

    def sparse(self):
        self.commit()
        with self.changing():
            self.git("sparse-checkout", "set", "src")
            with suppress(StoreError):
                self.add()
            self.git("add", "--sparse", "-A")
            self.git("commit", "--allow-empty", "-m", "sparse")
            self.git("sparse-checkout", "disable")

    def sync(self):
        self.commit()
        self.git("fetch")
        expected = self.held() | texts(self.git("grep", "-h", "", "origin/main", "--", ".goodvibes/memory"))
        how = self.chance.choice(["merge", "rebase"])
        done = self.run("git", how, "origin/main", code=None)
        self.team.syncs += 1
        self.team.conflicts += bool(done.returncode)
        while done.returncode:
            assert self.git("ls-files", "--unmerged"), done.stderr
            for kind in KINDS:
                self.settle(kind)
            self.git("add", "-A")
            done = self.run("git", how, "--continue", env={"GIT_EDITOR": "true"}, code=None)
        for kind in () if HAS_DRIVER else KINDS:  # a merge by lines can go wrong without a conflict
            self.settle(kind)
        assert self.wanted(expected) <= self.held()
        if self.chance.random() < 0.7:
            self.commit()
            self.git("push")

    def settle(self, kind):
        """Repair what can be. Where a person must decide, they see both sides and keep one."""
        if not HAS_DRIVER:
            self.gv("check", "--fix", code=None)
        text = self.file(kind).read_text("utf-8")
        chosen = re.sub(CONFLICT, self.chance.choice([r"\1", r"\2"]), text)
        self.write(kind, chosen)
        try:
            self.memory.read(kind)
        except StoreError:
            assert not HAS_DRIVER
            chosen = self.git("show", f"origin/main:.goodvibes/memory/{kind}.json")
            self.write(kind, chosen)
        self.drop(texts(text) - texts(chosen))


class Team:
    def __init__(self, project, seed):
        self.chance = random.Random(seed)
        self.made = self.syncs = self.conflicts = 0
        self.typed = set()  # texts that did not go through us
        self.dropped_by = defaultdict(set)  # who took each text out on purpose
        project.gv("init", "--client", "claude")
        project.commit()
        project.git("clone", "-q", "--bare", ".", "../hub")
        hub = Project(project.root.parent / "hub")
        self.clones = [Clone(hub.clone(f"clone{number}").root, self) for number in range(3)]
        for clone in self.clones if HAS_DRIVER else ():
            clone.gv("init", "--client", "claude")

    def text(self):
        self.made += 1
        return f"text{self.made}x"

    def number(self):
        self.made += 1
        return f"#{self.made}.1"


@pytest.mark.parametrize("seed", range(int(os.environ.get("GV_TEST_SEEDS", "1"))))
@pytest.mark.slow
def test_no_text_is_lost(project, seed):
    team = Team(project, seed)
    steps = team.chance.choices(list(STEPS), list(STEPS.values()), k=int(os.environ.get("GV_TEST_STEPS", "60")))
    for step in [*steps, *STEPS]:  # however short the run, it has every kind of step
        getattr(team.chance.choice(team.clones), step)()
    print(f"{team.made} texts, {team.conflicts} of {team.syncs} merges and rebases stopped")
