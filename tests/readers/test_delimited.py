import gzip
import random

import pytest

EXPECTED = ([10.5, 20.25, 31.125], {"actors": [500, 1000, 2500]})
CLEAN = "actors,ms\n500,10.5\n1000,20.25\n2500,31.125\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n"),
        CLEAN + "\0" * 9000,
        "#" + CLEAN,
        CLEAN + '"7","12.5',
        CLEAN + '7,"',
        "# setting: 1\n" * 500 + CLEAN,
        "sep=,\n" + CLEAN,
        "My test, second try\nVersion,3\n\n" + CLEAN,
        "Report,,\nDate,2026,\n,,\n" + CLEAN.replace("\n", ",\n"),
        "Frame costs, by actors\n" + CLEAN,
        CLEAN + "Average,20.6\nmax,31.125\n",
        CLEAN + "\nRecorded on a laptop\n",
        CLEAN.replace("ms\n", "ms\nmin,10.5\navg,20.6\n"),
        CLEAN.replace("1000,", "# a comment, 5\n1000,"),
        CLEAN.replace("1000,", "actors,ms\n1000,"),
        CLEAN.replace("1000,", "Warning: shader compiled late\n1000,"),
        CLEAN.replace("1000,", "700,NA\nN/A,3\n800,\n1000,"),
        gzip.compress(CLEAN.encode()),
        "actors;ms\n500;10,5\n1.000;20,25\n2.500;31,125\n",
        "actors;ms\n500;10,5\n1 000;20,25\n2\u00a0500;31,125\n",
        'actors,ms\n500,10.5\n"1,000",20.25\n"2,500",31.125\n',
        'actors,ms\n500,"10,5"\n1000,"20,25"\n2500,"31,125"\n',
        "actors,time\n500,10.5 ms\n1k,20250us\n2.5k,0.031125s\n",
        "actors,time\n,us\n500,10500\n1000,20250\n2500,31125\n",
        "actors,Zeit (µs)\n500,10500\n1000,20250\n2500,31125\n".encode("cp1252"),
        "actors  Frame time (ms)\n   500   10.5\n  1000   20.25\n  2500   31.125\n",
        "# Results\n\n| actors | **ms** |\n|--:|--:|\n| 500 | 10.5 |\n| 1,000 | 20.25 |\n"
        "| 2,500 | 31.125 |\n",
        ",actors,ms\n0,500,10.5\n1,1000,20.25\n2,2500,31.125\n",
        '"actors" "ms"\n"1" 500 10.5\n"2" 1000 20.25\n"3" 2500 31.125\n',
        'actors,ms,note\n500,10.5,"a, b"\n1000,20.25,5" disk\n2500,31.125,"open\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, numbers, content):
    assert numbers(read(content)) == EXPECTED


@pytest.mark.parametrize("seed", range(300))
def test_random_captures_come_back_from_every_dialect(read, numbers, seed):
    pick = random.Random(seed)
    rows = pick.choice([3, 8, 40, 300])
    kinds = pick.sample(["actors", "lights", "NPC Count", "particles"], pick.randint(1, 3))
    counts = {kind: [pick.randrange(20_000) for _ in range(rows)] for kind in kinds}
    ms = [round(pick.uniform(1, 90), 2) for _ in range(rows)]
    separator, mark = pick.choice([",", ";", "\t", "  ", "|"]), pick.choice(".,")
    group = pick.choice(["", "", "." if mark == "," else ","])
    unit, scale = pick.choice([("ms", 1), ("µs", 1000), ("s", 1e-3), ("ns", 1e6)])
    in_cell = pick.random() < 0.2

    def number(text):
        return text.translate({ord("."): mark, ord(","): group})

    columns = {kind: [number(f"{n:,}") for n in values] for kind, values in counts.items()}
    columns["Frame time" + ("" if in_cell else f" ({unit})")] = [
        number(f"{value * scale:,.5f}") + unit * in_cell for value in ms
    ]
    if pick.random() < 0.5:
        columns["frame"] = [str(row) for row in range(rows)]
    order = pick.sample(list(columns), len(columns))
    table = [order, *zip(*(columns[name] for name in order), strict=True)]
    lines = [separator.join(f'"{c}"' if separator in c else c for c in row) for row in table]
    if pick.random() < 0.3:
        lines.insert(pick.randint(1, rows), "")
    if separator == "|":
        lines = [f"| {line} |" if line else "" for line in lines]
        lines.insert(1, "|---" * len(order) + "|")
    title = pick.choice([[], ["Stress test 3", ""], ["# build: 12", "# made by a script"]])
    ending = pick.choice(["\n", "\r\n"])
    encoding = pick.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    content = (ending.join(title + lines) + ending).encode(encoding)
    capture = read(gzip.compress(content) if pick.random() < 0.2 else content)
    assert numbers(capture) == (ms, counts)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Bäume", "cp1252"), ("entités", "cp1252"), ("враги", "cp1251")],
)
def test_names_survive_a_windows_code_page(read, name, encoding):
    assert list(read(CLEAN.replace("actors", name).encode(encoding)).counts) == [name]


def test_three_decimals_after_a_comma_are_decimals_in_a_time(read, numbers):
    assert numbers(read("n;ms\n5;28,085\n10;53,399\n")) == ([28.085, 53.399], {"n": [5, 10]})


