// What each axis does to each objective.

/**
 * Fits the objective as a product of one factor for each axis, by backfitting its logarithm. Plain
 * means would credit one axis with another's effect where failures or sampling leave holes in the grid.
 * Gives for each axis `{value, factor}`, relative to its first value; nothing if there is no logarithm.
 */
function fitFactors(rows, objective) {
  const residuals = rows.map((row) => Math.log(row.scalars[objective.index]));
  if (!residuals.every(Number.isFinite)) return axes.map(() => []);
  const counts = axes.map((axis) => new Float64Array(axis.values.length));
  const terms = counts.map((count) => count.slice());
  for (const row of rows) row.values.forEach((value, axis) => counts[axis][value]++);
  for (let round = 0, change = 1; round < 200 && change > 1e-5; round++) {
    change = 0;
    for (const { index } of axes) {
      const steps = new Float64Array(terms[index].length);
      const count = counts[index];
      rows.forEach(({ values }, i) => { steps[values[index]] += residuals[i] / count[values[index]]; });
      rows.forEach(({ values }, i) => { residuals[i] -= steps[values[index]]; });
      steps.forEach((step, value) => { terms[index][value] += step; });
      change = Math.max(change, ...extent(steps).map(Math.abs));
    }
  }
  return terms.map((term, axis) => {
    const present = [...term.keys()].filter((value) => counts[axis][value] > 0);
    return present.map((value) => ({ value, factor: Math.exp(term[value] - term[present[0]]) }));
  });
}

function verdict(objective, fits) {
  if (!fits[0].length) return element("p", `No factors fit ${objective.label}: it is not always positive.`);
  const [first, second] = axes.map((axis) => {
    const sorted = fits[axis.index].slice().sort((a, b) => a.factor - b.factor);
    const [low, high] = [sorted[0], sorted.at(-1)];
    return { axis, low, high, spread: high.factor / low.factor };
  }).filter(({ spread }) => spread >= 1.005).sort((a, b) => b.spread - a.spread);
  if (!first) return element("p", `No axis changes ${objective.label} by 0.5%.`);
  const { axis, low, high, spread } = first;
  return element("p", element("strong", axis.name), ` matters most for ${objective.label}, which is ` +
    `${format.times(spread, 1)} as high at ${axis.values[high.value]} as at ${axis.values[low.value]}.`,
  second && ` Next is ${second.axis.name}, with ${format.times(second.spread, 1)}.`);
}

const objectiveColour = ({ index }) => PALETTE[index % PALETTE.length];

/** `effects` has `fits`, by objective and axis, and the `range` of all their factors. */
function showEffect(axis, effects) {
  const [left, top, bottom] = [48, 8, 150];
  const count = axis.values.length;
  const step = (chart) => (chart.width - left - 32) / count;

  function draw(chart) {
    if (!effects.fits.length) return;
    const x = (value) => left + (value + 0.5) * step(chart);
    const y = paddedScale(effects.range, bottom, top);
    for (const tick of y.ticks) {
      chart.box(left, Math.round(y.at(tick)), chart.width - left - 32, 1, COLOUR.rule);
      chart.text(`${format.digits(tick)}×`, left - 6, y.at(tick), "right");
    }
    const longest = Math.min(14, extent(axis.values.map((text) => text.length))[1]);
    const every = Math.ceil((longest * 6.5 + 9) / Math.max(step(chart), 1e-6));
    for (let value = 0; value < count; value += every) {
      chart.label(axis.values[value], x(value) - (every * step(chart)) / 2, bottom + 12, every * step(chart));
    }
    for (const objective of objectives) {
      const points = effects.fits[objective.index][axis.index].map((p) => [x(p.value), y.at(p.factor)]);
      chart.line(points, objectiveColour(objective), { width: 1.5 });
      if (count <= 40) for (const point of points) chart.dot(...point, 3.5, objectiveColour(objective));
    }
  }

  const chart = new Chart(`effect-${axis.index}`, bottom + 24, draw, (x) => {
    const value = Math.floor((x - left) / step(chart));
    return value >= 0 && value < count && {
      lines: [`${axis.name} = ${axis.values[value]}`, ...objectives.map(({ label, index }) => {
        const point = effects.fits[index][axis.index].find((p) => p.value === value);
        return `${label}: ${point ? format.times(point.factor, 1) : "–"}`;
      })],
    };
  });
  view.on("model", () => chart.refresh());
}

function showEffects() {
  const effects = { fits: [], range: [1, 1] };
  const varied = axes.filter((axis) => axis.values.length > 1);
  view.on("model", ({ measured }) => {
    const shown = varied.length > 0 && measured.length > 1;
    byId("effect-section").hidden = !shown;
    effects.fits = shown ? objectives.map((objective) => fitFactors(measured, objective)) : [];
    effects.range = extent([1, ...effects.fits.flat(2).map((point) => point.factor)]);
    fill("verdicts", effects.fits.map((fits, index) => verdict(objectives[index], fits)));
  });
  fill("effects", varied.map((axis) => element("div", element("h3", axis.name),
    newCanvas(`effect-${axis.index}`, `The effect of ${axis.name}`))));
  for (const axis of varied) showEffect(axis, effects);
  fill("effect-notes", legend(objectives.map((o) => ({ label: o.label, colour: objectiveColour(o) }))),
    note("Each objective is fitted as a product of one factor for each axis, relative to the axis's " +
      "first value. Where axes interact, a factor is an average."));
}
