// Canvas charts: colours, scales, axes, and redrawing at the screen's resolution.

// Okabe and Ito's palette, which stays distinct with any common colour blindness, and greys.
const COLOUR = {
  blue: "#0072b2", sky: "#56b4e9", green: "#009e73", yellow: "#f0e442", orange: "#e69f00",
  red: "#d55e00", pink: "#cc79a7", ink: "#1f2933", muted: "#5f6b76", grey: "#9aa5b1",
  slate: "#7890a8", pale: "#d3d9df", rule: "#e4e8ec", wash: "#f5f7f9",
};

function linearScale(low, high, from, to) {
  const scale = (value) => from + ((value - low) / (high - low)) * (to - from);
  scale.invert = (pixel) => low + ((pixel - from) / (to - from)) * (high - low);
  return scale;
}

function logScale(low, high, from, to) {
  const scale = linearScale(Math.log(low), Math.log(high), from, to);
  return (value) => scale(Math.log(value));
}

/** About `count` round values. */
function linearTicks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= rough);
  const ticks = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) ticks.push(i * step);
  return { ticks, step };
}

function logTicks(low, high) {
  const ticks = [];
  for (let i = Math.ceil(Math.log10(low)); 10 ** i <= high; i++) ticks.push(10 ** i);
  return ticks;
}

/**
 * `draw(chart)` paints it. `probe(x, y)` gives `{lines, choose}` for what lies under the pointer:
 * the tooltip, and what a click does.
 */
class Chart {
  constructor(id, height, draw, probe) {
    Object.assign(this, { canvas: byId(id), height, draw });
    this.context = this.canvas.getContext("2d");
    this.canvas.style.height = `${height}px`;
    new ResizeObserver(() => this.paint()).observe(this.canvas);

    const under = (event) => probe(event.offsetX, event.offsetY) || {};
    let pressed = 0;
    this.on("pointermove", (event) => showTooltip(event, !event.buttons && under(event).lines));
    this.on("pointerleave", (event) => showTooltip(event, null));
    this.on("pointerdown", (event) => { pressed = event.clientX; });
    this.on("click", (event) => {
      const { choose } = under(event);
      if (choose && Math.abs(event.clientX - pressed) < 4) choose();
    });
  }

  get width() { return this.canvas.clientWidth; }

  on(type, listener) { this.canvas.addEventListener(type, listener, { passive: false }); }

  /** Paints once in the next frame, however often it is asked. */
  refresh() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.paint());
  }

  paint() {
    const ratio = window.devicePixelRatio;
    this.canvas.width = this.width * ratio;
    this.canvas.height = this.height * ratio;
    this.context.scale(ratio, ratio);
    this.context.font = `11.5px ${getComputedStyle(this.canvas).fontFamily}`;
    this.context.textBaseline = "middle";
    this.draw(this);
  }

  box(x, y, width, height, colour) {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
  }

  line(points, colour, { width = 1, dash = [] } = {}) {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width });
    this.context.setLineDash(dash);
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(x, y);
    this.context.stroke();
    this.context.setLineDash([]);
  }

  dot(x, y, radius, colour, outline = "#fff") {
    Object.assign(this.context, { fillStyle: colour, strokeStyle: outline, lineWidth: 1 });
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.context.fill();
    this.context.stroke();
  }

  text(text, x, y, align = "left", colour = COLOUR.muted) {
    Object.assign(this.context, { fillStyle: colour, textAlign: align });
    this.context.fillText(text, x, y);
  }

  uprightText(text, x, y) {
    this.context.save();
    this.context.translate(x, y);
    this.context.rotate(-Math.PI / 2);
    this.text(text, 0, 0, "center");
    this.context.restore();
  }

  /** Centres the end of `text`, which tells names apart best, if enough of it fits. */
  label(text, x, y, width, colour) {
    const room = Math.floor((width - 8) / 6.5);
    if (room < Math.min(text.length, 12)) return;
    const shown = text.length > room ? `…${text.slice(1 - room)}` : text;
    this.text(shown, x + width / 2, y, "center", colour);
  }
}
