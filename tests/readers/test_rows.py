import pytest

from framecost.readers.capture import Event

METHODS = "n,method,ms\n1,naive,1.5\n1,grid,1.1\n2,naive,4.5\n2,grid,2.1\n"
STACKED = "Naive\nn,ms\n1,1.5\n2,4.5\n\nGrid\nn,ms\n1,1.1\n2,2.1\n"
PLAY = "frame,map,actors,ms,event\n" + "".join(
    f"{100 + i},{'town' if i < 20 else 'cave'},{i % 7},5.5,{ {5: 'go', 30: 'stop'}.get(i, '') }\n"
    for i in range(40)
)


@pytest.mark.parametrize(
    ("content", "column"),
    [
        (METHODS, "method"),
        (METHODS.replace("method", "thing"), "thing"),
        (STACKED, "section"),
        (STACKED.removeprefix("Naive\n"), "section"),
        (STACKED.replace("\nn,ms\n1,1.1", "\n1,1.1"), "section"),
        ("n,threads,ms\n1,1,2.5\n2,1,4.5\n1,8,1.5\n2,8,2.5\n", "threads"),
        (PLAY.replace("map", "api"), "api"),
        ("n,culling,ms\n1,0,2.5\n2,0,4.5\n1,1,1.5\n2,1,2.5\n", "culling"),
        (
            "frame,map,n,ms\n" + "".join(f"{i % 20},m{i // 20},{i % 3},2\n" for i in range(40)),
            "map",
        ),
    ],
)
def test_mixed_rows_are_refused_naming_both_options(refusal, content, column):
    message = refusal(content)
    assert f"--by {column}" in message
    assert f"--where {column}=" in message


def test_where_keeps_rows_and_counts_the_others(read):
    capture = read(METHODS, where={"METHOD": "Grid"})
    assert capture.times["ms"].tolist() == [1.1, 2.1]
    assert (capture.metadata["method"], sum(capture.dropped.values())) == ("grid", 2)


def test_by_and_a_survey_give_a_capture_for_each_group(read_all, write):
    path = write("a.csv", STACKED)
    found = {c.group: c.times["ms"].tolist() for c in read_all(path, by="section")}
    assert found == {"Naive": [1.5, 4.5], "Grid": [1.1, 2.1]}
    assert [c.group for c in read_all(path, survey=True)] == ["section=Naive", "section=Grid"]


def test_where_and_by_work_on_metadata(read_all, write):
    paths = [write(f"{name}.csv", f"# platform: {name}\nn,ms\n1,2\n") for name in ("pc", "ps5")]
    assert [c.group for c in read_all(*paths, by="Platform")] == ["pc", "ps5"]
    assert [c.metadata["platform"] for c in read_all(*paths, where={"platform": "PS5"})] == ["ps5"]


def test_a_mistyped_name_or_value_gets_the_nearest(refusal):
    assert "Did you mean 'method'?" in refusal(METHODS, by="metod")
    assert "Did you mean 'naive'?" in refusal(METHODS, where={"method": "nave"})
    assert "Did you mean 'stop'?" in refusal(PLAY, between=["go", "stopp"])


def test_a_name_for_each_mix_is_not_a_mixture(read):
    assert read("scene,n,ms\nsmall,1,1.5\nsmall,1,1.6\nlarge,9,4.5\n").frames == 3


def test_stretches_of_one_run_and_notes_are_events(read):
    marks = [(0, "map=town", True), (5, "go"), (20, "map=cave", True), (30, "stop")]
    assert read(PLAY).events == tuple(Event(*mark) for mark in marks)


@pytest.mark.parametrize(
    ("start", "end", "first", "last"),
    [("go", "STOP", 105, 129), ("110", "119", 110, 119), ("cave", "135", 120, 135)],
)
def test_between_keeps_the_frames_from_one_bound_to_the_other(read, start, end, first, last):
    capture = read(PLAY, between=[start, end])
    assert capture.frame_numbers.tolist() == list(range(first, last + 1))
    assert capture.frames + capture.dropped["outside --between"] == 40
