// The table of layers.

function showLayerTable() {
  const layers = data.layers.items;
  const longest = Math.max(0, ...layers.map(layerTime));
  const parts = (layer) => [...causeParts(layer.causes.map(microseconds)),
    { label: "On the host", colour: COLOUR.ink, value: layer.host }];
  const quantity = (title, key, describe, width = "84px") =>
    ({ title, width, key, cell: (layer) => describe(key(layer)), numeric: true });
  const name = (layer) => Object.assign(element("span", layer.name), { title: layer.name });

  const columns = [
    { title: "#", width: "56px", key: (layer) => layer.id, cell: (layer) => String(layer.id) },
    { title: "Layer", key: (layer) => layer.name, cell: name },
    { title: "Operator", width: "92px", key: (layer) => layer.op },
    { title: "Unit", width: "60px", key: (layer) => layer.unit },
    quantity("Time", layerTime, format.time),
    quantity("Cycles", (layer) => sum(layer.causes), format.count, "104px"),
    {
      title: "By cause",
      width: "17%",
      key: (layer) => layer.bound,
      cell: (layer) => stack(parts(layer), longest),
    },
    quantity("Work", (layer) => layer.macs, (macs) => (macs ? format.si(macs, "MAC") : "–"), "96px"),
    quantity("DRAM", (layer) => layer.read + layer.written, format.bytes),
    quantity("Energy", (layer) => layer.energy, format.energy),
  ];
  const table = new Table("layers", columns, (layer) => selection.set(layer.id));
  table.show(layers, columns.findIndex(({ title }) => title === "Time"), true);
  selection.listeners.push((layer) => table.mark(layer));

  byId("filter").oninput = ({ target }) => {
    const wanted = target.value.toLowerCase();
    table.show(layers.filter((layer) =>
      [layer.name, layer.op, ...layer.nodes].some((text) => text.toLowerCase().includes(wanted))));
  };
  fill("layer-notes", causeLegend([run.causes]), omitted(data.layers, "layers: the slowest"));
}
