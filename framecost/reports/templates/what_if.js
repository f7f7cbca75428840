// The what-if's controls. They and the answer are all drawn from `state`, which the address holds too.
const byId = (id) => document.getElementById(id);
const bench = JSON.parse(byId("workbench").textContent);
const HEADLINES = { fits: "Fits", over: "Over budget", unsure: "Unsure" };
const FIRST_SLIDERS = 8;
const MOST_REASONS = 3;
const ADDRESS = "#what-if=";
// A scene is {name, start, edits}: its edits are pairs of a slider's key and the text that was typed.
// An edited recorded play also has a `basis`: the statistic for which its other counts stand.
const FRESH = {
  platform: bench.platform, fps: null, reserve: bench.reserve, statistic: bench.statistics[0],
  scene: { name: "", start: bench.scenes[0], edits: [] }, kept: [],
};
let state, shownPlatform, sliderRows;

const nameOf = (scene) => scene.name.trim() || (scene.edits.length ? `${scene.start}, edited` : scene.start);

function figure(value, most = 3) {
  if (!(Math.abs(value) < 1e20)) return "unknown";
  const digits = Math.abs(value) < 10 ** (most - 1)
    ? { minimumSignificantDigits: most, maximumSignificantDigits: most }
    : { maximumFractionDigits: 0 };
  return value.toLocaleString("en", digits);
}
const millis = (value) => (Number.isFinite(value) ? `${figure(value)}\u00a0ms` : "unknown");

