"""Tensors come back as tensors of the same dtype and device, with no gradient."""

import gymnasium as gym
import numpy as np
import pytest
from targets.definitions import NUMBERS, TARGETS, call, defined, random_steps

from tdkit import InputError, targets
from tdkit.targets.arrays import gather

torch = pytest.importorskip("torch")

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
every_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
every_dtype = pytest.mark.parametrize(
    "dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str
)


def random_tensors(dtype, device="cpu"):
    steps = random_steps(np.random.default_rng(0), (9, 4))
    return {
        key: torch.tensor(x, dtype=dtype, device=device, requires_grad=True)
        if key in NUMBERS
        else torch.tensor(x, device=device)
        for key, x in steps.items()
    }


def listed(steps):
    return {key: x.tolist() for key, x in steps.items()}


@every_device
@every_dtype
@pytest.mark.parametrize("name", TARGETS)
def test_a_target_keeps_dtype_and_device(name, dtype, device):
    steps = random_tensors(dtype, device)
    before, eps = listed(steps), torch.finfo(dtype).eps
    results = call(getattr(targets, name), steps)
    assert {(x.dtype, x.device.type, x.requires_grad) for x in results} == {(dtype, device, False)}
    found = [x.tolist() for x in results]
    np.testing.assert_allclose(found, defined(name, before), rtol=eps, atol=min(50 * eps, 1e-5))
    assert listed(steps) == before


@every_device
@every_dtype
def test_a_next_value_keeps_dtype_and_device(dtype, device):
    q = torch.tensor([[1, 2]], dtype=dtype, device=device, requires_grad=True)
    temperature = torch.tensor([0.5], device=device, requires_grad=True)
    results = [
        targets.greedy_value(q, q < 2),
        targets.double_value(q, -q),
        targets.expected_value(q, torch.full_like(q, 0.5)),
        targets.soft_value(q[0], -q[0], temperature),
        targets.greedy_value(q[0]),
    ]
    assert [x.tolist() for x in results] == [[1], [-2], [1.5], [1.5, 3], 2]
    assert {(x.dtype, x.device.type, x.requires_grad) for x in results} == {(dtype, device, False)}


def test_bfloat16_is_summed_in_float32():
    ones, never = torch.ones(1024, dtype=torch.bfloat16), torch.zeros(1024, dtype=torch.bool)
    assert targets.discounted_return(ones, 0 * ones, never, never, gamma=1)[0] == 1024


def test_float16_overflow_is_an_error():
    large, never = torch.full((2,), 6e4, dtype=torch.float16), torch.zeros(2, dtype=torch.bool)
    with pytest.raises(InputError, match="too large for float16"):
        targets.discounted_return(large, large, never, never, gamma=1)


def test_memory_is_shared_on_the_way_in_and_out():
    given = [torch.ones(4, 6, requires_grad=True).T[::2], torch.zeros(3, 4, dtype=torch.bool)]
    arrays, form = gather(["rewards", "terminated"], given, 1)
    assert [x.ctypes.data for x in arrays] == [x.data_ptr() for x in given]
    result = np.ones(3, np.float32)
    assert form.of(result).data_ptr() == result.ctypes.data


def test_arrays_may_stand_beside_tensors():
    steps = random_tensors(torch.float32)
    mixed = {key: x if key == "values" else x.detach().numpy() for key, x in steps.items()}
    assert torch.equal(*call(targets.gae, mixed), *call(targets.gae, steps))


def test_two_devices_are_refused():
    steps = random_tensors(torch.float32)
    with pytest.raises(InputError, match="one device"):
        call(targets.gae, steps | {"values": steps["values"].to("meta")})


@every_device
def test_a_collector_takes_actions_as_tensors(device):
    actions = torch.full((2, 1), 0.5, device=device, requires_grad=True)
    rollout = targets.Collector(gym.make_vec("Pendulum-v1", 2)).collect(lambda _: actions, 3)
    np.testing.assert_array_equal(rollout.actions, np.full((3, 2, 1), 0.5, "f4"), strict=True)
