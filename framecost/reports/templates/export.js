// Writes judged scenes as a config and as a command, for which `framecost budget` gives the same verdicts.
const CONFIG_FILE = "what-if.yaml";
const MOST_ARGUMENTS = 40;

// Such text can be a YAML scalar or a shell's word as it is.
const isPlain = (text) => /^[\p{L}\p{N}_.][\p{L}\p{N}_./%=+-]*$/u.test(text);
const quoteForShell = (text) => (isPlain(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
const quoteForYaml = (text) => (isPlain(text) && !/^null$/i.test(text) ? text : JSON.stringify(text)
  .replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`));

function writeYaml(value, indent = "") {
  if (typeof value !== "object") return ` ${quoteForYaml(String(value))}`;
  if (Array.isArray(value)) return ` [${value.map(quoteForYaml).join(", ")}]`;
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return entries.map(([key, each]) => `\n${indent}${quoteForYaml(key)}:${writeYaml(each, `${indent}  `)}`).join("") || " {}";
}

// An edited scene names every count, since those left out would follow the edited ones.
function listCounts({ platform, start, counts, missing }, edited) {
  const names = [...platform.sliders, ...platform.sums].map((slider) => slider.name).concat(platform.held);
  const isSum = (at) => at >= platform.sliders.length && at < platform.sliders.length + platform.sums.length;
  const places = edited ? [...names.keys()].filter((at) => !isSum(at)) : start.given;
  const written = (at) => (counts[at] === start.counts[at] && start.given.includes(at) ? counts[at] : Number(counts[at].toPrecision(9)));
  return new Map([...places.map((at) => [names[at], written(at)]), ...missing.map(([name, count]) => [name, Number(count)])]);
}

// The counts that all platforms share, if they all have the scene, and each platform's own.
function splitCounts({ scene, cells }) {
  const each = cells.map((cell) => [cell.platform.platform, listCounts(cell, scene.edits.length)]);
  const everywhere = cells.length === bench.platforms.length;
  const shared = new Map([...each[0][1]].filter(([kind, n]) => everywhere && each.every(([, own]) => own.get(kind) === n)));
  const own = each.map(([platform, counts]) => [platform, new Map([...counts].filter(([kind]) => !shared.has(kind)))]);
  return { shared: everywhere ? shared : null, own: own.filter(([, counts]) => counts.size || !everywhere) };
}

// `budget` knows the recorded play by its name.
const exportedName = ({ name, scene, cells }) => (cells[0].recorded ? scene.start : name);

function listTargets({ fps }) {
  const rates = bench.platforms.map((each) => [each.platform, Number(fps ?? (1000 / each.frame_ms).toPrecision(12))]);
  return { fps: rates[0][1], others: rates.filter(([, rate]) => rate !== rates[0][1]) };
}

function writeConfig(rows, settings) {
  const { fps, others } = listTargets(settings), scenes = new Map(), byPlatform = new Map();
  for (const row of rows) {
    const { shared, own } = splitCounts(row);
    if (shared) scenes.set(exportedName(row), shared);
    for (const [platform, counts] of own) byPlatform.set(platform, (byPlatform.get(platform) ?? new Map()).set(exportedName(row), counts));
  }
  const tables = Object.entries({ platform_fps: new Map(others), scenes, platform_scenes: byPlatform }).filter(([, each]) => each.size);
  const config = { fps, reserve: settings.reserve.trim(), percentile: settings.statistic, ...Object.fromEntries(tables), ...bench.config };
  return `${writeYaml(config).trim()}\n`;
}

// It stands alone where options can say it all, and otherwise reads the exported config.
function writeCommand(row, settings) {
  const { fps, others } = listTargets(settings), { shared, own } = splitCounts(row);
  const alone = !(others.length || own.length || Object.keys(bench.config).length) && shared.size <= MOST_ARGUMENTS
    && Boolean(shared.size) !== row.cells[0].recorded && ![...shared.keys()].some((kind) => /^-|=/.test(kind));
  const paths = bench.paths.map((path) => quoteForShell(path.replace(/^-(?!-assets$)/, "./-")));
  const options = alone
    ? [...[...shared].map(([kind, count]) => quoteForShell(`${kind}=${count}`)), "--fps", fps,
      "--reserve", quoteForShell(settings.reserve.trim()), "--percentile", settings.statistic]
    : ["-c", CONFIG_FILE, `--scene=${quoteForShell(exportedName(row))}`];
  return ["framecost budget", ...paths, ...options].join(" ");
}
