"""Whatever happens in a clone, each text that we wrote is in the files, in git, or on offer by `restore`."""

import os
import random
import re
from itertools import count

import pytest

from goodvibes_memory.store.entries import content, is_live
from goodvibes_memory.store.jsontext import dump
from goodvibes_memory.store.kinds import KINDS, PREFERENCE
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep import erased, restore
from tests.support import Project, first_quick

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked process")


def texts(text):
    return set(re.findall(r"text\d+x", text))


class Clone:
    """Headlines come from a short list, so that ids clash often."""

    def __init__(self, project, seed):
        self.chance = random.Random(seed)
        self.numbers = count()
        self.trees = [project]
        self.written = set()
        project.commit()

    def step(self):
        self.tree, self.kind = self.chance.choice(self.trees), self.chance.choice(KINDS)
        self.store = Store(str(self.tree.root))
        ours = [self.add, self.add, self.edit, self.edit, self.remove, self.bulk, self.put_back, self.put_back]
        action = self.chance.choice([*ours, self.by_hand, self.git, self.git, self.worktree])
        if action not in ours:
            action()
            return
        before = self.held(self.tree)
        self.killed(action) if self.chance.random() < 0.15 else action()
        self.written |= before ^ self.held(self.tree)

    def text(self):
        return f"text{next(self.numbers)}x"

    def entry(self):
        body = self.chance.choice(["npm", "pnpm", self.text()]) if self.kind is PREFERENCE else self.text()
        return {self.kind.headline: self.chance.choice("ab"), self.kind.body: body, "date": "2026-07-02"}

    def pick(self):
        entries = self.store.read(self.kind)
        return [f"{self.kind.name}:{self.chance.choice(entries)['id']}"] if entries else []

    def add(self):
        old = self.pick() if self.chance.random() < 0.2 else []
        self.tree.memory.add(self.kind.name, self.entry(), supersedes=old[0] if old else None)

    def edit(self):
        field = self.chance.choice([self.kind.body, self.kind.headline, "tags", "own"])
        for id in self.pick():
            self.tree.memory.update(id, {field: [self.text()] if field == "tags" else self.text()})

    def remove(self):
        for id in self.pick():
            self.tree.memory.remove(id)

    def bulk(self):
        rows = [dump({"kind": self.kind.name, **self.entry()}, indent=None) for _ in range(3)]
        self.tree.gv("import", "-", "--apply", input="\n".join(rows))

    def put_back(self):
        if not (offered := restore.gone(self.store)):
            return
        version = self.chance.choice(offered)
        kind = next(kind for kind in KINDS if kind.name == version.entry["kind"])
        before, known = self.store.document(kind).values, [content(one.entry) for one in version.history]
        (entry,) = restore.put_back(self.store, [version.reference])
        after = self.store.document(kind).values
        assert content(entry) in map(content, after) and len(after) - len(before) in (0, 1)
        for old, new in zip(before, after, strict=False):
            if old != new and content(new) == content(entry):  # in place, so it must be the same entry
                assert any(all(old[name] == one[name] for name in (kind.headline, kind.body)) for one in known)
            elif old != new:
                assert kind is PREFERENCE and is_live(old) and old["key"] == entry["key"]
                assert new == {**old, "status": "superseded", "superseded_by": entry["id"]}
        if len(after) > len(before):
            assert content(after[-1]) == content(version.entry)

    def killed(self, action):
        """Just before or after one of its renames."""
        points, rename = iter(range(self.chance.randrange(4), -1, -1)), os.replace

        def replace(old, new):
            next(points) or os._exit(9)
            rename(old, new)
            next(points) or os._exit(9)

        if not (child := os.fork()):
            code = 1
            try:
                os.replace = replace
                action()
                code = 0
            finally:
                os._exit(code)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (0, 9)
        self.numbers = count(next(self.numbers) + 10)

    def by_hand(self):
        values = [*self.store.document(self.kind).values, self.entry()]
        field = self.chance.choice([self.kind.body, self.kind.headline, "own", None])
        chosen = self.chance.randrange(len(values))
        values[chosen].update({field: self.text()}) if field else values.pop(chosen)
        self.tree.write(self.kind.plural, values)

    def git(self):
        command = self.chance.choice(["commit", "commit", "reset -q --hard", "reset -q --hard HEAD~1", "clean -qxdf"])
        self.tree.commit() if command == "commit" else self.tree.git(*command.split(), code=None)

    def worktree(self):
        if len(self.trees) == 3:
            self.trees[0].git("worktree", "remove", "--force", self.trees.pop().root)
            return
        self.trees.append(Project(self.trees[0].root.parent / f"tree{next(self.numbers)}"))
        self.trees[0].git("worktree", "add", "-q", self.trees[-1].root)

    def held(self, tree):
        return texts("".join(Store(str(tree.root)).data(kind).decode() for kind in KINDS))

    def check(self):
        store = Store(str(self.chance.choice(self.trees).root))
        erased.newly_missing(store)
        offered = restore.gone(store)
        assert len({version.reference for version in offered}) == len(offered)
        # Git is not even asked: the net has what it has too.
        assert not self.written.difference(texts(dump([one.entry for one in offered])), *map(self.held, self.trees))


@pytest.mark.parametrize("seed", first_quick(range(14)))
def test_every_text_that_we_wrote_can_be_had_back(project, seed):
    clone = Clone(project, seed)
    for _ in range(60 if seed < 2 else 150):
        clone.step()
        clone.check()
    assert len(clone.written) > 10
