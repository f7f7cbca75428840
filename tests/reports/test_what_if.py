"""The what-if as a meeting uses it, in Chromium."""

import json
import shlex
from functools import cache
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import framecost
from benchmarks.slow_frames import make_run
from framecost.reports import files
from framecost.reports.budget_words import HEADLINES
from tests import meetings
from tests.budgets.test_budget import fitted, table
from tests.reports.test_report_page import numbers

CONFIG = {
    "fps": 60,
    "platform_fps": {"Deck": 45},
    "scenes": {"Town": {"npcs": 60}, "Siege": {"npcs": 150, "props": 600, "torches": 40}},
    "owners": {"AI": {"timers": "ai_ms", "allowance": 6}},
}
FOLLOW_LINK = "to => new Promise(done => { onhashchange = () => done(); location.hash = to; })"
EXITS = {"fits": 0, "over": 1, "unsure": 3}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meeting")
    for name in ("PC", "Deck"):
        meetings.platform(name).save(folder / "models" / f"{name}.json")
    return framecost.report(folder / "models" / "*.json", folder / "report", CONFIG)


@pytest.fixture
def page(opened, written):
    return opened(written)


def count(page, kind):
    return page.get_by_role("spinbutton", name=kind, exact=True)


def look(page):
    """The controls, the answer and the scenes that are compared."""
    values = page.eval_on_selector_all("#bench :is(input, select)", "all => all.map(e => e.value)")
    return values, page.inner_text(".answer"), page.inner_text("#compared")


def decide(page):
    page.select_option("#platform", "PC")
    count(page, "npcs").fill("70")
    page.fill("#fps", "50")
    page.select_option("#measure", "p99")
    page.fill("#name", "Plan A")
    page.get_by_role("button", name="Keep").click()
    count(page, "npcs").fill("300")
    page.fill("#name", "Plan B")


def compared(page):
    return page.locator("#compared .cell .badge").all_inner_texts()


@cache
def any_plots():
    model = meetings.platform("PC")
    return files.draw_plots(
        model, framecost.budget(model, fps=60), [], dict.fromkeys(model.counts, "#000000"), {}
    )


edits = st.fixed_dictionaries(
    {
        "fps": st.none() | st.sampled_from(["25", "60", "144"]),
        "reserve": st.sampled_from(["0", "2 ms", "15%"]),
        "statistic": st.sampled_from(["50", "95", "99", "mean"]),
        "counts": meetings.counts,
    }
)


@settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(meetings.meetings(), st.lists(edits, min_size=3, max_size=3))
def test_the_pages_verdicts_are_the_commands(opened, tmp_path_factory, monkeypatch, meeting, edits):
    plots, folder = any_plots(), tmp_path_factory.mktemp("random")
    monkeypatch.setattr(files, "draw_plots", lambda *_: plots)
    models, config = meeting
    result = framecost.budget(models, config=config)
    page = opened(framecost.report(models, folder, config))
    assert page.inner_text("#verdict") == page.inner_text("h1 strong")[:-1]
    assert page.inner_text("#verdict") == HEADLINES[result.verdict]
    if result.owners or result.sheet[1:]:
        badges = page.locator("#sheet .cell > .badge").all_inner_texts()
        assert badges == [cell.verdict for cell in result.sheet]
    starts = page.locator("#start option").all_text_contents()
    for at, edit in enumerate(edits):
        typed = [[kind, str(n)] for kind, n in edit["counts"].items()]
        state = edit | {
            "scene": {"name": f"Plan {at}", "start": starts[at % len(starts)], "edits": typed}
        }
        page.evaluate(FOLLOW_LINK, f"#what-if={quote(json.dumps(state))}")
        assert page.is_hidden("#unread")
        (folder / "what-if.yaml").write_text(page.text_content("#config"), "utf-8")
        scene = page.evaluate(
            "judgeRow(state.scene).cells[0].recorded ? state.scene.start : nameOf(state.scene)"
        )
        sheet = framecost.budget(models, config=folder / "what-if.yaml", scene=scene).sheet
        assert compared(page) == [cell.verdict for cell in sheet]
        cell = next(cell for cell in sheet if cell.platform == page.input_value("#platform"))
        assert edit["counts"].items() <= ({"torches": 0} | cell.counts | cell.missing).items()
        assert page.is_visible("#extrapolated") == cell.extrapolated
        if cell.owners:
            verdicts = [cell.frame_verdict, *(each.verdict for each in cell.owners)]
            assert page.locator("#accounts .badge").all_inner_texts()[: len(verdicts)] == verdicts
            spends = page.locator("#accounts .spend").all_inner_texts()[1:]
            for text, each in zip(spends, cell.owners, strict=False):
                both = [each.spend.ms, each.allowance_ms][each.spend.ms is None :]
                assert numbers(text) == pytest.approx(both, rel=0.01, abs=1e-4)


