// The title, the best point for each objective, and the points that failed.

function bestFigure(objective) {
  const score = (row) => row.scalars[objective.index] * (objective.maximise ? -1 : 1);
  const front = view.model.measured.filter((row) => row.front);
  if (!front.length) return null;
  const best = front.reduce((a, b) => (score(b) < score(a) ? b : a));
  return figure(`${objective.maximise ? "Most" : "Least"} ${objective.label}`,
    objective.show(best.scalars[objective.index]), pointName(best));
}

function showFailures({ rows }) {
  const byReason = new Map();
  for (const row of rows.filter(({ error }) => error)) {
    if (!byReason.has(row.error)) byReason.set(row.error, []);
    byReason.get(row.error).push(row);
  }
  const groups = [...byReason].sort((a, b) => b[1].length - a[1].length);
  const [mostGroups, mostNames] = [50, 3];
  byId("failure-section").hidden = !groups.length;
  fill("failures", groups.slice(0, mostGroups).map(([reason, group]) => element("div",
    element("strong", `${format.plural(group.length, "point")}: `), reason,
    note(group.slice(0, mostNames).map(pointName).join("; "), group.length > mostNames && "; …"))),
  groups.length > mostGroups && note("The table has the rarer reasons."));
}

function showOverview() {
  document.title = data.title || "anesim sweep";
  fill("title", document.title);
  fill("model", models.map((model) => element("option", model.name)));
  byId("model").onchange = ({ target }) => view.set("model", models[target.selectedIndex]);
  view.on("model", (model) => {
    fill("subtitle", data.baseline && `Ratios are over the baseline, ${data.baseline}. `,
      model.rows.length < model.points && `This page has ${format.count(model.rows.length)} of ` +
        `${format.plural(model.points, "point")}: the front first, and then a sample. results.csv has all.`);
    fill("figures", figure("Points", format.count(model.points),
      `${format.count(model.front)} on the front, ${format.count(model.failed)} failed or excluded`),
    objectives.map(bestFigure));
    showFailures(model);
  });
}
