"""Arrays cross as views."""

import gc
import weakref

import numpy as np
import pytest

import anesim
from anesim._tensors import to_tensor

VIEWS = {
    "dense": lambda a: a[:8, :64].copy(),
    "transposed": lambda a: a.T[:8, :64],
    "stepped": lambda a: a[1:17:2, ::2],
    "reversed": lambda a: a[7::-1, ::-2],
    "broadcast": lambda a: np.broadcast_to(a[0, :64], (8, 64)),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_strided_input_is_read_in_place(product, weight, integers, view, dtype):
    x = view(integers(128, 128).astype(dtype))
    assert np.shares_memory(to_tensor(x, "x").numpy(), x)
    np.testing.assert_array_equal(anesim.run(product, x).outputs[0], x @ weight)


@pytest.mark.parametrize("dtype", "?bBhHiIlLefd")
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_dtypes_come_back(dtype, shape):
    array = np.ones(shape, dtype)
    np.testing.assert_array_equal(to_tensor(array, "x").numpy(), array, strict=True)


def test_what_dlpack_cannot_describe_is_copied(integers):
    x = integers(6)
    packed = np.zeros(6, "u1,f4")
    packed["f1"] = x
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1)
    for array in (x.astype(">f4"), packed["f1"], unaligned, x.tolist()):
        crossed = to_tensor(array, "x").numpy()
        np.testing.assert_array_equal(crossed, x)
        assert crossed.flags.aligned


def test_any_dlpack_producer_is_taken(integers):
    x = integers(3, 4).T

    class Foreign:
        def __dlpack__(self, **keywords):
            return x.__dlpack__(**keywords)

    assert np.shares_memory(to_tensor(Foreign(), "x").numpy(), x)


def test_a_view_keeps_its_array_and_then_lets_go():
    array = np.arange(4.0)
    alive = weakref.ref(array)
    view = to_tensor(array, "x").numpy()
    del array
    gc.collect()
    assert alive() is not None
    del view
    gc.collect()
    assert alive() is None
