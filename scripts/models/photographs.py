"""Real images for example inputs and calibration, from those that ship with scikit-image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image

EXAMPLE = "chelsea"
CALIBRATION = ("astronaut", "coffee", "rocket", "immunohistochemistry", "camera", "coins")


def load(names: Sequence[str]) -> list[Image.Image]:
    """The named photographs, in RGB."""
    from PIL import Image
    from skimage import data

    return [Image.fromarray(getattr(data, name)()).convert("RGB") for name in names]
