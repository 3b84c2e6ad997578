// The table of points.

function pointCell(row, text) {
  const kind = row.front ? "strong" : "span";
  return Object.assign(element(row.error ? "span.excluded" : kind, text), { title: text });
}

function objectiveColumns({ label, index, maximise, show }) {
  // Points with no value come after the worst.
  const key = (value) => (value === null ? Infinity * (maximise ? -1 : 1) : value);
  const column = (title, of, describe) =>
    ({ title, numeric: true, key: (row) => key(of(row)), cell: (row) => pointCell(row, describe(of(row))) });
  const ratio = (value) => (value === null ? "–" : format.times(value, 1));
  return [column(label, (row) => row.scalars[index], show),
    ...(data.baseline ? [column(`${label} ratio`, (row) => row.relative[index], ratio)] : [])];
}

function showPointTable() {
  const columns = [
    ...axes.map((axis) => ({
      title: axis.name,
      width: `${Math.max(100, 8 * axis.name.length + 28)}px`,
      key: (row) => row.values[axis.index],
      cell: (row) => pointCell(row, valueOn(axis, row)),
    })),
    ...objectives.flatMap(objectiveColumns),
    {
      title: "Status",
      width: "190px",
      key: (row) => (row.error ? `2${row.error}` : String(1 - row.front)),
      cell: (row) => pointCell(row, pointStatus(row)),
    },
  ];
  const table = new Table("points", columns, (row) => view.set("chosen", row));
  table.sort(axes.length, objectives.some(({ index, maximise }) => index === 0 && maximise));
  const show = () => table.show(view.model.rows.filter((row) => row.front || !byId("front-only").checked));
  byId("front-only").onchange = show;
  view.on("model", show);
  view.on("chosen", (row) => table.mark(row));
}
