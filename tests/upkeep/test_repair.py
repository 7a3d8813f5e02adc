import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goodvibes_memory.store.kinds import DECISION
from goodvibes_memory.store.store import Store
from goodvibes_memory.upkeep.repair import repair
from tests.support import decision

ENTRIES = [decision("a}", tags=["x"]), decision('b"é', extra={"k": [1.5, None]}), decision("c")]
A, B, C = (json.dumps(entry) for entry in ENTRIES)


@given(st.data(), st.sampled_from(["utf-8", "utf-16"]))
@pytest.mark.slow
def test_wherever_a_file_is_cut_every_whole_entry_is_saved(project, data, encoding):
    texts = [json.dumps(entry, indent=2, ensure_ascii=False) for entry in ENTRIES]
    whole = ("[" + ",\n".join(texts) + "]").encode(encoding)
    cut = whole[: data.draw(st.integers(4, len(whole) - 2))]
    project.write("decisions", cut)
    store = Store(str(project.root))
    assert repair(store, DECISION) and not repair(store, DECISION)
    readable = cut.decode(encoding, "ignore")
    assert project.stored("decisions") == [
        entry for entry, text in zip(ENTRIES, texts, strict=True) if text in readable
    ]


@pytest.mark.parametrize(
    "text",
    [f"[{A} {B},, {C}]", f"[{A}, {B}]\n{C}", f"[{A}][{B}, {C}]", f"[{A}, {B}, {A}, null, {C}]", f"{A}\n{B}\n{C}\n"],
    ids=["commas", "appended after the end", "two arrays", "duplicates", "json lines"],
)
def test_slips_of_the_hand_are_mended(project, text):
    project.write("decisions", text)
    project.gv("check", "--fix", "--strict")
    assert project.stored("decisions") == ENTRIES


@pytest.mark.parametrize(
    "text",
    [
        '[{"title": "a", "rationale": "x", "rationale": "y"}]',
        f'[{{"title": "a\n}}, {B}]',
        f"[{A[:-1]}, {B}, {C}]",
        f"[{A[:-2]}, {B}, {C}]",
        "notes",
    ],
    ids=["two values", "an open quote", "an open brace", "an open list", "prose"],
)
def test_what_would_be_a_guess_is_left_alone(project, text):
    project.write("decisions", text)
    assert "by hand" in project.gv("check", "--fix", code=1).stderr
    assert project.file("decisions").read_text() == text


def test_an_upgrade_keeps_every_value(project):
    old = '{"what": "a", "why": "b", "date": "2026-02-15T18:00:00Z", "status": "deprecated", "scope": "x"}'
    project.write("decisions", f'{{"decisions": [\n// ask first\n{old},], "last_updated": "today"}}')
    project.gv("check", "--strict", code=1)
    project.gv("check", "--fix", "--strict")
    assert project.stored("decisions") == [
        {
            "title": "a",
            "rationale": "b",
            "date": "2026-02-15",
            "status": "superseded",
            "files": ["x"],
            "original_date": "2026-02-15T18:00:00Z",
            "original_status": "deprecated",
            "comments": ["ask first", 'last_updated: "today"'],
        }
    ]


def test_numbers_keep_their_spelling(project):
    project.write("preferences", '[{"key": 3.10, "value": [3.10, 1E2], "date": "2026-07-02"},]')
    project.gv("check", "--fix")
    project.gv("add", "preference", "--key", "k", "--value", '{"python": 3.10}')
    assert project.file("preferences").read_text().count("3.10") == project.gv("export").stdout.count("3.10") == 3
    assert "3.10 = [3.10, 1E2]" in project.gv("list").stdout
