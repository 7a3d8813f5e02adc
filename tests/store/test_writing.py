import cProfile
import json
import pstats
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from goodvibes_memory import InvalidEntryError, StoreError, UnknownIdError
from tests.support import REPO, YAML, Project, decision, posix_only

TEXT = st.text('ab "\\/,]}\n東\ud800', max_size=6).map(lambda text: "t" + text)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
ENTRY = st.builds(lambda title, extra: decision(title, extra=extra), TEXT, JSON)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", " // note, ]\n", "\n  /* note\n, */ ", " # note\n "])


@st.composite
def readable_files(draw):
    values = draw(st.lists(ENTRY | st.none(), max_size=4))
    items = [draw(GAPS) + json.dumps(value, indent=draw(st.sampled_from([None, 2]))) + draw(GAPS) for value in values]
    text = "[" + ",".join(items) + (draw(st.sampled_from(["", ","])) if values else "") + draw(GAPS) + "]"
    text = draw(st.sampled_from(["%s", "%s\n", '{"decisions": %s, "last_updated": "x"}'])) % text
    return values, text, draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))


CHANGES = st.tuples(st.sampled_from(["insert", "remove", "set", "unset", "move", "replace"]), st.integers(0, 9), ENTRY)


def apply(entries, change):
    what, place, new = change
    if what == "insert" or not entries:
        return entries.insert(place, json.loads(json.dumps(new)))
    place %= len(entries)
    if what == "remove":
        del entries[place]
    elif what == "set":
        entries[place].update(title=new["title"], extra=new["extra"])
    elif what == "unset":
        entries[place].pop("extra", None)
    elif what == "move":
        entries.insert(0, entries.pop(place))
    else:
        entries[place] = {**entries[place], "more": new["extra"]}
    return None


@given(readable_files(), st.lists(st.lists(CHANGES, max_size=3), max_size=3))
def test_any_writes_on_any_readable_file_equal_the_same_changes_on_a_list(project, file, writes):
    values, text, encoding = file
    project.write("decisions", text.encode(encoding))
    expected = [value for value in values if value]
    for steps in writes:
        with project.memory.edit("decisions") as entries:
            for change in steps:
                apply(entries, change)
                apply(expected, change)
        found = [{**entry, "id": "", "kind": ""} for entry in project.memory.read("decisions")]
        assert json.dumps(found, sort_keys=True) == json.dumps(
            [{**entry, "id": "", "kind": ""} for entry in expected], sort_keys=True
        )
    assert project.file("decisions").read_bytes().decode(encoding).count(" note") == text.count(" note")
    assert project.gv("check", code=None).stdout.count("null is not an entry") == values.count(None)


def test_a_plain_add_writes_exactly_the_fields_given(project):
    flags = ["--rationale", "Zoë", "--alternative", "Redis", "--date", "2026-07-02", "--title", "Postgres"]
    project.gv("add", "decision", *flags)
    entry = {"title": "Postgres", "date": "2026-07-02", "rationale": "Zoë", "alternatives": ["Redis"]}
    assert project.file("decisions").read_text("utf-8") == json.dumps([entry], indent=2, ensure_ascii=False) + "\n"


def test_an_edit_keeps_the_id_and_all_other_bytes(project):
    text = '[{"title": "a", /* why not */ "rationale": "b",\n "date": "2 July 2026", "n": 1.10, "files": "x"}]'
    project.write("decisions", text)
    old_id = project.memory.read("decisions")[0]["id"]
    project.memory.update(old_id, {"rationale": "c"})
    assert project.file("decisions").read_text() == text.replace('"b"', '"c"')
    project.memory.update(old_id, {"title": "z"})
    assert project.memory.get(old_id)["title"] == "z"


def test_true_is_not_one(project):
    entry = project.memory.add("preference", {"key": "k", "value": 1})
    project.memory.update(entry["id"], {"value": True})
    assert project.stored("preferences")[0]["value"] is True


def test_an_identical_entry_is_added_once_even_on_a_later_day(project):
    first = project.memory.add("decision", decision("a"))
    assert project.memory.add("decision", decision("a")) == first
    assert project.memory.add("decision", {"title": "a", "rationale": "because of a"}) == first
    assert len(project.stored("decisions")) == 1


def test_entries_typed_with_one_title_and_date_have_their_own_ids_in_any_order(project):
    twins = [decision("a", rationale="one"), decision("a", rationale="two")]
    project.write("decisions", twins)
    ids = {entry["rationale"]: entry["id"] for entry in project.memory.read("decisions")}
    project.write("decisions", twins[::-1])
    assert {entry["rationale"]: entry["id"] for entry in project.memory.read("decisions")} == ids
    with pytest.raises(UnknownIdError, match="fits 2"):
        project.memory.remove(ids["one"][:8])
    project.memory.remove(ids["one"])
    assert project.stored("decisions") == twins[1:]


def deep(depth):
    return [deep(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"title": " "}, '"title" must not be empty'),
        ({"date": "2026-02-30"}, '"date" must be a date'),
        ({"tags": "x"}, '"tags" must be a list'),
        ({"status": "done"}, "one of active"),
        ({"rationale": "x" * 70_000}, "64 KB"),
        ({"extra": deep(62)}, "64 deep"),
        ({"extra": float("nan")}, "not JSON"),
        ({"extra": {1, 2}}, "not JSON"),
    ],
)
def test_an_invalid_entry_is_refused(project, fields, cause):
    with pytest.raises(InvalidEntryError, match=cause):
        project.memory.add("decision", {**decision("a"), **fields})
    assert not project.file("decisions").exists()


