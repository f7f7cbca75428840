import msgspec
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import framecost
from benchmarks import budgets
from benchmarks.simulate import TROUBLED, Play, make_game, simulate
from benchmarks.simulate_unreal import THREADS, simulate_unreal, write_unreal
from framecost import FramecostError, budget
from framecost.config import settings_from
from tests.edited import with_finding


def table(seed=0, scale=1.0, **costs):
    """A summary table of 24 mixes, each count from 10 to 100, over 2 ms of overhead."""
    rng = np.random.default_rng(seed)
    counts = pd.DataFrame(
        {name: rng.permutation(np.linspace(10, 100, 24).round()) for name in costs}
    )
    return counts.assign(ms=scale * (2 + counts @ pd.Series(costs)) + rng.normal(0, 0.02, 24))


def fitted(data, **options):
    return framecost.fit(data, method="ols", **options)


@pytest.fixture(scope="module")
def model():
    return fitted(table(actors=0.1, props=0.02))


@pytest.fixture(scope="module")
def play():
    return framecost.fit(simulate(make_game(1), Play(**TROUBLED), 1))


@pytest.fixture(scope="module")
def unreal(tmp_path_factory):
    path = tmp_path_factory.mktemp("unreal") / "run.csv"
    return framecost.fit(write_unreal(path, simulate_unreal(1, frames=8000, columns=40)))


def codes(result):
    return {finding.code for finding in result.findings}


def test_only_a_whole_interval_fits_or_is_over(model):
    scene = {"actors": 50, "props": 50}
    frame = model.predict(scene)
    targets = (frame.high * 1.0001, frame.ms, frame.low * 0.9999)
    assert [budget(model, scene, ms=ms).verdict for ms in targets] == ["fits", "unsure", "over"]


@pytest.mark.parametrize("reserve", [2, "2 ms", "10%", "2,0"])
def test_the_reserve_comes_off_the_frame(model, reserve):
    result = budget(model, {"actors": 50, "props": 50}, fps=50, reserve=reserve)
    assert result.budget_ms == pytest.approx(18)
    assert result.headroom_ms == pytest.approx(10, abs=0.05)


def test_a_table_is_judged_on_its_mean_and_says_so(model):
    result = budget(model, fps=60)
    assert result.percentile is None
    assert "means-only" in codes(result)


def test_frames_are_judged_at_the_95th_percentile(play):
    usual, mean, strict = (
        budget(play, play.typical, fps=60, percentile=p) for p in (None, "mean", "p99")
    )
    assert usual.percentile == 95
    assert mean.ms == play.predict().work_ms < usual.ms < strict.ms


def test_a_percentile_that_few_frames_show_cannot_pass(play):
    result = budget(play, fps=1, percentile=99.99)
    assert (result.verdict, "few-frames" in codes(result)) == ("unsure", True)


def test_the_most_that_fit_are_where_the_verdict_turns(play):
    for kind, most in budget(play, play.typical, ms=15).max_counts.items():
        counts = (most.low, most.low + 1, most.count, most.count + 1, most.high, most.high + 1)
        at = [budget(play, play.typical | {kind: count}, ms=15) for count in counts]
        assert [at[i].verdict for i in (0, 1, 4, 5)] == ["fits", "unsure", "unsure", "over"]
        assert at[2].ms <= 15 < at[3].ms
        assert most.extrapolated == at[2].extrapolated


def test_none_fit_where_the_rest_is_already_over(model):
    most = budget(model, {"actors": 100, "props": 10}, ms=5).max_counts["props"]
    assert (most.count, most.note) == (0, "over even with none")


def test_scenes_at_the_maximum_miss_on_the_stated_share_of_frames():
    missed = [budgets.missed_at_maximum(Play(**TROUBLED), seed, 95)[0] for seed in range(6)]
    assert 0.035 < np.median(missed) < 0.07


def test_a_budget_from_one_recorded_play_holds_on_another(shared):
    model = framecost.fit(shared / "godot/play_again.csv")
    assert budgets.missed_on(model, pd.read_csv(shared / "godot/play_2.csv"))[1] < 0.05


@pytest.mark.parametrize("cost", [0.0, -0.01])
def test_a_cost_that_is_not_above_zero_earns_no_maximum_and_no_pass(cost):
    model = fitted(table(seed=1, actors=0.1, decals=cost))
    result = budget(model, {"actors": 50, "decals": 300}, ms=50)
    assert (result.verdict, result.extrapolated) == ("unsure", True)
    assert result.max_counts["decals"].count is None
    assert result.max_counts["actors"].count is None
    assert budget(model, {"actors": 50, "decals": 50}, ms=50).verdict == "fits"


