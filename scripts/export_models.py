#!/usr/bin/env python3
"""Export weight-free models into configs/models, or trained ones with example inputs."""

import argparse
from pathlib import Path

from models import export, registry

BUNDLED = Path(__file__).resolve().parents[1] / "configs" / "models"


def main() -> None:
    """Export the models named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    registry.add_names_argument(parser)
    parser.add_argument(
        "--trained",
        type=Path,
        metavar="DIR",
        help="write DIR/NAME/model.onnx with weights, and DIR/NAME/INPUT.npy for each input",
    )
    parser.add_argument("--exporter", choices=export.EXPORTERS, default=export.DEFAULT_EXPORTER)
    args = parser.parse_intermixed_args()

    for name in args.names:
        model = registry.MODELS[name]
        if args.trained:
            weights = export.export_trained(model, args.trained / name, args.exporter)
            print(f"{args.trained / name / export.MODEL_FILE} (weights: {weights})")
        else:
            path = BUNDLED / f"{name}.onnx"
            export.export_weight_free(model, path, args.exporter)
            print(f"{path} ({path.stat().st_size} bytes)")


if __name__ == "__main__":
    main()
