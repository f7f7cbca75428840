import multiprocessing

import pandas as pd
import pytest

import framecost

TABLE = pd.DataFrame({"mobs": [0, 10, 0, 10, 5], "lamps": [0, 0, 5, 5, 2]}).eval(
    "ms = 1 + mobs / 10 + lamps"
)


@pytest.fixture(scope="module")
def model():
    return framecost.fit(TABLE)


def test_work_takes_names_in_any_case_and_passes_over_other_columns(model):
    assert model.work(TABLE.rename(columns=str.upper)).ms == pytest.approx(TABLE["ms"].to_numpy())


@pytest.mark.parametrize(
    ("counts", "options", "said"),
    [
        ({"mobs": [1]}, {}, "none is given for lamps"),
        ({"mobs": [1, 2], "lamps": [1, 2, 3]}, {}, "as many for each"),
        ({"mobs": [-4], "lamps": [1]}, {}, "mobs=-4 is not a count"),
        ({"mobs": [1], "lamps": [1]}, {"channel": "gpu"}, "no time 'gpu'"),
        ({"mobs": [1], "lamps": [1]}, {"percentile": 150}, "from 0 to 100"),
    ],
)
def test_work_names_what_is_wrong(model, counts, options, said):
    with pytest.raises(framecost.FramecostError, match=said):
        model.work(counts, **options)


def test_a_schedule_has_a_row_for_each_visit(model):
    schedule = framecost.plan(model)
    assert schedule.to_frame().to_dict("records") == schedule.visits


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_refuses_a_file_and_does_not_hang(tmp_path):
    TABLE.to_csv(path := tmp_path / "run.csv", index=False)
    framecost.fit(path)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(framecost.fit, (path,))
        with pytest.raises(framecost.FramecostError, match="spawn"):
            result.get(60)