def test_a_constant_count_passes_only_where_it_was_measured():
    model = fitted(table(actors=0.1).assign(lights=12))
    assert budget(model, {"lights": 12}, ms=50).verdict == "fits"
    result = budget(model, {"lights": 13}, ms=50)
    assert (result.verdict, result.ms, result.max_counts["lights"].count) == ("unsure", None, None)


def test_kinds_that_moved_as_one_are_billed_together():
    data = table(actors=0.1)
    model = fitted(data.assign(guns=2 * data["actors"]))
    result = budget(model, {"actors": 50}, ms=50)
    (part,) = result.threads["ms"].parts.values()
    assert (result.verdict, part.spend.ms) == ("fits", pytest.approx(5, rel=0.01))
    assert [most.count for most in result.max_counts.values()] == [None, None]
    assert budget(model, {"actors": 50, "guns": 10}, ms=50).verdict == "unsure"


def test_a_curve_that_turns_down_earns_no_pass_past_its_top():
    data = table(actors=0.1)
    data["ms"] -= 0.0002 * data["actors"] ** 2
    model = fitted(data, shape={"actors": "quadratic"})
    result = budget(model, {"actors": 450}, ms=16)
    assert result.ms < 16
    assert (result.verdict, result.max_counts["actors"].count) == ("unsure", None)


def test_an_actor_costs_3_3_models(samples):
    (rate,) = budget(framecost.fit(samples / "models_actors.csv"), fps=5).exchange_rates
    assert (rate.kind, rate.other, round(rate.count, 2)) == ("actors", "models", 3.33)
    data = pd.read_csv(samples / "models_actors.csv")
    oracle = sm.OLS(data["ms"], sm.add_constant(data[["actors", "models"]])).fit()
    for end in (rate.low, rate.high):
        assert oracle.t_test([0, 1, -end]).pvalue == pytest.approx(0.05)


def test_threads_are_split_apart_and_the_slowest_decides(unreal):
    scene = {"Enemy": 220, "Projectile": 300, "Prop": 900, "Torch": 30}
    result = budget(unreal, scene, fps=60)
    assert result.bottleneck == "GameThreadTime"
    for name, game in THREADS.items():
        split = result.threads[name]
        assert split.total.ms == pytest.approx(game.work(scene), rel=0.05)
        assert split.parts["ActorCount/Enemy"].spend.ms == pytest.approx(
            220 * game.costs["Enemy"], rel=0.1
        )


def test_an_owner_over_its_allowance_fails_a_frame_that_fits(unreal):
    owners = {"AI": {"kinds": ["Enemy", "Proj*"], "allowance": {"game": "2 ms", "GPUTime": 3}}}
    result = budget(unreal, {"Enemy": 100, "Projectile": 300}, fps=30, owners=owners)
    game, gpu = result.owners
    assert (game.thread, game.spend.ms) == ("GameThreadTime", pytest.approx(6.9, rel=0.05))
    assert (game.verdict, gpu.verdict) == ("over", "fits")
    assert (result.frame_verdict, result.verdict) == ("fits", "over")


def test_an_owner_of_an_unknown_cost_does_not_pass():
    model = fitted(table(actors=0.1).assign(lights=12))
    result = budget(model, ms=50, owners={"Art": {"kinds": "lights", "allowance": 9}})
    assert (result.verdict, result.owners[0].spend.ms) == ("unsure", None)


def test_the_weakest_platform_decides(model):
    models = {"PC": model, "Handheld": fitted(table(scale=2, actors=0.1, props=0.02))}
    scene = {"actors": 50, "props": 50}
    result = budget(models, scene, ms=12)
    assert (result.verdict, result.platform) == ("over", "Handheld")
    assert result.max_counts["actors"].count == pytest.approx(30, abs=1)
    assert list(result.to_frame()["verdict"]) == ["fits", "over"]
    own_rate = settings_from(ms=12, platform_fps={"handheld": 30})
    assert budget(models, scene, own_rate).verdict == "fits"


def test_a_kind_that_one_platform_never_counted_cannot_pass(model):
    models = {"PC": model, "Handheld": fitted(table(actors=0.1))}
    result = budget(models, {"actors": 50, "props": 50}, ms=50)
    assert (result.verdict, result.platform) == ("unsure", "Handheld")


