"""Checks of a page that is open in a browser."""

from itertools import combinations

PLOT_TEXTS = """() => [...document.querySelectorAll(".axes text")]
    .map(text => ({box: text.getBoundingClientRect().toJSON(), words: text.textContent,
                   px: parseFloat(getComputedStyle(text).fontSize)}))
    .filter(text => text.box.width)"""


def overlap(a, b):
    """A text's box is taller than its letters, so boxes may share a few pixels of height."""
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 0 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 3


def assert_plots_are_legible(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for media, width, least_px in (("screen", 1280, 12), ("screen", 390, 11), ("print", 688, 9.5)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        texts = page.evaluate(PLOT_TEXTS)
        assert min(text["px"] for text in texts) >= least_px
        assert not [t["words"] for t in texts if t["box"]["left"] < -1 or t["box"]["right"] > width]
        pairs = combinations(texts, 2)
        assert not [(a["words"], b["words"]) for a, b in pairs if overlap(a["box"], b["box"])]


LAYOUT_FAULTS = """phone => {
  const width = document.documentElement.clientWidth, faults = [];
  const box = (node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return range.getBoundingClientRect();
  };
  if (document.documentElement.scrollWidth > width) faults.push("the page is too wide");
  for (const row of document.querySelectorAll("tr")) {
    const cells = [...row.cells].filter((cell) => cell.checkVisibility() && cell.innerText.trim());
    for (const cell of cells) {
      const text = box(cell), own = cell.getBoundingClientRect();
      const spills = text.left < own.left - 1 || text.right > own.right + 1;
      if (spills) faults.push(`spills: ${cell.innerText}`);
    }
    // A phone may scroll a wide table, but must show a figure beside each name.
    const last = cells.slice(0, phone ? 2 : undefined).at(-1);
    if (last && box(last).right > width + 1) faults.push(`cut off: ${row.innerText}`);
  }
  for (const each of document.querySelectorAll(".cell, .cell .spend, #threads td, .kinds td")) {
    if (each.getBoundingClientRect().right > width + 1) faults.push(`cut off: ${each.innerText}`);
  }
  return faults;
}"""

FAINT_TEXTS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const lightness = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((each) => (each / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  // Text on a bar has the bar behind it, which no style tells.
  const texts = [...document.querySelectorAll("body :not(script, option, text.wide-only)")]
    .filter((each) => each.checkVisibility() && each.firstChild?.data?.trim());
  return texts.filter((each) => {
    const ink = getComputedStyle(each)[each.tagName === "text" ? "fill" : "color"];
    return Math.abs(Math.log(lightness(ink) / lightness(behind(each)))) < Math.log(4.5);
  }).map((each) => each.textContent);
}"""


def assert_page_is_legible(page):
    """Figures stay in their columns and in view, and text stands out in light and in dark."""
    page.emulate_media(media="print", color_scheme="dark")
    folded = "details:not(.screen-only) > :not(summary)"
    assert page.eval_on_selector_all(folded, "all => all.every(each => each.checkVisibility())")
    paper = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for media, width in (("print", 688), ("screen", 390), ("screen", 1280)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert not (faults := page.evaluate(LAYOUT_FAULTS, width == 390)), (width, faults[:3])
    assert page.evaluate(paper) != "rgb(255, 255, 255)"
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        assert not (faint := page.evaluate(FAINT_TEXTS)), (scheme, faint[:3])
