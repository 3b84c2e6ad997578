"""Times the ANE's array and the three systolic dataflows, all with 4,096 multipliers."""

from scripts.anesim_cli import run

# Everything but the array is that of an M1, whose 16 cores have 4 x 64 multipliers each.
SYSTOLIC = (
    "engine.array=systolic",
    "engine.overlap_loads=true",
    "engine.accumulator_memory=256KiB",
)
ONE = ("engine.cores=1", "engine.rows=64", "engine.columns=64", "engine.kernel_memory=1MiB")
SIXTEEN = ("engine.cores=16", "engine.rows=16", "engine.columns=16")
DESIGNS: dict[str, tuple[str, ...]] = {"The ANE's array": ()} | {
    f"{size}, {kind}-stationary": (*SYSTOLIC, *keys, f"engine.dataflow={kind}-stationary")
    for size, keys in (("One of 64 × 64", ONE), ("16 of 16 × 16", SIXTEEN))  # noqa: RUF001
    for kind in ("weight", "output", "input")
}
WORKLOADS = {
    "ResNet-50": ("resnet50",),
    "MobileNetV2": ("mobilenetv2",),
    "Decode step": ("llama-decode", "--state=past.*=present.*"),
}


def cell(workload: tuple[str, ...], keys: tuple[str, ...]) -> str:
    """The latency and the array's own time in ms, and the engine's energy in mJ."""
    result = run(*workload, "--policy=best", *(f"--set={key}" for key in keys))
    cycles = sum(layer["compute_cycles"] for layer in result["layers"] if layer["unit"] == "mac")
    engine_us = result["latency_us"] - result["dispatch_us"] - result["host_us"]
    array_us = engine_us * cycles / result["engine_cycles"]
    figures = (result["latency_us"], array_us, result["engine_energy_uj"])
    return " / ".join(f"{figure / 1000:.3g}" for figure in figures)


def main() -> None:
    """Prints the table of the manual."""
    print(f"| Array | {' | '.join(WORKLOADS)} |\n|---|---|---|---|")
    for name, keys in DESIGNS.items():
        print(f"| {name} | {' | '.join(cell(each, keys) for each in WORKLOADS.values())} |")


if __name__ == "__main__":
    main()