def test_the_change_since_an_earlier_model_is_at_the_same_counts(model):
    owners = {name: {"kinds": name, "allowance": 9} for name in ("actors", "props")}
    earlier = fitted(table(seed=5, actors=0.08, props=0.02))
    result = budget(model, {"actors": 50, "props": 50}, ms=50, owners=owners, earlier=earlier)
    assert 0.95 < result.change.low < result.change.ms < result.change.high < 1.05
    assert [account.change.ms for account in result.owners] == pytest.approx([1, 0], abs=0.05)


@pytest.mark.parametrize(
    ("labels", "called"), [({"config": "DebugGame"}, "debug"), ({"editor": "1"}, "editor")]
)
def test_an_editor_or_debug_capture_is_called_that(model, labels, called):
    result = budget(msgspec.structs.replace(model, labels=labels | {"cpu": "A|Zen 2"}), fps=60)
    assert called in codes(result)
    assert (result.hardware, called in result.config.lower()) == ("Zen 2", True)


def test_a_failed_backtest_lets_no_scene_fit_and_withholds_the_most_that_fit(play):
    failed = with_finding(play, "misfit", "ms")
    scenes = {"Town": play.typical, "Cave": dict.fromkeys(play.counts, 1e5)}
    assert budget(play, play.typical, fps=10).verdict == "fits"
    for cell, verdict in zip(
        budget(failed, fps=10, scenes=scenes).sheet, ["unsure", "over"], strict=True
    ):
        assert (cell.verdict, "misfit" in codes(cell)) == (verdict, True)
        assert {most.count for most in cell.max_counts.values()} == {None}
    recorded = budget(failed, fps=10)
    assert (recorded.verdict, recorded.ms) == ("fits", budget(play, fps=10).ms)
    assert "misfit" in codes(recorded)
    assert {most.note for most in recorded.max_counts.values()} == {"the fit failed its backtest"}


def test_an_owner_cannot_pass_on_a_thread_that_failed_its_backtest(unreal):
    owners = {"AI": {"kinds": "Enemy", "allowance": {"game": 99, "GPUTime": 99}}}
    result = budget(with_finding(unreal, "misfit", "GPUTime"), fps=10, owners=owners)
    assert [account.verdict for account in result.owners] == ["fits", "unsure"]
    assert (result.frame_verdict, result.verdict) == ("fits", "unsure")


def test_a_misfit_on_a_channel_that_does_not_decide_the_frame_stops_nothing(unreal):
    minor = msgspec.structs.replace(unreal, threads=["GameThreadTime"])
    result = budget(with_finding(minor, "misfit", "GPUTime"), {"Enemy": 100}, fps=10)
    assert (result.verdict, "misfit" in codes(result)) == ("fits", False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a target"),
        ({"fps": 60, "ms": 10}, "both"),
        ({"fps": 0}, "'fps' cannot be used"),
        ({"fps": float("nan")}, "'fps' cannot be used"),
        ({"ms": 10, "reserve": "100%"}, "leaves nothing"),
        ({"ms": 10, "reserve": -1}, "should be written"),
        ({"ms": 10, "percentile": 0.95}, "write 95"),
        ({"ms": 10, "scenes": {"Town": {"actor": 1}}}, "scene 'Town'.*Did you mean 'actors'"),
        ({"ms": 10, "scenes": {"Town": {"actors": -1}}}, "scene 'Town'.*not a count"),
        ({"ms": 10, "scenes": {"Town": {}}, "scene": "Twon"}, "Did you mean 'Town'"),
        ({"ms": 10, "owners": {"AI": {"kinds": "actor", "allowance": 1}}}, "'actors'"),
        ({"ms": 10, "owners": {"AI": {"kinds": "actors", "allowance": {"gpu": 1}}}}, "thread"),
    ],
)
def test_a_slip_is_refused_with_the_way_out(model, options, message):
    with pytest.raises(FramecostError, match=message):
        budget(model, **options)


def test_slow_frames_that_only_heavy_scenes_had_keep_such_scenes_from_fitting():
    capture = simulate(make_game(1, kinds=1), Play(frames=12_000), 1)
    count = capture.iloc[:, 1]
    heavy = count >= count.quantile(0.95)
    doubled = heavy & (np.random.default_rng(0).random(len(count)) < 0.2)
    frames = capture["ms"] * np.where(doubled, 1.5, 1)
    model = framecost.fit(capture.assign(ms=frames))
    result = budget(model, {count.name: count[heavy].mean()}, ms=0.95 * frames[heavy].quantile(0.9))
    assert result.verdict != "fits"
    assert budget(model, model.typical, ms=1.2 * model.predict().ms).verdict == "fits"
