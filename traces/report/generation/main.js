// The report of a generation: its figures, both phases, the rate at each context length, and memory.

const data = pageData();

const bar = (label, value, text, colour = COLOUR.blue) =>
  ({ label, parts: [{ label, colour, value }], text });

function showFigures() {
  document.title = `${data.decode.model.name} on ${data.decode.target.name}`;
  fill("title", document.title);
  fill("subtitle", `${format.plural(data.batch, "sequence")} of `,
    `${format.plural(data.prompt_tokens, "prompt token")} and ${format.count(data.new_tokens)} new. `,
    data.decode.confidence.text);
  fill("figures",
    figure("Time to first token", format.time(data.time_to_first_token_us),
      format.plural(data.chunks, "chunk")),
    figure("Tokens a second", format.digits(data.tokens_per_second),
      `${format.digits(data.tokens_per_step)} in a step of each sequence`),
    figure("Energy a token", format.energy(data.energy_per_token_uj), "while decoding"),
    figure("KV cache", format.bytes(data.kv_cache_bytes), `in ${data.kv_format}`));
  fill("warnings", data.warnings.map((text) => element("p", element("strong", "Warning: "), text)),
    data.tokens.length > 0 && note(`The new tokens are ${data.tokens.join(", ")}.`));
}

function showPhase(id, scope) {
  const phase = data[id];
  const [{ text, remedy }] = phase.findings;
  const kinds = Object.entries(phase.kinds).filter(([, us]) => us > 0).sort((a, b) => b[1] - a[1]);
  fill(id, element("p", text), remedy && note(`Remedy: ${remedy}.`),
    facts([[scope, format.time(phase.latency_us)], ["Read from memory", format.bytes(phase.dram_read_bytes)],
      ["Weights", format.bytes(phase.weight_bytes)], ["Energy", format.energy(phase.energy_uj)],
      ["Of the array's peak", format.share(phase.utilisation, 1)]]),
    barRows(kinds.map(([kind, us]) => bar(kind, us, format.time(us))), phase.latency_us));
}

function showContexts() {
  const rows = data.contexts.map(({ context, tokens_per_second: rate, tokens }) =>
    bar(`Up to ${format.count(context)}`, rate, format.digits(rate), tokens > 0 ? COLOUR.blue : COLOUR.grey));
  fill("contexts", barRows(rows, Math.max(...data.contexts.map((each) => each.tokens_per_second))),
    legend([{ label: "Used by this generation", colour: COLOUR.blue },
      { label: "Shorter", colour: COLOUR.grey }]));
}

function showMemory() {
  const [needed, cache, device] = [data.memory_bytes, data.kv_cache_bytes, data.device_memory_bytes];
  const parts = [{ label: "Weights and activations", colour: COLOUR.blue, value: needed - cache },
    { label: "KV cache", colour: COLOUR.orange, value: cache }];
  fill("memory", element("p", `The model ${data.fits ? "fits" : "does not fit"} the device's memory.`),
    barRows([{ label: "Needed", parts, text: format.bytes(needed) },
      bar("The device's", device, format.bytes(device), COLOUR.grey)], Math.max(needed, device)),
    legend(parts));
}

showFigures();
showPhase("prefill", "All chunks");
showPhase("decode", "The last step");
showContexts();
showMemory();