def test_points_that_group_a_count_are_not_decimals(read):
    assert read("n;fps\n500;60\n1.000;50\n2.000;40\n").counts["n"].tolist() == [500, 1000, 2000]


def test_a_number_that_reads_both_ways_is_refused_until_settled(read, refusal):
    content = "n;time_us\n5;28,085\n10;53,399\n"
    assert "line 2" in refusal(content)
    assert "--decimal" in refusal(content)
    assert read(content, decimal="point").times["time_us"][0] == pytest.approx(28.085)
    assert read(content, decimal="comma").times["time_us"][0] == pytest.approx(0.028085)


def test_unquoted_decimal_commas_are_refused_until_settled(read, refusal, numbers):
    content = "ms,actors\n10,5,500\n20,25,1000\n31,125,2500\n"
    assert "--decimal comma" in refusal(content)
    assert numbers(read(content, decimal="comma")) == EXPECTED


def test_every_dropped_row_is_counted(read):
    capture = read("n,fps\n1,50\n2,0\n3,NA\n,20\n4,25\navg,30\n")
    assert capture.times["fps"].tolist() == [20, 40]
    assert capture.dropped == {"summary row": 1, "no fps": 1, "stall (0 FPS)": 1, "no n": 1}


@pytest.mark.parametrize("cut", range(1, 14))
def test_a_cut_last_line_is_dropped_and_counted(read, cut):
    content = "frame,actors,ms\n" + "".join(f"{i},{100 + i},16.125\n" for i in range(100))
    capture = read(content[: -1 - cut] if cut < 13 else content[:-3])
    assert set(capture.times["ms"]) == {16.125}
    assert (capture.frames, capture.dropped) == (99, {"cut last line": 1})


def test_a_recorders_comments_are_metadata_and_its_unended_line_is_cut(read):
    capture = read("# framecost: 1\n# platform: Linux\nframe,n,ms\n0,5,1.5\n1,6,1.6\n2,7,1.7")
    assert capture.metadata["platform"] == "Linux"
    assert (capture.frames, capture.dropped) == (2, {"cut last line": 1})


def test_a_cut_gzip_file_gives_its_whole_rows(read):
    content = "n,ms\n" + "".join(f"{i},{i}.125\n" for i in range(5000))
    capture = read(gzip.compress(content.encode())[:-2000])
    assert 1000 < capture.frames < 5000
    assert (capture.times["ms"] == capture.counts["n"] + 0.125).all()
    assert capture.dropped == {"cut last line": 1}


def test_personal_facts_are_not_kept(read):
    capture = read("# user: ann\n# log: C:\\Users\\ann\\x\n# map: /Game/Maps/A\n" + CLEAN)
    assert capture.metadata == {"map": "/Game/Maps/A"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary"),
        (b"\x06CSVBIN\x01", "binary CSV"),
        (b"\x1f\x8b" + b"junk" * 9, "damaged gzip"),
        (b"PK\x03\x04junk", "damaged workbook"),
        (b"PAR1junk", "damaged"),
        ("actors,ms\n", "no rows"),
        ("Dear reader,\nthis is a letter.\n", "no rows"),
        (CLEAN.replace("10.5", "1o.5"), "line 2: 'ms' is '1o.5', not a number"),
        (CLEAN.replace("1000", "many"), "line 3: 'actors' is 'many', not a number"),
        (CLEAN + "1,2.5,3,4.5\n5,6.5\n", "line 5: has more cells"),
        (CLEAN + "ms,lights\n1.5,2\n3.5,4\n", "--by table"),
        ("x" * 2_100_000 + "\n" + CLEAN, "over 2 MB"),
        ("a," * 21_000 + "\n" + CLEAN, "the limit is 20,000"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
    ],
    ids=range(16),
)
def test_bad_input_is_refused_with_its_cause(refusal, content, said):
    message = refusal(content)
    assert "capture.csv" in message
    assert said in message


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("적군,총알,소품", "cp949"),
        ("パーティクル数,敵の数", "cp932"),
        ("帧内敌人数量,子弹,时间炸弹数", "gbk"),
    ],
)
def test_east_asian_names_survive_their_code_page(read, names, encoding):
    cells = len(names.split(","))
    rows = "".join(
        f"{i % 7},{i % 5},{i % 3},".split(",", 3 - cells)[-1] + "8.5\n" for i in range(99)
    )
    assert list(read(f"{names},ms\n{rows}".encode(encoding)).counts) == names.split(",")


def test_a_stated_encoding_is_used_or_refused(read, refusal):
    content = "wróg,cząstki,ms\n1,7,2.5\n2,3,3.5\n".encode("cp1250")
    assert list(read(content, encoding="cp1250").counts) == ["wróg", "cząstki"]
    assert "is not in utf-8" in refusal(content, encoding="utf-8")
    assert "no known encoding" in refusal(content, encoding="hex")


@pytest.mark.parametrize("rows", [5, 100])
def test_a_whole_last_row_with_fewer_decimals_is_used(read, rows):
    lines = [f"{n},{10 + n / 8}" for n in range(1, 2 * rows, 1 + (rows < 10))][:rows]
    assert read("\n".join(["n,ms", *lines, "500,72.5"])).frames == rows + 1