def test_the_deepest_entry_allowed_reads_back(project):
    assert project.memory.add("decision", decision("a", extra=deep(61))) == project.memory.read("decisions")[0]


def test_an_entrys_old_faults_do_not_block_an_edit(project):
    project.write("failures", [{"approach": "a"}])
    assert project.memory.resolve(project.memory.read("failures")[0]["id"], "b")["status"] == "resolved"


def test_a_block_warns_that_it_redacted(project, caplog):
    with project.memory.edit("decisions") as entries:
        entries.append(decision("a", rationale="DB_PASSWORD=swordfish"))
    assert caplog.messages == ["Redacted what looked like a secret."]


def test_a_new_suggestion_is_not_blamed_for_the_old_ones_failure(project):
    fields = {"approach": "a", "reason": "b", "suggestion": "old", "fix_did_not_help": "2026-07-03"}
    id = project.memory.add("failure", fields)["id"]
    assert "fix_did_not_help" in project.memory.update(id, {"reason": "c"})
    assert "fix_did_not_help" not in project.memory.update(id, {"suggestion": "new"})


def test_a_block_is_merged_with_an_editors_save_or_refused(project):
    project.write("decisions", [decision("a")])
    with project.memory.edit("decisions") as entries:
        project.write("decisions", [decision("a"), decision("by hand")])
        entries.append(decision("ours"))
    assert [entry["title"] for entry in project.stored("decisions")] == ["a", "by hand", "ours"]
    with pytest.raises(StoreError, match="changed meanwhile"), project.memory.edit("decisions") as entries:
        project.write("decisions", [decision("a", rationale="by hand")])
        entries[0]["rationale"] = "ours"
    assert project.stored("decisions") == [decision("a", rationale="by hand")]


def test_a_new_entry_cannot_take_an_id(project):
    project.write("decisions", [decision("a", id="d1")])
    with pytest.raises(InvalidEntryError, match="another entry"):
        project.memory.add("decision", decision("b", id="d1"))


def test_the_own_home_folder_becomes_a_tilde(project, home):
    project.add("lesson", "--fix", f"Run {home}/bin/uv")
    assert project.stored("failures")[0]["suggestion"] == "Run ~/bin/uv"


def test_check_fails_on_a_secret_in_a_comment(project):
    project.write("decisions", "[] // DB_PASSWORD=swordfish")
    assert "secret" in project.gv("check", code=1).stdout


def test_a_block_that_raises_writes_nothing(project):
    with pytest.raises(KeyError), project.memory.edit("decisions") as entries:
        entries.append(decision("a"))
        raise KeyError
    assert project.stored("decisions") == []


@posix_only
def test_the_files_mode_is_kept_and_state_is_private(project):
    project.write("decisions", [])
    project.file("decisions").chmod(0o640)
    project.memory.add("decision", decision("a"))
    assert stat.S_IMODE(project.file("decisions").stat().st_mode) == 0o640
    assert stat.S_IMODE((project.root / ".goodvibes/state/gv-memory").stat().st_mode) == 0o700


@pytest.mark.parametrize("kind", ["decisions", "patterns", "failures", "preferences"])
def test_each_schema_is_valid_described_and_fits_its_example(project, kind):
    schema = json.loads((REPO / f"schemas/{kind}.schema.json").read_text("utf-8"))
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(schema["examples"][0])
    assert all(rules["description"] for rules in schema["items"]["properties"].values())
    project.write(kind, schema["examples"][0])
    project.gv("check", "--strict")


@pytest.mark.parametrize("fields", ["decision title rationale", "preference key value"])
@pytest.mark.parametrize("headline", ["entry %d", "one headline%.0s"])
@pytest.mark.slow
def test_the_work_of_a_batch_grows_with_its_size_alone(tmp_path, fields, headline):
    kind, head, body = fields.split()

    def calls(size):
        batch = json.dumps([{head: headline % n, body: f"why {n}"} for n in range(size)])
        project = Project.create(tmp_path / str(size))
        with cProfile.Profile() as profile:
            project.add(kind, "--from", "-", input=batch)
        assert len(project.stored(f"{kind}s")) == size
        return pstats.Stats(profile).total_calls

    calls(1)  # loads the modules
    assert calls(400) < 4.2 * calls(100)


def test_unsetting_the_error_stops_the_hint(project):
    flags = ["--approach", "a", "--reason", "r", "--suggestion", "Install PyYAML", "--error", YAML]
    id = project.gv("add", "failure", *flags).stdout.strip()
    assert "Install PyYAML" in project.fail()
    project.gv("edit", id, "--unset", "error")
    assert "Install PyYAML" not in project.fail(session="two")


def test_an_unresolved_failure_in_the_earlier_shape_has_its_prevention_for_a_fix(project):
    earlier = {"error": YAML.splitlines()[-1], "root_cause": "r", "resolution": "UNRESOLVED", "date": "2026-07-02"}
    project.write("failures", [{**earlier, "prevention": "Install the dev extra"}])
    hint = project.fail()
    assert "Install the dev extra" in hint and "UNRESOLVED" not in hint
