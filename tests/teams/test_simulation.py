"""Five clones write at random, and sync through a hub by merge and by rebase. GV_TEST_MERGES sets the length."""

import os
import random

import pytest

from tests.support import Project

KINDS = {"decisions": ("title", "rationale"), "failures": ("approach", "reason")}


class Team:
    """Each field of an entry has one writer, so no two clones ever truly disagree and the outcome is known."""

    def __init__(self, project, has_driver, seed):
        self.chance = random.Random(seed)
        self.has_driver = has_driver
        project.gv("init", "--client", "claude")
        project.commit()
        project.git("clone", "-q", "--bare", ".", "../hub")
        self.clones = [Project(project.root.parent / "hub").clone(f"clone{n}") for n in range(5)]
        for clone in self.clones if has_driver else ():
            clone.gv("init", "--client", "claude")
        self.expected = {}  # by id
        self.made = 0
        self.merges = 0

    def write(self, me):
        memory, chance = self.clones[me].memory, self.chance
        kind = chance.choice(list(KINDS))
        headline, body = KINDS[kind]
        entries = memory.read(kind, superseded=False)
        own = [entry for entry in entries if entry["owner"] == me]
        neighbours = [entry for entry in entries if entry["owner"] == (me + 1) % 5 and entry["lasting"]]
        removable = [entry for entry in own if not entry["lasting"]]
        action = chance.choice(["add", "add", "edit", "annotate", "supersede", "remove"])
        self.made += 1
        if action == "remove" and removable:
            del self.expected[memory.remove(chance.choice(removable)["id"])["id"]]
        elif (action == "edit" and own) or (action == "annotate" and neighbours):
            field = chance.choice([headline, body]) if action == "edit" else "remark"
            id = chance.choice(own if action == "edit" else neighbours)["id"]
            self.expected[id][field] = memory.update(id, {field: f"edit {self.made}"})[field]
        else:
            old = chance.choice(own)["id"] if action == "supersede" and own else None
            fields = {
                headline: f"entry {self.made}",
                body: f"why {self.made}",
                "owner": me,
                "lasting": chance.random() < 0.5,
            }
            new = memory.add(kind, {**fields, "date": "2026-07-02"}, supersedes=old)
            self.expected[new["id"]] = dict(new)
            if old:
                self.expected[old].update(status="superseded", superseded_by=new["id"])
        self.clones[me].commit()

    def sync(self, me, *, push):
        clone = self.clones[me]
        clone.git("fetch", "-q")
        ahead, behind = map(int, clone.git("rev-list", "--count", "--left-right", "HEAD...origin/main").split())
        self.merges += bool(ahead and behind)
        how = self.chance.choice(["merge", "rebase"])
        done = clone.run("git", how, "origin/main", code=0 if self.has_driver else None)
        while done.returncode:
            assert clone.git("ls-files", "--unmerged"), done.stderr
            clone.gv("check", "--fix")
            clone.git("add", "-A")
            done = clone.run("git", how, "--continue", env={"GIT_EDITOR": "true"}, code=None)
        if not self.has_driver and ahead and behind:  # a merge by lines can go wrong without a conflict
            clone.gv("check", "--fix")
            if clone.git("status", "--porcelain"):
                clone.commit()
        if push:
            clone.git("push", "-q")


@pytest.mark.parametrize("has_driver", [True, False], ids=["driver", "check --fix"])
@pytest.mark.slow
def test_no_entry_is_lost_duplicated_or_revived(project, has_driver):
    team = Team(project, has_driver, seed=int(os.environ.get("GV_TEST_SEED", "1")))
    while team.merges < int(os.environ.get("GV_TEST_MERGES", "15")):
        me = team.chance.randrange(5)
        for _ in range(team.chance.randint(1, 2)):
            team.write(me)
        team.sync(me, push=team.chance.random() < 0.8)
    for me in [*range(5)] * 2:
        team.sync(me, push=True)
    assert len({clone.git("rev-parse", "HEAD^{tree}") for clone in team.clones}) == 1
    entries = team.clones[0].gv_json("list", "--all")
    assert len(entries) == len(team.expected) and {entry["id"]: entry for entry in entries} == team.expected
