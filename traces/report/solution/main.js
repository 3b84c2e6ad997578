// The report of a solver: its figures, the residual against time, and one product.

const data = pageData();
const exponent = (value) => value.toExponential(1);

function showFigures() {
  document.title = `${data.product.model.name} on ${data.product.target.name}`;
  fill("title", document.title);
  fill("subtitle", data.product.confidence.text);
  fill("figures",
    figure("Residual", exponent(data.residual), data.converged ? "converged" : "not converged"),
    figure("Iterations", format.count(data.iterations),
      `of ${data.method}, with ${format.plural(data.refinements, "refinement")}`),
    figure("Latency", format.time(data.latency_us), format.plural(data.products, "product")),
    figure("Energy", format.energy(data.energy_uj), "in the engine and in memory"));
  fill("warnings", [data.message, ...data.warnings].filter(Boolean)
    .map((text) => element("p", element("strong", "Warning: "), text)));
}

function showResiduals() {
  // A residual of 0 has no place on the axis, so it is drawn at the rounding error of fp64.
  const height = (point) => Math.max(point.residual, 1e-17);
  const low = data.history.reduce((least, point) => Math.min(least, height(point)), data.tolerance) / 3;
  const high = data.history.reduce((most, point) => Math.max(most, height(point)), data.tolerance) * 3;
  let placed = [];
  const draw = (chart) => {
    const [left, right, top, bottom] = [64, chart.width - 24, 8, chart.height - 24];
    const end = data.latency_us || 1;
    const x = linearScale(0, end, left, right);
    const y = logScale(low, high, bottom, top);
    for (const tick of logTicks(low, high)) {
      chart.line([[left, y(tick)], [right, y(tick)]], COLOUR.rule);
      chart.text(tick.toExponential(0), left - 6, y(tick), "right");
    }
    for (const tick of linearTicks(0, end, 6).ticks) {
      chart.text(format.time(tick), x(tick), bottom + 14, "center");
    }
    chart.uprightText("‖b − Ax‖ / ‖b‖", 10, (top + bottom) / 2);
    chart.line([[left, y(data.tolerance)], [right, y(data.tolerance)]], COLOUR.green, { dash: [5, 4] });
    placed = data.history.map((point) => [x(point.time_us), y(height(point)), point]);
    chart.line(placed, COLOUR.blue, { width: 1.5 });
    for (const [px, py, point] of placed) if (point.exact) chart.dot(px, py, 4, COLOUR.orange);
  };
  const probe = (x) => {
    const [, , point] = placed.find(([px]) => px >= x) || [];
    return point && { lines: [`Iteration ${format.count(point.iteration)}`,
      `${exponent(point.residual)} after ${format.time(point.time_us)}`] };
  };
  new Chart("residuals", 340, draw, probe).paint();
  fill("legend", legend([{ label: "As the iteration updates it", colour: COLOUR.blue },
    { label: "Computed in fp64", colour: COLOUR.orange }, { label: "Tolerance", colour: COLOUR.green }]));
}

function showTime() {
  const dispatch = data.products * data.product.dispatch_us;
  const rows = [
    ["Engine", data.latency_us - data.host_us - dispatch], ["Dispatch", dispatch], ["Host", data.host_us],
  ];
  fill("time", barRows(rows.map(([label, value]) =>
    ({ label, parts: [{ label, colour: COLOUR.blue, value }], text: format.time(value) })), data.latency_us));
}

function showProduct() {
  const { product } = data;
  fill("product",
    facts([["Latency", format.time(product.latency_us)], ["The matrix", format.bytes(product.weight_bytes)],
      ["Read from memory", format.bytes(product.dram_read_bytes)],
      ["Energy", format.energy(product.energy_uj)]]),
    product.findings.map(({ text }) => element("p", text)));
}

showFigures();
showResiduals();
showTime();
showProduct();
