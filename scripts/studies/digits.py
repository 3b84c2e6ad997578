"""Trains a small CNN on scikit-learn's digits, in anesim and in PyTorch, and draws both curves.

It needs torch, onnxscript, scikit-learn and matplotlib. The files for anesim stay in build/digits.
"""

import json

import matplotlib.pyplot as plt
import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import nn

from scripts.anesim_cli import ROOT, output_of

FOLDER = ROOT / "build" / "digits"
BATCH, TRAINING, STEPS, RATE = 32, 1440, 450, 0.003


def in_pytorch(model: nn.Module, x: torch.Tensor, labels: torch.Tensor) -> list[float]:
    """Trains the model, and returns each step's loss."""
    optimizer = torch.optim.Adam(model.parameters(), RATE)
    losses = []
    for step in range(STEPS):
        rows = slice(step * BATCH % TRAINING, step * BATCH % TRAINING + BATCH)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x[rows]), labels[rows])
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def in_anesim(x: torch.Tensor, labels: torch.Tensor) -> tuple[list[float], torch.Tensor]:
    """Each step's loss, and the trained model's logits for the test images."""
    for name, array in (("x", x[:TRAINING]), ("labels", labels[:TRAINING]), ("test", x[TRAINING:])):
        np.save(FOLDER / f"{name}.npy", array.numpy())
    data = f"--input=x={FOLDER}/x.npy", f"--labels={FOLDER}/labels.npy", f"--dim=batch={BATCH}"
    how = "--loss=cross-entropy", "--optimizer=adam", f"--learning-rate={RATE}", f"--steps={STEPS}"
    saved = FOLDER / "trained.onnx"
    text = output_of("train", FOLDER / "cnn.onnx", *data, *how, f"--save={saved}", "--json=-")
    output_of("run", saved, f"--input=x={FOLDER}/test.npy", f"--output-dir={FOLDER}")
    return json.loads(text)["losses"], torch.tensor(np.load(FOLDER / "output_0.npy"))


def main() -> None:
    """Prints both accuracies, and writes the figure of the manual."""
    FOLDER.mkdir(exist_ok=True)
    torch.manual_seed(0)
    digits = load_digits()
    order = torch.randperm(len(digits.target))
    x = torch.tensor(digits.images[:, None] / 16, dtype=torch.float32)[order]
    labels = torch.tensor(digits.target)[order]
    model = nn.Sequential(
        *(nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 16, 3, padding=1), nn.ReLU(), nn.Flatten(), nn.Linear(256, 10)),
    ).eval()
    open_batch = ({0: torch.export.Dim("batch")},)
    torch.onnx.export(
        model, (x[:BATCH],), FOLDER / "cnn.onnx", input_names=["x"], dynamic_shapes=open_batch
    )
    runs = {"anesim": in_anesim(x, labels)}
    runs["PyTorch"] = in_pytorch(model, x, labels), model(x[TRAINING:])
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(6, 3), layout="constrained")
    for (name, (losses, logits)), style in zip(runs.items(), ("-", ":"), strict=True):
        accuracy = (logits.argmax(1) == labels[TRAINING:]).float().mean()
        print(f"{name}: {accuracy:.1%} of {len(logits)} test images")
        axes.semilogy(losses, style, linewidth=1, label=name)
    axes.set(xlabel="Step", ylabel="Loss")
    axes.legend()
    figure.savefig(ROOT / "docs" / "images" / "digits.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
