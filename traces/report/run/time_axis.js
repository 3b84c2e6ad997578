// The window of time that the timeline and the SRAM map share, and the gestures that move it.

const timeAxis = {
  left: 104,
  whole: run.latency || 1,
  from: 0,
  to: run.latency || 1,
  charts: [],

  right: (chart) => chart.width - 24,
  scale(chart) { return linearScale(this.from, this.to, this.left, this.right(chart)); },
  holds(chart, x) { return x >= this.left && x <= this.right(chart); },

  /** The visible part of an interval, as a left edge and a width of at least half a pixel. */
  extent(scale, start, end) {
    if (end < this.from || start > this.to) return null;
    const left = scale(Math.max(start, this.from));
    return [left, Math.max(scale(Math.min(end, this.to)) - left, 0.5)];
  },

  /** A time, with the digits that tell apart two that are `step` apart. */
  describe(time, step) {
    const [unit, size] = this.to > 2000 && step >= 1 ? ["ms", 1000] : ["µs", 1];
    const decimals = Math.max(0, -Math.floor(Math.log10(step / size) + 1e-9));
    return `${(time / size).toFixed(decimals)} ${unit}`;
  },

  limit(length) { return Math.min(Math.max(length, 0.01), this.whole); },

  show(from, wanted) {
    const length = this.limit(wanted);
    this.from = Math.min(Math.max(from, 0), this.whole - length);
    this.to = this.from + length;
    fill("window", [this.from, this.to].map((t) => this.describe(t, length / 100)).join(" to "));
    for (const chart of this.charts) chart.refresh();
  },

  zoom(factor, about = (this.from + this.to) / 2) {
    const before = this.to - this.from;
    const after = this.limit(before * factor);
    this.show(about - ((about - this.from) * after) / before, after);
  },

  draw(chart, bottom) {
    const scale = this.scale(chart);
    const { ticks, step } = linearTicks(this.from, this.to, Math.max(chart.width / 100, 2));
    chart.box(this.left, bottom, this.right(chart) - this.left, 1, COLOUR.grey);
    for (const tick of ticks) {
      chart.box(Math.round(scale(tick)), bottom, 1, 5, COLOUR.grey);
      chart.text(this.describe(tick, step), scale(tick), bottom + 14, "center");
    }
  },

  attach(chart) {
    this.charts.push(chart);
    selection.listeners.push(() => chart.refresh());
    chart.on("wheel", (event) => {
      // With nothing to zoom out of, the wheel scrolls the page.
      if (event.deltaY >= 0 && this.to - this.from >= this.whole) return;
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 400), this.scale(chart).invert(event.offsetX));
    });
    let grabbed = null;
    chart.on("pointerdown", (event) => {
      grabbed = this.scale(chart).invert(event.offsetX);
      chart.canvas.setPointerCapture(event.pointerId);
    });
    chart.on("lostpointercapture", () => { grabbed = null; });
    chart.on("pointermove", (event) => {
      if (grabbed === null) return;
      this.show(this.from + grabbed - this.scale(chart).invert(event.offsetX), this.to - this.from);
    });
  },

  connectButtons() {
    byId("zoom-in").onclick = () => this.zoom(0.5);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-reset").onclick = () => this.show(0, this.whole);
    this.show(0, this.whole);
  },
};
