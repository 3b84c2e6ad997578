"""Writes ONNX's small node tests into a folder, as seeds for the fuzzer.

The tests give every operand as an input. Here they become initializers, so that shapes and axes
are known and the lowering runs: all but the first, and then all, which folds the node.
"""

import sys
from pathlib import Path

TESTS = Path("/usr/share/libonnx-testdata/data/node")
LARGEST = 2048
GRAPH, INITIALIZER = 7, 5
MORE = 0x80


def field(number: int, payload: bytes) -> bytes:
    """A length-delimited field in Protobuf's wire format."""
    head, size = [number << 3 | 2], len(payload)
    while size >= MORE:
        head.append(size % MORE | MORE)
        size //= MORE
    return bytes([*head, size]) + payload


def main(folder: Path) -> None:
    """Protobuf merges a message that is given twice, so initializers can follow the model."""
    for test in sorted(TESTS.iterdir()):
        model = (test / "model.onnx").read_bytes()
        inputs = sorted(test.glob("test_data_set_0/input_*.pb"))
        for first in (0, 1):
            tensors = b"".join(field(INITIALIZER, path.read_bytes()) for path in inputs[first:])
            seed = model + field(GRAPH, tensors)
            if len(seed) <= LARGEST:
                (folder / f"{test.name}-{first}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
