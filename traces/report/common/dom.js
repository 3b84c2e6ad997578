// Building the page. Strings only ever become text nodes, so no name can become markup.

const byId = (id) => document.getElementById(id);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const pageData = () => JSON.parse(byId("data").textContent);

/** `kind` is a tag, or `tag.class`. Children may be nested arrays; empty ones are left out. */
function element(kind, ...children) {
  const [tag, className] = kind.split(".");
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

function fill(id, ...children) {
  byId(id).replaceChildren(...children.flat(Infinity).filter(Boolean));
}

const note = (...children) => element("p.note", children);

function coloured(kind, colour) {
  const node = element(kind);
  node.style.background = colour;
  return node;
}

function legend(parts) {
  return element("div.legend", parts.map(({ label, colour, meaning }) => {
    const entry = element("span", coloured("span.swatch", colour), label);
    entry.title = meaning || "";
    return entry;
  }));
}

/** A bar of `{label, colour, value}` parts, in which `whole` is the full width. */
function stack(parts, whole) {
  const total = sum(parts.map((part) => part.value));
  return element("div.stack", parts.filter((part) => part.value > 0).map((part) => {
    const node = coloured("span", part.colour);
    node.style.width = `${(100 * part.value) / whole}%`;
    node.title = `${part.label}: ${format.share(part.value, total)}`;
    return node;
  }));
}

/** Rows of `{label, parts, text}` on one scale. */
function barRows(rows, whole) {
  return element("div.bars", rows.map(({ label, parts, text }) =>
    [element("span", label), stack(parts, whole), element("span.number", text)]));
}

function facts(pairs) {
  return element("dl.facts", pairs.filter(([, value]) => value).map(([key, value]) =>
    [element("dt", key), element("dd", value)]));
}

function figure(label, value, detail) {
  return element("div", element("div.note", label), element("strong", value),
    element("div.note", detail));
}

/** Shows `lines` by the pointer, or hides the tooltip when there are none. */
function showTooltip(event, lines) {
  const tip = byId("tooltip");
  tip.hidden = !lines;
  if (!lines) return;
  fill("tooltip", lines.filter(Boolean).map((line) => element("div", line)));
  tip.style.left = "0";
  const place = (at, size, room) => `${at + size + 32 < room ? at + 14 : at - size - 14}px`;
  tip.style.left = place(event.clientX, tip.offsetWidth, window.innerWidth);
  tip.style.top = place(event.clientY, tip.offsetHeight, window.innerHeight);
}