def test_an_owner_over_its_allowance_is_over_in_the_sheet_the_summary_and_the_what_if(
    page, written
):
    assert (written.budget.verdict, written.budget.frame_verdict) == ("over", "fits")
    assert page.inner_text("#verdict") == "Over budget"
    assert page.locator("#sheet .cell > .badge").all_inner_texts() == [
        "fits",
        "fits",
        "over",
        "fits",
    ]
    summary = (written.files[0].parent / "summary.md").read_text("utf-8")
    assert "| Siege | Deck | in all | over |" in summary
    page.select_option("#start", "Siege, cut")
    assert compared(page) == ["fits", "fits"]


def test_back_a_reload_a_link_and_a_section_link_all_keep_the_meeting(page, browser):
    decide(page)
    before = look(page)
    assert page.inner_text("#verdict") == "Over budget"
    page.get_by_role("link", name="Budget sheet").click()
    page.goto("about:blank")
    page.go_back()
    assert look(page) == before
    page.reload()
    assert look(page) == before
    other = browser.new_page()
    other.goto(page.url)
    assert look(other) == before
    other.close()


def test_back_within_the_page_restores_the_controls_with_their_answer(page):
    fresh = look(page)
    page.get_by_role("link", name="What if").click()
    decide(page)
    page.go_back()
    page.wait_for_selector("text=Plan A", state="detached")
    assert look(page) == fresh


def test_another_platform_shows_the_same_scene_target_and_percentile(page):
    decide(page)
    page.select_option("#platform", "Deck")
    typed = (
        count(page, "npcs").input_value(),
        page.input_value("#fps"),
        page.input_value("#measure"),
    )
    assert typed == ("300", "50", "p99")
    scene = CONFIG["scenes"]["Siege"] | {"npcs": 300}
    result = framecost.budget(meetings.platform("Deck"), scene, fps=50, percentile=99)
    assert numbers(page.inner_text("#frame")) == pytest.approx([result.ms], rel=0.01)


def test_kept_scenes_are_compared_printed_edited_and_removed(page):
    decide(page)
    assert compared(page) == ["fits", "fits", "over", "over"]
    page.emulate_media(media="print")
    assert "Siege with npcs = 70" in page.inner_text("#what-if")
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Edit Plan A").click()
    assert (count(page, "npcs").input_value(), compared(page)) == ("70", ["fits", "fits"])
    count(page, "npcs").fill("80")
    assert "Plan A, edited" in page.text_content("#config")
    page.get_by_role("button", name="Remove Plan A").click()
    assert "npcs = 70" not in page.inner_text("#compared")


def run_export(page, command, folder):
    page.click("#export summary")
    with page.expect_download() as saved:
        page.click("#download")
    saved.value.save_as(folder / saved.value.suggested_filename)
    return command(*shlex.split(page.text_content("#command"))[1:], cwd=folder).returncode


def test_the_exported_config_and_command_give_the_verdict_whatever_the_name(page, command, written):
    decide(page)
    page.fill("#name", name := '-x "it\'s" $(id): #1 \u2028 é')
    folder = written.files[0].parent
    assert run_export(page, command, folder) == EXITS["over"]
    sheet = framecost.budget(
        folder.parent / "models" / "*.json", config=folder / "what-if.yaml"
    ).sheet
    assert [cell.verdict for cell in sheet] == compared(page)
    assert [cell.scene for cell in sheet[::2]] == ["Plan A", name]


def test_without_owners_the_command_stands_alone(opened, command, samples, tmp_path):
    framecost.fit(samples / "godot_play.csv", output=tmp_path, fps=120)
    page = opened(tmp_path / "report.html")
    assert (
        page.text_content("#command") == "framecost budget . --fps 120 --reserve 0 --percentile 95"
    )
    count(page, "actors").fill("60")
    assert (compared(page), "-c" in page.text_content("#command")) == (["fits"], False)
    assert run_export(page, command, tmp_path) == EXITS["fits"]


def test_a_joint_cost_is_one_part_whose_sliders_move_together(opened, tmp_path):
    data = table(actors=0.1, props=0.02)
    model = fitted(data.assign(guns=2 * data["actors"] + 10))
    page = opened(framecost.report(model, tmp_path, counts={"actors": 50, "props": 50}, ms=10))
    count(page, "guns").fill("190")
    assert (count(page, "actors").input_value(), page.inner_text("#verdict")) == (
        "90",
        "Over budget",
    )
    assert numbers(page.inner_text("#frame")) == pytest.approx([12], rel=0.01)
    parts = page.eval_on_selector_all("#stack i", "all => all.map(part => part.title)")
    assert [part.rpartition(" ")[0] for part in parts] == ["actors + guns", "props", "overhead"]