function size(bytes) {
  if (!Number.isFinite(bytes)) return "unknown";
  const power = [3, 2, 1].find((each) => bytes >= 1024 ** each) ?? 0;
  return `${figure(bytes / 1024 ** power)}\u00a0${["B", "KB", "MB", "GB"][power]}`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const badge = (verdict) => element("span", { className: `badge ${verdict ?? ""}` }, verdict ?? "no verdict");

// Each colour's time on the bottleneck. Taking its kinds out last, and putting them in first, shares a product evenly.
function splitFrame({ platform, counts, bottleneck, steady, frame }) {
  const only = (kept) => bottleneck.timeAt(platform.sliders.map(({ colour }, at) => counts[at] * kept(colour)));
  const colours = new Set(platform.sliders.map(({ colour }) => colour).filter((colour) => colour !== bench.colours.others));
  const parts = [...colours].map((colour) => [
    platform.sliders.filter((each) => each.colour === colour).map((each) => each.label).join(" + "), colour,
    (bottleneck.ms - only((its) => its !== colour) + only((its) => its === colour) - only(() => false)) / 2,
  ]);
  const overhead = platform.overheads_ms[bottleneck.name] + platform.gap_ms;
  return [
    ...parts, ["other kinds", bench.colours.others, steady - overhead - sum(parts.map(([, , ms]) => ms))],
    ["overhead", bench.colours.overhead, overhead], ["slow frames", bench.colours["slow frames"], frame.ms - steady],
  ].filter(([, , ms]) => ms > frame.ms / 1000);
}

function drawBar(now) {
  const { ms, low, high, limit } = now.frame;
  const end = 1.04 * Math.max(limit, ms || 0, Math.min(high, 2 * ms) || 0);
  const percent = (time) => `${Math.min(100, Math.max(0, (100 * time) / end)) || 0}%`;
  const parts = splitFrame(now), scale = ms / sum(parts.map(([, , time]) => time));
  byId("stack").replaceChildren(...parts.map(([name, colour, time]) =>
    element("i", { title: `${name} ${millis(time)}`, style: `background:${colour};width:${percent(time * scale)}` })));
  byId("whisker").hidden = Number.isNaN(high);
  Object.assign(byId("whisker").style, { left: percent(low), right: percent(end - high) });
  byId("stack").parentNode.style.setProperty("--budget", percent(limit));
}

function explain({ platform, recorded, frame, supported, extrapolated }) {
  const against = `against a budget of ${millis(frame.limit)}.`;
  const basis = recorded ? `As it was recorded, ${against} Change a count to predict a scene.`
    : Number.isNaN(frame.ms) ? "The captures cannot tell what this scene takes."
      : platform.misfit ? "The fit failed its backtest, so no predicted scene can pass."
        : !supported ? "This rests on something that was not measured, so it cannot pass."
          : `The predicted ${platform.means_only ? "mean " : ""}frame, ${against}`;
  const more = extrapolated.length > MOST_REASONS ? ["So are others."] : [];
  return [basis, ...extrapolated.slice(0, MOST_REASONS), ...more].join(" ");
}

// The frame, each owner and each memory column, as [name, verdict, figures].
function listAccounts({ platform, frame, owners, memory }) {
  const threads = Object.keys(platform.threads).length > 1;
  const spend = ({ ms, limit }) => `${millis(ms)} of ${millis(limit)}`;
  return [
    ["frame", frame.verdict, spend(frame)],
    ...owners.map((each) => [threads ? `${each.owner} on ${each.thread}` : each.owner, each.verdict, spend(each)]),
    ...memory.map(({ column, verdict, peak, limit, bytes_each }) =>
      [column, verdict, size(peak * bytes_each) + (limit === null ? "" : ` of ${size(limit * bytes_each)}`)]),
    ...(platform.memory_missing ? [["memory", "unsure", "not logged"]] : []),
  ];
}

function drawAnswer(now) {
  Object.assign(byId("verdict"), { className: `badge ${now.verdict ?? ""}`, textContent: HEADLINES[now.verdict] ?? "No verdict" });
  byId("problems").textContent = now.problems.join(" ");
  byId("figures").hidden = byId("frame").hidden = !now.verdict;
  byId("extrapolated").hidden = !now.extrapolated?.length;
  if (!now.verdict) return;
  const { ms, low, high, limit } = now.frame, accounts = listAccounts(now);
  byId("frame").textContent = Number.isNaN(ms) && high ? `at most ${millis(high)}` : millis(ms);
  const digits = [3, 4].find((most) => figure(low, most) !== figure(high, most)) ?? 5;
  byId("interval").textContent = Number.isNaN(high) ? "unknown" : `${figure(low, digits)} to ${figure(high, digits)} ms`;
  byId("headroom").textContent = (limit > ms ? "+" : "") + millis(limit - ms);
  byId("steady").textContent = millis(now.steady);
  byId("steady").parentNode.hidden = now.recorded;
  byId("bottleneck").textContent = Number.isNaN(ms) ? "unknown" : now.bottleneck.name;
  byId("bottleneck").parentNode.hidden = Object.keys(now.platform.threads).length < 2;
  byId("accounts").replaceChildren(...(accounts.length > 1 ? accounts : []).map(([name, verdict, figures]) =>
    element("li", {}, element("span", {}, name), element("span", { className: "spend" }, figures, verdict ? badge(verdict) : ""))));
  byId("why").textContent = explain(now);
  drawBar(now);
}

function describeEdits({ start, edits }) {
  const changes = edits.map(([key, count]) => `${key} = ${count || "?"}`).join(", ");
  return edits.length ? `${start} with ${changes}` : start;
}

function drawComparison(rows) {
  byId("compared").replaceChildren(...rows.map(({ name, scene, cells }, at) => {
    const isKept = at < state.kept.length;
    const button = (text, onclick) => element("button", { type: "button", className: "screen-only", ariaLabel: `${text} ${name}`, onclick }, text);
    const actions = !isKept ? [] : [
      button("Edit", () => change({ scene })),
      button("Remove", () => change({ kept: state.kept.filter((each) => each !== scene) })),
    ];
    const answers = cells.map((cell) => {
      const failing = cell.verdict ? listAccounts(cell).slice(1).filter(([, verdict]) => verdict && verdict !== "fits") : [];
      const notes = [...failing.map(([who, verdict]) => `${who} ${verdict}`), ...(cell.extrapolated?.length ? ["extrapolated"] : [])];
      return element("div", { className: "cell" }, element("b", {}, cell.platform.platform), " ", badge(cell.verdict), " ",
        element("span", { className: "spend" }, cell.verdict ? listAccounts(cell)[0][2] : ""),
        element("small", {}, [...notes, ...cell.problems].join(", ")));
    });
    const verdict = cells.every((cell) => cell.verdict) ? worst(cells.map((cell) => cell.verdict)) : null;
    return element("div", { className: "scene" },
      element("h4", {}, name, " ", badge(verdict), isKept ? "" : element("small", { className: "screen-only" }, " not kept"), ...actions),
      element("p", { className: "note" }, describeEdits(scene) === name ? "" : describeEdits(scene)),
      element("div", { className: "cells" }, ...answers));
  }));
}

function drawExport(rows, current) {
  const usable = rows.every((row) => row.cells.every((cell) => cell.verdict));
  byId("command").textContent = usable ? writeCommand(current, state) : "Mend the input first.";
  byId("config").textContent = usable ? writeConfig(rows, state) : "";
  byId("download").href = `data:text/yaml;charset=utf-8,${encodeURIComponent(byId("config").textContent)}`;
  byId("download").hidden = !usable;
}

// Kinds that only moved together keep their mix, since no other has a known cost.
function editCount({ platform, start }, at, text) {
  const sliders = [...platform.sliders, ...platform.sums], edits = new Map(state.scene.edits).set(sliders[at].key, text);
  const joint = new Map(platform.joints.find((mix) => mix.some(([place]) => place === at)));
  for (const [place, step] of text === "" ? [] : joint) {
    const moved = start.counts[place] + ((Number(text) - start.counts[at]) * step) / joint.get(at);
    // What rounding leaves of a zero would be a mix that was never measured.
    const count = Math.max(Math.abs(moved) < 1e-6 * sliders[place].max ? 0 : moved, Math.min(sliders[place].min, 0));
    if (place !== at) edits.set(sliders[place].key, String(count >= 1000 ? Math.round(count) : Number(count.toPrecision(4))));
  }
  editScene({ edits: [...edits], basis: start.statistic ?? undefined });
}

function makeSlider(platform, slider, at) {
  const row = byId("slider").content.firstElementChild.cloneNode(true);
  const [range, number] = row.querySelectorAll("input");
  const first = Math.min(slider.min, 0), place = (count) => (count - first) / (slider.end - first);
  row.querySelector("span").textContent = slider.label;
  row.querySelector("label").htmlFor = number.id = `count-${at}`;
  row.style.cssText = `--kind:${slider.colour};--from:${place(slider.min)};--to:${place(slider.max)}`;
  Object.assign(range, { min: first, max: slider.end, step: slider.step, ariaLabel: `${slider.name} slider` });
  range.title = `Measured from ${amount(slider.min)} to ${amount(slider.max)}`;
  number.min = first;
  row.oninput = ({ target }) => editCount(resolve(platform, state.scene, bench.statistics.indexOf(state.statistic)), at, target.value);
  return row;
}

function makeSliders(platform) {
  sliderRows = [...platform.sliders, ...platform.sums].map((slider, at) => makeSlider(platform, slider, at));
  const rows = [...sliderRows.slice(platform.sliders.length), ...sliderRows.slice(0, platform.sliders.length)];
  const more = rows.length > FIRST_SLIDERS + 2 ? rows.splice(FIRST_SLIDERS) : [];
  byId("sliders").replaceChildren(...rows);
  byId("smaller").replaceChildren(...more);
  byId("more").firstElementChild.textContent = `${more.length} smaller kinds`;
  byId("more").hidden = !more.length;
  const { held } = platform, rest = held.length > 4 ? ` and ${amount(held.length - 4)} more` : "";
  byId("held").textContent = held.length ? `Held at the scene's counts: ${held.slice(0, 4).join(", ")}${rest}.` : "";
  byId("tied").hidden = !platform.tied.length;
  byId("joint").hidden = !platform.joints.length;
  shownPlatform = platform;
}

// A control that has its value already is left alone, so that typing in it is not disturbed.
function show(control, value) {
  if (control.value !== String(value)) control.value = value;
}

function drawControls({ platform, counts }) {
  if (platform !== shownPlatform) makeSliders(platform);
  const edits = new Map(state.scene.edits), wanted = byId("find").value.trim().toLowerCase();
  [...platform.sliders, ...platform.sums].forEach(({ key, name }, at) => {
    const [range, number] = sliderRows[at].querySelectorAll("input");
    show(range, counts[at] || 0);
    show(number, edits.get(key) ?? (counts[at] % 1 === 0 || counts[at] >= 100 ? Math.round(counts[at]) : Number(counts[at].toPrecision(3))));
    sliderRows[at].classList.toggle("edited", edits.has(key));
    sliderRows[at].hidden = sliderRows[at].parentNode === byId("smaller") && !name.toLowerCase().includes(wanted);
  });
  bench.platforms.forEach((each, at) => { byId("platform").options[at].disabled = !each.starts.some(({ name }) => name === state.scene.start); });
  byId("platform").selectedIndex = bench.platforms.indexOf(platform);
  byId("start").selectedIndex = bench.scenes.indexOf(state.scene.start);
  byId("measure").selectedIndex = bench.statistics.indexOf(state.statistic);
  show(byId("fps"), state.fps ?? Number((1000 / platform.frame_ms).toPrecision(6)));
  show(byId("reserve"), state.reserve);
  show(byId("name"), state.scene.name);
  byId("name").placeholder = nameOf(state.scene);
}

const judgedRows = new WeakMap();
function judgeRow(scene) {
  const settings = JSON.stringify([state.fps, state.reserve, state.statistic]);
  if (judgedRows.get(scene)?.settings !== settings) {
    judgedRows.set(scene, { settings, scene, cells: bench.platforms.map((each) => judge(each, scene, state)).filter(Boolean) });
  }
  return judgedRows.get(scene);
}

function draw() {
  const rows = state.kept.map((scene) => ({ ...judgeRow(scene), name: nameOf(scene) }));
  let current = rows.find((row) => JSON.stringify(row.scene) === JSON.stringify(state.scene));
  if (!current) {
    // A kept scene that is being edited stands beside its old version, until it is kept again.
    let name = nameOf(state.scene);
    while (rows.some((row) => row.name === name)) name += ", edited";
    rows.push((current = { ...judgeRow(state.scene), name }));
  }
  const now = current.cells.find((cell) => cell.platform.platform === state.platform) ?? current.cells[0];
  drawControls(now);
  drawAnswer(now);
  drawComparison(rows);
  drawExport(rows, current);
}

function writeAddress() {
  const text = JSON.stringify(state);
  try {
    history.replaceState(null, "", text === JSON.stringify(FRESH) ? "#" : ADDRESS + encodeURIComponent(text));
  } catch {
    // Some browsers refuse many changes in a short time. The next one makes up for it.
  }
}

function change(changes) {
  state = { ...state, ...changes };
  byId("unread").hidden = true;
  draw();
  writeAddress();
}

// Whether a state from an address is of this report, whatever was done to the link.
function isUsable({ fps, reserve, statistic, scene, kept }) {
  const keys = new Set(bench.platforms.flatMap((each) => [...each.sliders, ...each.sums]).map(({ key }) => key));
  const isText = (value) => typeof value === "string";
  return isText(fps ?? "") && isText(reserve) && bench.statistics.includes(statistic) && [scene, ...kept].every(({ name, start, edits, basis = 0 }) =>
    isText(name) && Number.isInteger(basis) && basis in bench.statistics && bench.scenes.includes(start) && edits.every(([key, count]) => keys.has(key) && isText(count)));
}

function readAddress() {
  let read = FRESH;
  try {
    if (location.hash.startsWith(ADDRESS)) read = { ...FRESH, ...JSON.parse(decodeURIComponent(location.hash.slice(ADDRESS.length))) };
    if (!isUsable(read)) read = null;
  } catch {
    read = null;
  }
  state = read ?? FRESH;
  byId("unread").hidden = Boolean(read);
  draw();
}

const editScene = (changes) => change({ scene: { ...state.scene, ...changes } });
for (const [id, texts, choose] of [
  ["platform", bench.platforms.map((each) => each.platform), (at) => change({ platform: bench.platforms[at].platform })],
  ["start", bench.scenes, (at) => editScene({ name: "", start: bench.scenes[at], edits: [], basis: undefined })],
  ["measure", bench.statistics.map((each) => each.replace(/^\d/, "p$&")), (at) => change({ statistic: bench.statistics[at] })],
]) {
  byId(id).append(...texts.map((text) => new Option(text)));
  byId(id).parentNode.hidden = texts.length < 2;
  byId(id).oninput = ({ target }) => choose(target.selectedIndex);
}
byId("fps").oninput = ({ target }) => change({ fps: target.value });
byId("reserve").oninput = ({ target }) => change({ reserve: target.value });
byId("name").oninput = ({ target }) => editScene({ name: target.value });
byId("find").oninput = draw;
byId("again").onclick = () => change({ ...FRESH, platform: state.platform, kept: state.kept, scene: { ...FRESH.scene, start: state.scene.start } });
byId("keep").onsubmit = (event) => {
  event.preventDefault();
  const name = nameOf(state.scene), at = state.kept.findIndex((each) => nameOf(each) === name);
  change({ kept: at < 0 ? [...state.kept, state.scene] : state.kept.with(at, state.scene) });
};
byId("controls").onsubmit = (event) => event.preventDefault();
byId("controls").onchange = writeAddress;
// A link to a section must not take the state out of the address.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.onclick = (event) => {
    if (!location.hash.startsWith(ADDRESS)) return;
    event.preventDefault();
    byId(link.hash.slice(1)).scrollIntoView();
  };
}
addEventListener("hashchange", readAddress);
addEventListener("pageshow", readAddress);
readAddress();
byId("bench").hidden = false;
if (location.hash.startsWith(ADDRESS)) byId("what-if").scrollIntoView();
