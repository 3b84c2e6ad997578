"""Compares `anesim generate` with the measured steps of language models, and prints the tables."""

import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from scripts.anesim_cli import ROOT, Result, output_of
from scripts.silicon.table import Row, read_table

# OPT has GPT-2's kinds of layer, with a ReLU.
OPT = {
    "model_type": "gpt2",
    "vocab_size": 50272,
    "n_embd": 2048,
    "n_layer": 24,
    "n_head": 32,
    "n_positions": 2048,
    "activation_function": "relu",
}
# Milliseconds for a token on an A17 Pro, from the guide "Optimizing OPT Model" of coremltools.
OPT_MEASURED = {
    "fp16": 92,
    "lut4": 14.8,
    "lut4-group8": 15.5,
    "lut4-group4": 17.1,
    "lut4-group2": 30.7,
    "lut4-group1": 59.1,
}


def generate(config: dict[str, object], prompt: int, *options: str) -> Result:
    """A generation of two tokens, which takes one step of decoding."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "config.json").write_text(json.dumps(config))
        lengths = (f"--prompt-tokens={prompt}", "--new-tokens=2")
        result: Result = json.loads(output_of("generate", folder, *lengths, *options, "--json=-"))
    return result


def ratio_of(row: Row) -> float:
    """The predicted call over the measured one. That copied the caches in, so the copy is added."""
    sizes = {key: int(n) for key, n in (word.split("=") for word in row.params.split())}
    config: dict[str, object] = {
        "model_type": "llama",
        "vocab_size": sizes["vocab"],
        "hidden_size": sizes["dim"],
        "intermediate_size": sizes["ffn"],
        "num_hidden_layers": sizes["layers"],
        "num_attention_heads": sizes["heads"],
    }
    options = (f"--target={row.chip}", f"--batch={sizes['batch']}", *row.options)
    # With the two new tokens, this fills a cache of `kv` rows.
    result = generate(config, sizes["kv"] - 2, *options)
    step = result["decode"]
    gigabytes_a_second = float(step["target"]["host.copy_in_bandwidth"].removesuffix("GB/s"))
    copy_us = result["kv_cache_bytes"] / gigabytes_a_second / 1000
    return float(step["latency_us"] + step["host_copy_us"] + copy_us) / row.latency_us


def main() -> None:
    """Prints the tables of the manual."""
    groups = defaultdict(list)
    for row in read_table(ROOT / "configs" / "silicon" / "more-measurements.csv"):
        if row.workload == "llm_decode":
            size = "a batch of 1" if "batch=1" in row.params.split() else "batches of 4 to 32"
            groups[f"{row.weights}, {size}"].append(ratio_of(row) - 1)
    groups["All"] = [error for errors in groups.values() for error in errors]
    print("| Weights and batch | Rows | Median error | From | To |\n|---|---|---|---|---|")
    for name, errors in groups.items():
        median = statistics.median(map(abs, errors))
        print(
            f"| {name} | {len(errors)} | {median:.0%} | {min(errors):+.0%} | {max(errors):+.0%} |"
        )

    print("\n| OPT-1.3B's weights | Measured, ms | `generate`, ms |\n|---|---|---|")
    for name, measured in OPT_MEASURED.items():
        step = generate(dict(OPT), 8, "--target=iphone-15-pro", f"--weight-format={name}")["decode"]
        print(f"| `{name}` | {measured} | {step['call_us'] / 1000:.1f} |")


if __name__ == "__main__":
    main()
