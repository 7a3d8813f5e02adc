import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goodvibes_memory import DamagedFileError, StoreError
from tests.support import decision, failure

CLEAN = [decision("Zoë’s café", files=["a.py"], pinned=True), decision("http://x // y, ]")]
TEXT = json.dumps(CLEAN, indent=2, ensure_ascii=False)
FORMS = {
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16-be without a mark": TEXT.encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "tabs": TEXT.replace("  ", "\t"),
    "one line": json.dumps(CLEAN),
    "comments": "// top\n" + TEXT.replace("},", '}, /* a, "b"\n ] */').replace("\n]", " # last\n]"),
    "trailing commas": TEXT.replace("true\n", "true,\n").replace("}\n]", "},\n]"),
    "letter case": TEXT.replace('"title"', '"Title"').replace('"date"', '"DATE"'),
    "text for a list": json.dumps([{**CLEAN[0], "files": "a.py", "pinned": "Yes"}, CLEAN[1]]),
    "empty values": json.dumps([{**CLEAN[0], "tags": None, "agent": ""}, CLEAN[1]]),
    "time of day": TEXT.replace("2026-07-02", "2026-07-02T18:00:00Z"),
    "month named": TEXT.replace("2026-07-02", "July 2, 2026"),
    "earlier shape": TEXT.replace('"title"', '"what"').replace('"rationale"', '"why"').replace('"files"', '"scope"'),
    "wrapped": json.dumps({"decisions": CLEAN, "last_updated": "2026-07-02"}, indent=2),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_form_reads_as_its_clean_twin_is_added_to_and_is_fixed(project, form):
    project.write("decisions", CLEAN)
    expected = project.memory.read("decisions")
    project.write("decisions", FORMS[form])
    before = project.file("decisions").read_bytes()
    assert project.memory.read("decisions") == expected

    added = project.memory.add("decision", decision("東京 🚀"))
    assert project.memory.read("decisions") == [*expected, added]
    remaining = iter(project.file("decisions").read_bytes())
    assert all(byte in remaining for byte in before.replace(b"},\n]", b"}\n]")), "an old byte is gone"

    project.gv("check")
    project.gv("check", "--fix", "--strict")
    assert [entry["id"] for entry in project.memory.read("decisions")] == [entry["id"] for entry in [*expected, added]]


def test_bytes_that_are_not_utf_8_are_kept_and_the_encoding_is_named(project):
    project.write("decisions", before := TEXT.encode("cp1252"))
    assert "not saved as UTF-8" in project.gv("list").stderr
    added = project.memory.add("decision", decision("Zoë in 東京"))
    assert project.file("decisions").read_bytes().startswith(before[:-2])
    assert project.memory.read("decisions")[2] == added
    assert "not saved as UTF-8" in project.gv("check", "--fix", "--strict", code=1).stdout
    assert "Zoë’s café" in project.file("decisions").read_text("cp1252")


def test_a_flags_name_typed_by_hand_is_read_as_its_field(project):
    typed = {"hold": "git push", "file": "a.py", "fix": "Pull first"}
    project.write("failures", [failure("a", **typed)])
    (entry,) = project.memory.read("failures")
    assert (entry["holds"], entry["files"], entry["suggestion"]) == (["git push"], ["a.py"], "Pull first")
    assert "Pull first" in project.before("git push")
    project.gv("check", "--strict", code=1)


@pytest.mark.parametrize("text", ["", " \n", "\ufeff", "// nothing yet", "{}", "[ /* none */ ]", '{"decisions": []}'])
def test_an_empty_file_can_be_added_to(project, text):
    project.write("decisions", text)
    assert project.memory.read("decisions") == []
    added = project.memory.add("decision", decision("a"))
    assert project.memory.read("decisions") == [added]
    assert ("no" in text) == ("no" in project.file("decisions").read_text())


@pytest.mark.parametrize(
    ("kind", "stored", "fields"),
    [
        (
            "pattern",
            {"id": "pat_20260218_235800", "name": "n", "description": "d", "example_files": ["a"], "keywords": ["k"]},
            {"date": "2026-02-18", "files": ["a"], "tags": ["k"]},
        ),
        (
            "failure",
            {"error": "e", "root_cause": "c", "resolution": "r", "prevention": "p"},
            {"approach": "e", "reason": "c", "suggestion": "r", "prevention": "p"},
        ),
        (
            "preference",
            {"key": "k", "value": None, "timestamp": "2026-02-15T18:00:00Z", "reason": "r", "scope": "all"},
            {"value": None, "date": "2026-02-15", "notes": "r", "scope": "all"},
        ),
        ("decision", {"what": "w", "status": "deprecated"}, {"title": "w", "status": "superseded"}),
        ("decision", decision("t", what="w", scope="s", kind="adr"), {"what": "w", "scope": "s", "_kind": "adr"}),
    ],
)
def test_earlier_and_unknown_fields(project, kind, stored, fields):
    project.write(f"{kind}s", [stored])
    assert project.memory.read(kind)[0].items() >= fields.items()


@pytest.mark.parametrize(
    "text",
    "2026/7/13|2026.07.13|20260713|7/13/26|13-Jul-26|Mon Jul 13 18:00:00 UTC 2026"
    "|13.07.2026|13/07/2026|7/13/2026|13 July 2026|Jul 13th, 2026|13-Jul-2026"
    "|2026年7月13日"
    "|Monday, July 13, 2026|Mon, 13 Jul 2026 10:00:00 GMT|2026-07-13 23:30:00-08:00| 2026-07-13 |1783900800".split("|"),
)
def test_date_spellings(project, text):
    project.write("decisions", [decision("a", date=text)])
    assert project.memory.read("decisions")[0]["date"] == "2026-07-13"


def test_an_ambiguous_date_is_kept_and_named(project):
    project.write("decisions", [decision("a", date="03/04/2026"), decision("b", date="04/04/2026")])
    listed = project.gv("list")
    assert "03/04/2026" in listed.stdout and "2026-04-04" in listed.stdout and "ambiguous" in listed.stderr
    assert "ambiguous" in project.gv("check", "--fix").stdout
    assert project.stored("decisions")[0]["date"] == "03/04/2026"


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ('[\n  {"title": "a", "date": "20', 2, 26, "cut off"),
        ('[\n  {"title": "a"}\n  {"title": "b"}\n]', 3, 3, "delimiter"),
        ("[\n<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n]", 2, 1, "conflict markers"),
        ('[{"title": "a",\n "title": "b"}]', 2, 2, "repeated"),
        ("[" * 65 + "]" * 65, 1, 65, "64 deep"),
        ("[" * 100_000, 1, 65, "64 deep"),
        ("```json\n[]\n```", 1, 1, "Markdown"),
        ("[NaN]", 1, 2, "number"),
        ("[Infinity]", 1, 2, "number"),
        ('/* [{"title": "a"}]', 1, 1, "not valid JSON"),
        ('"text"', 1, 1, "array"),
        ("[\0{\0}", 1, 1, "cut off"),
        ("\0" * 64, 1, 1, "not valid JSON"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_damaged_file_is_named_and_never_written(project, text, line, column, cause):
    project.write("decisions", text)
    with pytest.raises(DamagedFileError) as caught:
        project.memory.add("decision", decision("new"))
    assert (caught.value.line, caught.value.column) == (line, column)
    assert cause in str(caught.value)
    assert project.file("decisions").read_text() == text


def test_a_file_over_the_limit_is_refused(project):
    with project.file("decisions").open("wb") as file:
        file.truncate(64 * 2**20 + 1)
    with pytest.raises(StoreError, match="64 MB"):
        project.memory.read("decisions")


PIECES = [*'[]{},:"\\ \n#', "//", "/*", "*/", '"title"', '"What"', '"date"', '"id"', '"tags"', "1", "null", "\x80", "é"]


@given(st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=30).map(lambda p: "".join(p).encode()))
def test_whatever_reads_can_be_added_to_and_all_else_is_refused_untouched(project, data):
    project.write("decisions", data)
    os.utime(project.file("decisions"), (1e9, 1e9))
    try:
        before = project.memory.read("decisions")
    except DamagedFileError:
        project.gv("add", "decision", "--title", "new", "--rationale", "r", code=1)
        assert project.file("decisions").read_bytes() == data
    else:
        added = project.memory.add("decision", decision("new é"))
        assert project.memory.read("decisions") == [*before, added]


def test_a_real_store_lists_whole_and_keeps_its_bytes(project, shared):
    original = (shared / "files/goodvibes-sdk/decisions.json").read_bytes()
    project.write("decisions", original)
    titles = [entry.get("title") or entry["what"] for entry in json.loads(original)]
    assert [entry["title"] for entry in project.gv_json("list")] == titles and len(titles) == 28
    assert all(" ".join(title.split()) in project.gv("list").stdout for title in titles)

    project.gv("add", "decision", "--title", "New", "--rationale", "why")
    assert project.file("decisions").read_bytes().startswith(original[: original.rindex(b"}") + 1])

    project.gv("check", "--fix", "--strict")
    for old, new in zip(json.loads(original), project.stored("decisions"), strict=False):
        assert all(value in new.values() for value in old.values())
