// Judges a scene from what reports/what_if.py and model/export.py describe, as budgets/ does.
// It touches no element. Unknown is NaN throughout.
const sum = (values) => values.reduce((total, value) => total + value, 0);
const worst = (verdicts) => ["over", "unsure"].find((each) => verdicts.includes(each)) ?? "fits";
const amount = (count) =>
  count.toLocaleString("en", Math.abs(count) >= 10 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
const ROUNDING = 1 + 1e-9;
const MAX_COUNT = 1e15;
const UNKNOWN = { ms: NaN, low: NaN, high: NaN };

// The numpy functions that JavaScript's Math does not have under the same name.
const NUMPY = {
  add: (a, b) => a + b, subtract: (a, b) => a - b, multiply: (a, b) => a * b, divide: (a, b) => a / b,
  negative: (a) => -a, positive: (a) => a, square: (a) => a * a, power: Math.pow, absolute: Math.abs,
  maximum: Math.max, minimum: Math.min, isnan: Number.isNaN, where: (test, a, b) => (test ? a : b),
  less: (a, b) => a < b, less_equal: (a, b) => a <= b, equal: (a, b) => a === b,
  greater: (a, b) => a > b, greater_equal: (a, b) => a >= b, arctan: Math.atan,
  interpolate(x, ...knots) {
    const ys = knots.splice(knots.length / 2);
    const passed = (at) => (x - knots[at]) / Math.max(knots[at + 1] - knots[at], 1e-12);
    return ys[0] + sum(ys.slice(1).map((y, at) => (y - ys[at]) * Math.min(Math.max(passed(at), 0), 1)));
  },
};

function run({ steps, outputs }, inputs) {
  const values = [];
  for (const [name, ...places] of steps) {
    if (name === "input") values.push(inputs[places[0]]);
    else if (name === "constant") values.push(Number(places[0]));
    else values.push((NUMPY[name] ?? Math[name])(...places.map((place) => values[place])));
  }
  return outputs.map((place) => values[place]);
}

const times = (row, matrix) =>
  matrix.at(-1).map((_, column) => sum(row.map((value, at) => value * (matrix[at][column] ?? 0))));
const oneHot = (platform, start) => platform.starts.map((each) => Number(each === start));
const totalLoad = ({ load }, { platform, start, counts }) =>
  (load ? load.rests[platform.starts.indexOf(start)] + sum(load.weights.map((weight, at) => weight * counts[at])) : 0);

// The band of some exported results, and `timeAt` for the time with other counts.
function predict(results, now) {
  const { platform, start, counts } = now, scene = platform.starts.indexOf(start);
  const inputs = (some) => [...results.inputs.map((at) => some[at]), ...results.held[scene]];
  const rowAt = (some) => [...run(results.columns, inputs(some)), ...oneHot(platform, start)];
  const timeAt = (some) => sum(rowAt(some).map((value, at) => value * results.values[at]));
  const row = rowAt(counts);
  const scale = times(row.map(Math.abs), results.null_scale);
  const unknown = times(row, results.null_space).some((step, at) => Math.abs(step) > bench.mix_tolerance * scale[at])
    || results.constants.some(([at, count]) => Math.abs(counts[at] - count) > 1e-8 + 1e-5 * Math.abs(count));
  const rest = results.scene_bounds[scene];
  const ms = unknown || !rest ? NaN : timeAt(counts);
  const half = results.half_widths ? Math.hypot(...times(row, results.half_widths)) : NaN;
  const [down, up] = run(results.bounds, [...inputs(counts), totalLoad(results, now)]).map((bound, end) => bound + rest?.[end]);
  return { ms, low: ms - half + down, high: ms + half + up, timeAt };
}

function judgeTime({ low, high }, limit, supported = true) {
  if (Number.isFinite(low) && low > limit * ROUNDING) return "over";
  return supported && high <= limit * ROUNDING ? "fits" : "unsure";
}

const isWithin = (ceilings, { platform, start, counts }) =>
  ceilings.starts[platform.starts.indexOf(start)] && ceilings.sliders.every(([at, top]) => counts[at] <= top);

// A scene's counts on one platform: its edits, by slider key, laid over the scene that it starts from.
function resolve(platform, scene, statistic) {
  const basis = scene.edits.length ? scene.basis ?? 0 : statistic;
  const start = platform.starts.find((each) => each.name === scene.start && (each.statistic ?? basis) === basis);
  if (!start) return null;
  const edits = new Map(scene.edits), missing = new Map([...start.missing, ...edits]), problems = [];
  const sliders = [...platform.sliders, ...platform.sums];
  const named = sliders.map(({ key, name, min }, at) => {
    missing.delete(key);
    if (!edits.has(key)) return start.given.includes(at) ? start.counts[at] : NaN;
    const count = edits.get(key) === "" ? NaN : Number(edits.get(key));
    if (!(Math.abs(count) <= MAX_COUNT && (count >= 0 || min < 0))) problems.push(`Give ${name} a count of 0 or more.`);
    return count;
  });
  const counts = start.counts.map((count, at) => (edits.has(sliders[at]?.key) ? named[at] : count));
  const { tied, follow } = platform;
  if (tied.some((at) => edits.has(sliders[at].key))) {
    run(follow, [...tied.map((at) => start.counts[at]), ...tied.map((at) => named[at])]).forEach((count, place) => {
      const { key, name } = sliders[tied[place]];
      if (edits.has(key) && Math.abs(count - counts[tied[place]]) > 1e-9 * count) {
        problems.push(`${name} is the sum of its parts, and the scene's add up to ${amount(count)}.`);
      }
      counts[tied[place]] = count;
    });
  }
  const recorded = start.statistic !== null && !edits.size;
  return { platform, start, counts, recorded, problems, missing: [...missing].filter(([, count]) => Number(count)) };
}

function explainExtrapolation(now) {
  const { platform, start, counts, missing } = now;
  const reasons = platform.sliders.flatMap(({ name, min, max, pooled }, at) =>
    (!pooled && (counts[at] < min - 1e-9 * Math.abs(min) || counts[at] > max + 1e-9 * Math.abs(max))
      ? [`${name} = ${amount(counts[at])} is outside the ${amount(min)} to ${amount(max)} that were measured.`] : []));
  reasons.push(...start.outside);
  for (const results of Object.values(platform.threads).filter(({ load }) => load)) {
    const total = totalLoad(results, now), [low, high] = results.load.measured;
    const [own, least, most] = [total, low, high].map((count) => amount(count * results.load.ms));
    if (total < low - 1e-4 * high || total > high + 1e-4 * high) {
      reasons.push(`The scene's assets take ${own} ms, and those that were measured took ${least} to ${most} ms.`);
    }
  }
  const moved = platform.sliders.map((_, at) => counts[at] - start.counts[at]);
  if (!reasons.length && Math.hypot(...times([...moved, ...oneHot(platform, start)], platform.distance)) > 1) {
    reasons.push("Each count was measured, but never in a mix like this one.");
  }
  return [...reasons, ...missing.map(([name]) => `This platform's captures do not count ${name}.`)];
}

// The frame and the budget in ms, from what was typed. Without `fps` a platform keeps its own target.
function readBudget(platform, { fps, reserve }) {
  const frame = fps === null ? platform.frame_ms : 1000 / Number(fps);
  const [, number, unit] = /^(\d+\.?\d*|\.\d+|\d+,\d\d?)\s*(ms|%)?$/i.exec(reserve.trim()) ?? [];
  const kept = Number(number?.replace(",", ".")) * (unit === "%" ? frame / 100 : 1);
  const problem = fps !== null && !(Number(fps) >= 0.001 && Number(fps) <= 1e6) ? "Give a target between 0.001 and 1,000,000 fps."
    : Number.isNaN(kept) ? `The reserve "${reserve}" should be written as in 1.5 (ms) or 10%.`
      : kept >= frame ? `A reserve of ${reserve} leaves nothing of the frame.` : null;
  return { budget: frame - kept, problem };
}

// All that is said of a scene on a platform; null if the platform has no such scene.
function judge(platform, scene, settings) {
  const at = bench.statistics.indexOf(settings.statistic), statistic = platform.statistics[at];
  const now = resolve(platform, scene, at);
  if (!now) return null;
  const { budget, problem } = readBudget(platform, settings);
  if (problem) now.problems.push(problem);
  if (now.problems.length) return now;
  const threads = Object.entries(platform.threads).map(([name, results]) => ({ name, ...predict(results, now) }));
  const slowest = Math.max(...threads.map((thread) => thread.ms)) + platform.gap_ms;
  const steady = slowest > 0 ? slowest : NaN;
  const bands = [...threads, ...platform.periodic.map((results) => predict(results, now))]
    .flatMap(({ ms, low, high }) => (Number.isNaN(steady) ? [NaN, NaN, NaN] : [ms, low, high]));
  const [ms, low, high] = now.recorded
    ? ["ms", "low", "high"].map((end) => statistic.recorded[end] ?? NaN) : run(statistic.program, bands);
  const extrapolated = now.recorded ? [] : explainExtrapolation(now);
  const supported = budget >= platform.hidden_ms && (now.recorded ? statistic.recorded_supported
    : statistic.supported && !platform.misfit && !now.missing.length && isWithin(platform.ceilings, now)
      && !(extrapolated.length && platform.measured_only));
  // One thread that is surely too slow settles it, whatever is unknown of the others.
  const settled = !now.recorded && !Number.isFinite(ms) && threads.some((each) => judgeTime(each, budget) === "over");
  const frame = { ms, low, high, limit: budget, verdict: settled ? "over" : judgeTime({ low, high }, budget, supported) };
  const owners = platform.owners.map(({ owner, thread, amount: [value, isShare], results, ceilings, sound }) => {
    const spend = results ? predict(results, now) : UNKNOWN, limit = isShare ? (value * budget) / 100 : value;
    return { ...spend, owner, thread, limit, verdict: judgeTime(spend, limit, sound && isWithin(ceilings, now)) };
  });
  const memory = platform.memory.map((column) => {
    const fit = predict(column.results, now);
    const [peak, low, high] = [fit.ms, fit.low, fit.high].map((end) => (now.recorded ? column.recorded : end + column.excess));
    return { ...column, peak, verdict: column.limit === null ? null : judgeTime({ low, high }, column.limit) };
  });
  const verdict = worst([...[frame, ...owners, ...memory].map((each) => each.verdict), platform.memory_missing && "unsure"]);
  const bottleneck = threads.reduce((a, b) => (b.ms > a.ms ? b : a));
  return { ...now, verdict, frame, owners, memory, steady, bottleneck, extrapolated, supported };
}
