"""The list of models. To add one, add a line; importing this file imports no framework."""

import argparse
from functools import partial

from models import cnn
from models.spec import Criteria, Model

CNN_CRITERIA = Criteria(max_relative_l2=0.01, same_top_class=True, max_host_layers=0)


def _cnn(title: str, architecture: str, repository: str | None) -> Model:
    """A torchvision classifier. Calibrated weights stand in where there is no hub repository."""
    return Model(
        description=f"{title} image classifier from torchvision, 3x224x224 input",
        architecture=partial(cnn.seeded, architecture),
        trained=(
            partial(cnn.from_hub, repository)
            if repository
            else partial(cnn.calibrated, architecture)
        ),
        criteria=CNN_CRITERIA,
    )


MODELS = {
    "resnet18": _cnn("ResNet-18", "resnet18", "timm/resnet18.a1_in1k"),
    "resnet50": _cnn("ResNet-50", "resnet50", "timm/resnet50.a1_in1k"),
    "mobilenetv2": _cnn("MobileNetV2", "mobilenet_v2", None),
}


def _known_name(name: str) -> str:
    if name not in MODELS:
        raise argparse.ArgumentTypeError(f"no model '{name}'; choose from {', '.join(MODELS)}")
    return name


def add_names_argument(parser: argparse.ArgumentParser) -> None:
    """Add the positional list of model names, which defaults to all of them."""
    parser.add_argument(
        "names",
        nargs="*",
        type=_known_name,
        default=list(MODELS),
        metavar="NAME",
        help=f"any of {', '.join(MODELS)} (default: all)",
    )
