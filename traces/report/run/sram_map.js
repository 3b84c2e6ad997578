// The SRAM map: each tensor as a box of its addresses and its lifetime, and the partition cuts.

const PLACEMENTS = {
  resident: { label: "Resident", colour: COLOUR.sky, meaning: "Whole in SRAM" },
  in_place: { label: "In place", colour: COLOUR.green, meaning: "Written over its input" },
  chained: { label: "Chained", colour: COLOUR.orange, meaning: "Passed on band by band" },
  ring: { label: "Ring buffer", colour: COLOUR.pink, meaning: "Bands of rows that wrap around" },
  staging: { label: "DMA staging", colour: COLOUR.pale, meaning: "Tiles from or to DRAM" },
};

/** The widest range of addresses that no tensor ever holds. */
function widestGap(tensors) {
  let [gap, reached] = [{ from: 0, size: 0 }, 0];
  const ends = [...tensors, { address: run.sramSize, size: 0 }];
  for (const { address, size } of ends.sort((a, b) => a.address - b.address)) {
    if (address - reached > gap.size) gap = { from: reached, size: address - reached };
    reached = Math.max(reached, address + size);
  }
  return gap;
}

/** Folds a gap of most of SRAM, which would leave the tensors too thin to see. */
function addressAxis(tensors, bottom, top) {
  const gap = widestGap(tensors);
  if (gap.size < 0.6 * run.sramSize || tensors.length === 0) {
    const ticks = [0, 1, 2, 3, 4].map((quarter) => (run.sramSize * quarter) / 4);
    return { y: linearScale(0, run.sramSize, bottom, top), ticks };
  }
  const used = run.sramSize - gap.size;
  const scale = linearScale(0, used * 1.15, bottom, top);
  const within = (address) => Math.min(Math.max((address - gap.from) / gap.size, 0), 1);
  const y = (address) => scale(address - within(address) * (gap.size - used * 0.15));
  const ticks = gap.from > used / 4 ? [0, gap.from / 2, gap.from] : [gap.from + gap.size];
  return { y, ticks: [...ticks, run.sramSize], gap };
}

function showSramMap() {
  const tensors = data.allocations.items.map(([name, kind, address, size, start, end, layer]) => ({
    name, address, size, layer, start: fromTicks(start), end: fromTicks(end),
    placement: PLACEMENTS[kind] || { label: kind, colour: COLOUR.grey },
  }));
  const [top, bottom] = [8, 188];
  const { y, ticks, gap } = addressAxis(tensors, bottom, top);

  function drawTensor(chart, scale, tensor) {
    const extent = timeAxis.extent(scale, tensor.start, tensor.end);
    if (!extent) return;
    const [x, width] = extent;
    const upper = y(tensor.address + tensor.size);
    const height = Math.max(y(tensor.address) - upper, 1);
    const chosen = selection.is(tensor.layer);
    const inset = (size) => (size > 3 ? size - 1 : size);
    chart.box(x, upper, inset(width), inset(height), chosen ? COLOUR.ink : tensor.placement.colour);
    if (height < 14) return;
    const name = tensor.name.replace(/_output_0$/, "");
    chart.label(name, x, upper + height / 2, width, chosen ? "#fff" : COLOUR.ink);
  }

  function draw(chart) {
    const scale = timeAxis.scale(chart);
    if (gap) {
      const [upper, lower] = [y(gap.from + gap.size), y(gap.from)];
      const width = timeAxis.right(chart) - timeAxis.left;
      chart.box(timeAxis.left, upper, width, lower - upper, COLOUR.wash);
      chart.text(`${format.bytes(gap.size)} never used, not to scale`, timeAxis.left + width / 2,
        (upper + lower) / 2, "center");
    }
    for (const address of ticks) {
      chart.box(timeAxis.left, y(address), timeAxis.right(chart) - timeAxis.left, 1, COLOUR.rule);
      chart.text(format.bytes(address), timeAxis.left - 8, y(address), "right");
    }
    chart.uprightText("Address", 24, (top + bottom) / 2);
    for (const tensor of tensors) drawTensor(chart, scale, tensor);
    const cuts = data.cuts.items.map((cut) => Math.round(scale(fromTicks(cut))) - 0.5)
      .filter((x) => timeAxis.holds(chart, x));
    // Cuts that are too many to tell apart would hide the tensors.
    const end = cuts.length > chart.width / 12 ? top - 2 : bottom;
    for (const x of new Set(cuts)) chart.line([[x, 0], [x, end]], COLOUR.red, { dash: [5, 3] });
    timeAxis.draw(chart, bottom);
  }

  const chart = new Chart("sram", bottom + 24, draw, (x, pixel) => {
    const time = timeAxis.scale(chart).invert(x);
    const tensor = timeAxis.holds(chart, x) && tensors.find(({ start, end, address, size }) =>
      start <= time && time <= end && y(address + size) - 0.5 <= pixel && pixel <= y(address) + 0.5);
    if (!tensor) return null;
    const life = tensor.end - tensor.start;
    return {
      lines: [tensor.name,
        `${tensor.placement.label}: ${format.bytes(tensor.size)} at 0x${tensor.address.toString(16)}`,
        `Lives ${format.time(life)} from ${timeAxis.describe(tensor.start, life / 10 || 1)}`],
      choose: () => selection.set(tensor.layer),
    };
  });
  timeAxis.attach(chart);

  const used = Object.values(PLACEMENTS).filter((p) => tensors.some((t) => t.placement === p));
  const dashes = `repeating-linear-gradient(${COLOUR.red} 0 4px, #fff 4px 6px) center / 2px no-repeat`;
  fill("sram-notes", legend([...used, { label: "Partition cut", colour: dashes }]),
    omitted(data.allocations, "allocations: the largest in bytes times lifetime"),
    omitted(data.cuts, "partition cuts: the first"));
}
