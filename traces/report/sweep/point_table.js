// The table of points.

function objectiveColumns({ label, index, maximise, show }) {
  // Points with no value come after the worst.
  const key = (value) => (value === null ? Infinity * (maximise ? -1 : 1) : value);
  const column = (title, of, describe) =>
    ({ title, numeric: true, key: (row) => key(of(row)), cell: (row) => describe(of(row)) });
  const ratio = (value) => (value === null ? "–" : format.times(value, 1));
  return [column(label, (row) => row.scalars[index], show),
    ...(data.baseline ? [column(`${label} ratio`, (row) => row.relative[index], ratio)] : [])];
}

function showPointTable() {
  const titled = (text) => Object.assign(element("span", text), { title: text });
  const status = (row) => row.error || (row.front ? "On the front" : "Dominated");
  const columns = [
    ...axes.map((axis) => ({
      title: axis.name, key: (row) => row.values[axis.index], cell: (row) => titled(valueOn(axis, row)),
    })),
    ...objectives.flatMap(objectiveColumns),
    {
      title: "Status",
      width: "220px",
      key: (row) => (row.error ? `2${row.error}` : String(1 - row.front)),
      cell: (row) => titled(status(row)),
    },
  ];
  const table = new Table("points", columns, (row) => view.set("chosen", row));
  table.sort(axes.length, objectives.some(({ index, maximise }) => index === 0 && maximise));
  const show = () => table.show(view.model.rows.filter((row) => row.front || !byId("front-only").checked));
  byId("front-only").onchange = show;
  view.on("model", show);
  view.on("chosen", (row) => table.mark(row));
}
