"""Costs a step of fine-tuning Llama 3.2 1B on a phone, in full and with adapters."""

import json

from scripts.anesim_cli import output_of

STEP = ("llama-3.2-1b", "--target=iphone-15-pro", "--dim=sequence=256", "--loss=cross-entropy")
ATTENTION = ("--trainable=*q_proj*", "--trainable=*v_proj*")
METHODS = {
    "Full, Adam": ("--optimizer=adam",),
    "Full, SGD": (),
    "LoRA on every matrix": ("--optimizer=adam", "--lora=8"),
    "LoRA on queries and values": ("--optimizer=adam", "--lora=8", *ATTENTION),
    "The same, with `--recompute`": ("--optimizer=adam", "--lora=8", *ATTENTION, "--recompute"),
}
# Each column has its key and its unit.
COLUMNS = {
    "Parameters, M": ("parameters", 1e6),
    "Forward, ms": ("forward_us", 1e3),
    "Backward, ms": ("backward_us", 1e3),
    "Update, ms": ("update_us", 1e3),
    "Energy, J": ("energy_uj", 1e6),
    "Activations, MiB": ("saved_activation_bytes", 2**20),
    "Gradients, MiB": ("gradient_bytes", 2**20),
    "Optimizer, MiB": ("optimizer_state_bytes", 2**20),
}


def main() -> None:
    """Prints the table of the manual."""
    print(f"| Method | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for name, options in METHODS.items():
        result = json.loads(output_of("train", *STEP, *options, "--json=-"))
        cells = (f"{float(f'{result[key] / unit:.3g}'):,g}" for key, unit in COLUMNS.values())
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
