// Quantities as text, with their units.

const format = (() => {
  const digits = (value) => String(Number(value.toPrecision(Math.abs(value) < 1000 ? 3 : 4)));

  function scaled(value, step, units) {
    let unit = 0;
    for (; Math.abs(value) >= step && unit < units.length - 1; unit++) value /= step;
    return `${digits(value)} ${units[unit]}`;
  }

  const count = (value) => Math.round(value).toLocaleString("en-US");
  return {
    digits,
    count,
    plural: (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`,
    time: (microseconds) => scaled(microseconds * 1000, 1000, ["ns", "µs", "ms", "s"]),
    energy: (microjoules) => scaled(microjoules * 1000, 1000, ["nJ", "µJ", "mJ", "J"]),
    bytes: (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]),
    si: (value, unit) => scaled(value, 1000, ["", "k", "M", "G", "T"].map((p) => p + unit)),
    share: (part, whole) => `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`,
    times: (value, base) => (base > 0 ? `${(value / base).toFixed(2)}×` : "–"),
  };
})();