@pytest.mark.parametrize(
    ("field", "text", "message"),
    [
        ("#reserve", "a lot", 'The reserve "a lot" should be written'),
        ("#reserve", "", "should be written"),
        ("#reserve", "100%", "leaves nothing"),
        ("#fps", "0", "Give a target"),
        ("#count-0", "-5", "a count of 0 or more"),
        ("#count-0", "", "a count of 0 or more"),
    ],
)
def test_wrong_input_is_named_and_gets_no_verdict(page, field, text, message):
    page.fill(field, text)
    assert message in page.inner_text("#problems")
    assert {page.inner_text("#verdict").lower(), *compared(page)} == {"no verdict"}
    assert (page.is_hidden("#frame"), page.text_content("#config")) == (True, "")


@pytest.mark.parametrize(
    "state", ["%7B%22sc", '{"scene":{"name":"","start":"Gone","edits":[]}}', '{"kept":3}']
)
def test_a_link_that_cannot_be_read_says_so(page, state):
    page.goto(f"{page.url}#what-if={state}")
    page.wait_for_selector("#unread")
    assert page.inner_text("#verdict") == "Over budget"


def test_extrapolated_says_why(page):
    count(page, "npcs").fill("900")
    assert "npcs = 900 is outside the" in page.inner_text("#why")


def test_each_of_160_kinds_can_be_found_and_changed(opened, tmp_path):
    model = meetings.crowd(160)
    page = opened(framecost.report(model, tmp_path, counts=model.typical, fps=60))
    page.click("#more summary")
    kind = page.locator("#smaller label").last.inner_text()
    page.fill("#find", kind.upper())
    assert page.locator("#smaller .slider:visible").count() == 1
    count(page, kind).fill("9000")
    result = framecost.budget(model, model.typical | {kind: 9000}, fps=60)
    assert page.inner_text("#verdict") == HEADLINES[result.verdict]
    assert numbers(page.inner_text("#frame")) == pytest.approx([result.ms], rel=0.01)


def test_pooled_assets_and_their_owners_are_judged_as_the_command_does(opened, tmp_path):
    model, catalogue = meetings.level()
    scene = dict.fromkeys(catalogue.index, 3)
    options = {"fps": 60, "owners": {"Flora": {"groups": {"category": "Tree"}, "allowance": "25%"}}}
    page = opened(framecost.report(model, tmp_path, counts=scene, **options))
    page.click("#more summary")
    for number, extrapolated in ((12, False), (400, True)):
        count(page, "SM_Tree_1").fill(str(number))
        result = framecost.budget(model, scene | {"SM_Tree_1": number}, **options)
        assert page.inner_text("#verdict") == HEADLINES[result.verdict]
        assert ("assets take" in page.inner_text("#why"), result.extrapolated) == (
            extrapolated,
        ) * 2
        assert numbers(page.inner_text("#interval")) == pytest.approx(
            [result.low, result.high], rel=0.01
        )
        spend = page.evaluate(
            "(({low, high}) => [low, high])(judgeRow(state.scene).cells[0].owners[0])"
        )
        assert spend == pytest.approx(
            [result.owners[0].spend.low, result.owners[0].spend.high], rel=1e-4
        )


def test_owners_of_curved_and_joint_timers_spend_what_the_command_says(opened, tmp_path):
    owners = {name: {"timers": name, "allowance": 2} for name in ("ai_ms", "physics_ms")}
    model, config = meetings.traffic(), {"fps": 60, "owners": owners}
    page = opened(framecost.report(model, tmp_path, config, counts={"npcs": 100, "lights": 10}))
    for npcs, cars, verdict in ((30, 0, "fits"), (190, 70, "over")):
        count(page, "npcs").fill(str(npcs))
        count(page, "cars").fill(str(cars))
        result = framecost.budget(model, {"npcs": npcs, "cars": cars, "lights": 10}, config)
        assert count(page, "wheels").input_value() == str(4 * cars)
        assert (result.verdict, page.inner_text("#verdict")) == (verdict, HEADLINES[verdict])
        spends = page.locator("#accounts .spend").all_inner_texts()[1:]
        assert [numbers(text)[0] for text in spends] == pytest.approx(
            [each.spend.ms for each in result.owners], abs=0.01
        )


def test_slow_frames_of_a_boss_are_judged_as_the_command_does(opened, tmp_path):
    model = framecost.fit(make_run("a boss, on 10% of its frames", 1002, 0))
    config = {"ms": round(model.predict().ms + 8)}
    page = opened(framecost.report(model, tmp_path, config, counts=model.typical))
    for bosses, verdict in ((0, "fits"), (1, "over")):
        count(page, "boss").fill(str(bosses))
        result = framecost.budget(model, model.typical | {"boss": bosses}, config)
        assert (result.verdict, page.inner_text("#verdict")) == (verdict, HEADLINES[verdict])
        assert numbers(page.inner_text("#interval")) == pytest.approx(
            [result.low, result.high], rel=0.01
        )
