import gzip
import io

import pandas as pd
import pytest

FIRST = "EVENTS,FrameTime,GPUTime,Ticks/Orc,Exclusive/GameThread/AI,ticks/orc,RHI/DrawCalls,SizeMB"
ROWS = [
    ",10.5,4,1,0.5,2,100,7",
    '[Say] "hi##1.25;Wave/Start##1.26,11.5,5,2,0.6,2,110,7',
    ",12.5,6,3,0.7,2,120,7,6",
    ",13.5,7,4,0.8,2,130,7,8",
]
BODY = "\n".join([FIRST, *ROWS])
FACTS = (
    "[HasHeaderRowAtEnd],1,[platform],Windows,[buildversion],CL-7,[loginid],abc,[deviceprofile],"
    'WindowsEditor,[starttimestamp],1748095037,[commandline]," "C:\\a b\\x" -a=1,[gpu],2"'
)
WHOLE = f"{BODY}\n{FIRST},ActorCount/Late\n{FACTS}"
EXPECTED = ([10.5, 11.5, 12.5, 13.5], {"Ticks/Orc": [3, 4, 5, 6], "ActorCount/Late": [0, 0, 6, 8]})


@pytest.mark.parametrize(
    "content",
    [
        WHOLE,
        WHOLE.replace("\n", "\r\n") + "\r\n",
        gzip.compress(WHOLE[:99].encode()) + gzip.compress(WHOLE[99:].encode()),
        WHOLE.replace(",", ";").replace("25;Wave", "25 Wave").replace('"', ""),
    ],
)
def test_late_columns_are_named_and_duplicates_summed(read, numbers, content):
    assert numbers(read(content)) == EXPECTED


def test_threads_parts_loads_and_events_are_told_apart(read):
    capture = read(WHOLE)
    assert (list(capture.times), list(capture.loads)) == (
        ["FrameTime", "GPUTime"],
        ["RHI/DrawCalls"],
    )
    assert capture.parts.ms["Exclusive/GameThread/AI"].tolist() == [0.5, 0.6, 0.7, 0.8]
    assert [(e.row, e.text) for e in capture.events] == [(1, '[Say] "hi'), (1, "Wave/Start")]
    assert capture.engine_counts


def test_metadata_is_normalised_and_holds_nothing_personal(read):
    assert read(WHOLE).metadata == {
        "platform": "Windows",
        "build": "CL-7",
        "deviceprofile": "WindowsEditor",
        "editor": "1",
        "date": "2025-05-24T13:57:17+00:00",
    }


def test_part_timers_follow_the_rows_that_are_kept(read):
    parts = read(WHOLE, between=["2", "3"]).parts
    assert (parts.rows.tolist(), parts.ms["Exclusive/GameThread/AI"].tolist()) == (
        [0, 1],
        [0.7, 0.8],
    )


def test_a_killed_capture_loses_only_its_cut_row_and_unnamed_stats(read, numbers):
    capture = read(BODY[:-9])
    assert numbers(capture) == ([10.5, 11.5, 12.5], {"Ticks/Orc": [3, 4, 5]})
    assert capture.dropped == {"cut last line": 1}
    assert [finding.code for finding in capture.findings] == ["unfinished"]


@pytest.mark.parametrize("end", range(len(BODY) + 1, len(WHOLE), 7))
def test_a_capture_cut_in_its_trailer_keeps_every_frame(read, end):
    assert read(WHOLE[:end]).times["FrameTime"].tolist() == EXPECTED[0]


def test_own_stats_replace_the_engines_counts(read):
    capture = read(WHOLE.replace("ActorCount/Late", "FrameCost/Orc"))
    assert (list(capture.counts), capture.engine_counts) == (["FrameCost/Orc"], False)


def test_the_early_layout_has_its_events_last(read, numbers):
    content = "FrameTime,Ticks/A,EVENTS\n1.5,2,\n2.5,3,a,b\n3.5,4\n[Platform],PS4,[Commandline],x"
    capture = read(content)
    assert numbers(capture) == ([1.5, 2.5, 3.5], {"Ticks/A": [2, 3, 4]})
    assert capture.metadata == {"platform": "PS4"}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("12.5", "1x", "line 4: 'FrameTime' is '1x'"),
        (",130,7,8", "", "line 5: has 6 cells"),
        ("7,6\n", "7,6", "line 4: has 17 cells"),
    ],
)
def test_a_damaged_row_is_refused(refusal, old, new, said):
    assert said in refusal(WHOLE.replace(old, new))


def test_a_named_kind_that_one_capture_never_had_is_zero_there(read_all, write):
    paths = write("a.csv", WHOLE), write("b.csv", WHOLE.replace("Late", "Other"))
    _, without = read_all(*paths, count="ActorCount/Late")
    assert without.counts["ActorCount/Late"].tolist() == [0] * 4


def test_a_dataframe_of_unreals_columns_gets_unreals_roles(read_all):
    text = "FrameTime,MaxFrameTime,Ticks/A,PSO/Misses\n1.5,33,,1\n2.5,33,4,2\n"
    [capture] = read_all(pd.read_csv(io.StringIO(text)))
    assert {name: n.tolist() for name, n in capture.counts.items()} == {"Ticks/A": [0, 4]}


def test_a_long_capture_is_read_from_disk_to_the_same_numbers(read):
    content = WHOLE.replace(ROWS[3], "\n".join([ROWS[3]] * 30_000))
    capture = read(content, name="Profile[1].csv")
    assert capture.counts["ActorCount/Late"].sum() == 6 + 8 * 30_000
    assert len(capture.parts.rows) == 4000
    killed = read(content[:600_010] + "\0" * 99)
    assert (set(killed.times["FrameTime"][3:]), killed.dropped) == ({13.5}, {"cut last line": 1})


def test_what_the_engine_knows_travels_as_facts(read):
    capture = read(WHOLE.replace("[loginid]", "[csvid]"))
    late, ticks = (capture.count_facts[name] for name in ("ActorCount/Late", "Ticks/Orc"))
    assert (late.entity, late.primary, late.censored_below) == ("Late", True, 6)
    assert (ticks.primary, ticks.censored_below) == (False, 0)
    assert "t.MaxFPS 0" in capture.remedies["capped"]
    assert (capture.run_id, "csvid" in capture.metadata | capture.withheld) == ("abc", False)
    plain = read("actors,ms\n1,2\n")
    assert (plain.count_facts, plain.remedies, plain.run_id) == ({}, {}, None)


def test_a_stat_may_be_named_without_its_prefix_if_only_one_has_that_name(read, refusal):
    assert list(read(WHOLE, count="late").counts) == ["ActorCount/Late"]
    twice = WHOLE.replace("ActorCount/Late", "ActorCount/Orc")
    assert "has no column 'Orc'" in refusal(twice, kinds={"orcs": "Orc"})


def test_a_label_comes_before_a_stat_that_ends_in_its_name(read):
    capture = read(WHOLE.replace("GameThread/AI", "GameThread/Platform"), by="platform")
    assert (capture.group, list(capture.parts.ms)) == ("Windows", ["Exclusive/GameThread/Platform"])
