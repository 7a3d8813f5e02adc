"""Each part of the ranking decides one contest. The loser is the newer entry, which would win a tie."""


def ranked(project, query, *entries):
    project.write("decisions", [{**entry, "rationale": entry.get("rationale", "r")} for entry in entries])
    return [entry["title"] for entry in project.memory.recall(query)]


def test_a_rare_word_counts_more_than_a_common_one(project):
    common = [{"title": f"cache {n}"} for n in range(8)]
    assert ranked(project, "cache zebra", {"title": "zebra crossing rules"}, *common)[0] == "zebra crossing rules"


def test_a_hit_that_shares_the_best_hits_tag_moves_up(project):
    best = [{"title": f"pool deadlock {n}", "tags": ["sql"]} for n in range(3)]
    weaker = [{"title": "pool size", "tags": ["sql"]}, {"title": "pool cues", "tags": ["bar"]}]
    assert ranked(project, "pool deadlock", *best, *weaker)[3:] == ["pool size", "pool cues"]


def test_the_headline_counts_more_than_the_body(project):
    entries = [{"title": "zebra", "rationale": "horse"}, {"title": "horse", "rationale": "zebra"}]
    assert ranked(project, "zebra", *entries) == ["zebra", "horse"]


def test_words_side_by_side_count_more(project):
    assert ranked(project, "job queue", {"title": "job queue size"}, {"title": "queue size job"})[0] == "job queue size"


def test_a_whole_word_counts_more_than_its_beginning(project):
    entries = [{"title": "config lies in here"}, {"title": "configuration here"}]
    assert ranked(project, "config", *entries) == ["config lies in here", "configuration here"]


def test_a_short_entry_beats_a_long_one(project):
    assert ranked(project, "zebra", {"title": "zebra"}, {"title": "zebra among other animals"})[0] == "zebra"


def test_of_two_equal_hits_the_newer_leads(project):
    dates = {"zebra one": "2026-01-01", "zebra two": "2023-01-01"}
    assert ranked(project, "zebra", *({"title": text, "date": date} for text, date in dates.items())) == list(dates)
