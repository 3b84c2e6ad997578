"""PyTorch's modules and tensors."""

import numpy as np
import pytest

import anesim
from anesim._tensors import to_tensor

torch = pytest.importorskip("torch")


def test_a_module_runs_in_evaluation_mode_and_keeps_its_own():
    torch.manual_seed(0)
    nn = torch.nn
    module = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Dropout())
    module[1].eval()
    x = torch.randn(2, 9, 9, 3, requires_grad=True).permute(0, 3, 1, 2)
    result = anesim.run(module, x)
    assert [part.training for part in module] == [True, False, True, True]
    np.testing.assert_allclose(result.outputs[0], module.eval()(x).detach(), atol=5e-3)

    timed = anesim.run(module, example_inputs=(x.detach().numpy(),))
    assert (timed.outputs, timed.engine_cycles) == ([], result.engine_cycles)
    with pytest.raises(anesim.Error, match="example_inputs"):
        anesim.run(module)


def test_inputs_by_name():
    class Difference(torch.nn.Module):
        def forward(self, a, b):
            return a - b

    inputs = {"b": torch.ones(2, 4), "a": torch.full((2, 4), 3.0)}
    np.testing.assert_array_equal(anesim.run(Difference(), inputs).outputs[0], np.full((2, 4), 2))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_a_strided_tensor_is_read_in_place(product, weight, integers, dtype):
    x = torch.from_numpy(integers(128, 9)).to(dtype).T[1:, ::2]
    view = to_tensor(x, "x")
    x[0, 0] = 5
    assert view.numpy()[0, 0] == 5
    np.testing.assert_array_equal(anesim.run(product, x).outputs[0], x.float().numpy() @ weight)
