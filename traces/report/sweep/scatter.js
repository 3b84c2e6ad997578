// Each pair of objectives as a scatter plot, with the front marked.

/** An axis with more values than the palette has colours gets a ramp in their order. */
function valueColour(axis, value) {
  if (!axis) return PALETTE[0];
  if (axis.values.length <= PALETTE.length) return PALETTE[value];
  const share = value / (axis.values.length - 1);
  return `hsl(${Math.round(260 - 215 * share)} 65% ${Math.round(28 + 27 * share)}%)`;
}

const rowColour = (row) =>
  (row.error ? COLOUR.pale : valueColour(view.colour, view.colour && row.values[view.colour.index]));

function pointLines(row) {
  return [pointStatus(row),
    ...axes.map((axis) => `${axis.name} = ${valueOn(axis, row)}`),
    ...objectives.map(({ label, index, show }) => `${label}: ${show(row.scalars[index])}` +
      (row.relative[index] === null ? "" : `, ${format.times(row.relative[index], 1)} the baseline`))];
}

/** The rows that no other beats in these two quantities alone, best `across` first. */
function pairFront(rows, across, up) {
  const score = ({ of, maximise }, row) => (maximise ? -of(row) : of(row));
  const sorted = rows.filter((row) => row.front)
    .sort((a, b) => score(across, a) - score(across, b) || score(up, a) - score(up, b));
  const front = [];
  for (const row of sorted) {
    if (!front.length || score(up, row) < score(up, front.at(-1))) front.push(row);
  }
  return front;
}

function showScatter(id, across, up) {
  const [left, top, bottom] = [84, 8, 280];
  let drawn = [];

  function draw(chart) {
    const rows = view.model.measured;
    drawn = [];
    if (!rows.length) return;
    const right = chart.width - 24;
    const x = paddedScale(extent(rows.map(across.of)), left, right);
    const y = paddedScale(extent(rows.map(up.of)), bottom, top);
    let free = 0;
    for (const tick of x.ticks) {
      chart.box(Math.round(x.at(tick)), top, 1, bottom - top, COLOUR.rule);
      if (x.at(tick) < free) continue;
      chart.text(across.show(tick), x.at(tick), bottom + 12, "center");
      free = x.at(tick) + 56;
    }
    for (const tick of y.ticks) {
      chart.box(left, Math.round(y.at(tick)), right - left, 1, COLOUR.rule);
      chart.text(up.show(tick), left - 6, y.at(tick), "right");
    }
    chart.line([[left, top], [left, bottom], [right, bottom]], COLOUR.grey);
    chart.text(across.label, (left + right) / 2, bottom + 30, "center");
    chart.uprightText(up.label, 8, (top + bottom) / 2);

    const place = (row) => [x.at(across.of(row)), y.at(up.of(row))];
    const steps = pairFront(rows, across, up).map(place);
    chart.line(steps.flatMap((step, i) => (i ? [[step[0], steps[i - 1][1]], step] : [step])), COLOUR.grey);
    // Of the points on one spot only the best is drawn, which bounds the work by the plot's size.
    const rank = (row) => (row.error ? 0 : 1 + row.front);
    const spots = new Map();
    for (const row of rows) {
      const [px, py] = place(row);
      const spot = Math.round(px / 2) * 1000 + Math.round(py / 2);
      if (!spots.has(spot) || rank(row) > rank(spots.get(spot).row)) spots.set(spot, { row, px, py });
    }
    drawn = [...spots.values()].sort((a, b) => rank(a.row) - rank(b.row));
    for (const { row, px, py } of drawn) {
      chart.dot(px, py, row.front ? 5 : 3, rowColour(row), row.front ? COLOUR.ink : "transparent");
    }
    if (rows.includes(view.chosen)) chart.dot(...place(view.chosen), 9, "transparent", COLOUR.ink);
  }

  const chart = new Chart(id, bottom + 40, draw, (x, y) => {
    const distance = ({ px, py }) => Math.hypot(px - x, py - y);
    const [near] = drawn.filter((point) => distance(point) < 10).sort((a, b) => distance(a) - distance(b));
    return near && { lines: pointLines(near.row), choose: () => view.set("chosen", near.row) };
  });
  for (const key of ["model", "colour", "chosen"]) view.on(key, () => chart.refresh());
}

function showScatterNotes() {
  const axis = view.colour;
  const entries = axis ? axis.values.map((label, i) => ({ label, colour: valueColour(axis, i) })) : [];
  const every = Math.ceil(entries.length / 16);
  const excluded = view.model.measured.some((row) => row.error);
  fill("scatter-notes", legend([...entries.filter((_, i) => i % every === 0),
    ...(excluded ? [{ label: "Breaks a constraint", colour: COLOUR.pale }] : [])]),
  note("A large, outlined dot is on the front: no other point is as good in every objective. " +
    "The line joins those that are also on the front of the plot's two alone."));
}

function showScatters() {
  const quantities = objectives.map((objective) =>
    ({ ...objective, of: (row) => row.scalars[objective.index] }));
  if (quantities.length === 1) {
    quantities.push({ label: "point", of: (row) => row.index + 1, show: format.digits });
  }
  const pairs = quantities.flatMap((across, i) => quantities.slice(0, i).map((up) => [across, up]));
  fill("scatters", pairs.map(([across, up], i) =>
    newCanvas(`scatter-${i}`, `${up.label} against ${across.label}`)));
  pairs.forEach((pair, i) => showScatter(`scatter-${i}`, ...pair));

  byId("colour-label").hidden = !axes.length;
  fill("colour", axes.map((axis) =>
    Object.assign(element("option", axis.name), { selected: axis === view.colour })));
  byId("colour").onchange = ({ target }) => view.set("colour", axes[target.selectedIndex]);
  view.on("colour", showScatterNotes);
  view.on("model", showScatterNotes);
  view.on("model", (model) => { byId("front-section").hidden = !model.measured.length; });
}
