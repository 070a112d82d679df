"""The module, on NumPy arrays."""

import gc
import pickle
import runpy
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import kernpick


def floats(*values):
    return np.array(values, np.float32)


@pytest.fixture(scope="module")
def add(context):
    return kernpick.Operation(context, "forward add", batch=2, size=2)


def test_the_example_finds_the_plane(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/from_python.py"))
    assert capsys.readouterr().out.endswith("weights 2 and -3, bias 1\n")


def test_a_run_returns_the_report(context):
    pool = kernpick.Operation(
        context, "forward max_pool2d batch=1", channels=1, input=(1, 2), window=[1, 2]
    )
    assert pool.report().selected is None
    output = np.empty(pool.size("output"), np.float32)
    report = pool.run(input=floats(3, 7), output=output)
    assert output == 7
    assert report.problem == "forward max_pool2d batch=1 channels=1 input=1x2 window=1x2"
    assert (report.basis, report.candidates[0].outcome) == ("zero_time", "timed")
    assert report.selected == report.candidates[0].name
    assert f"selected {report.selected}: zero time" in str(report)


@pytest.mark.parametrize("start", range(5))
def test_views_of_one_array_at_any_offset_change_only_the_result(each_candidate, start):
    for dense in each_candidate("forward dense", batch=8, inputs=32, outputs=16):
        flat = (np.arange(1000) % 7).astype(np.float32)
        expected = flat.copy()
        x, w, y, _ = np.split(flat[start:], np.cumsum([8 * 32, 16 * 32, 8 * 16]))
        expected[start + 768 :][:128] = (x.reshape(8, 32) @ w.reshape(16, 32).T).ravel()
        dense.run(input=x, weights=w, bias=None, output=y)
        np.testing.assert_array_equal(flat, expected)


def test_in_place_and_with_a_smaller_batch(add):
    a, b = floats(1, 2, 3, 4), floats(10, 20)
    b.flags.writeable = False
    add.run(a=a, b=b, output=a, batch=np.int64(1))
    assert a.tolist() == [11, 22, 3, 4]
    assert add.size("a", batch=1) == 2


def test_strided_tensors_interleave_in_one_array(context):
    packed = floats(2, 3, 0, 4, 5, 0)
    strides = {f"{name}_strides.batch": 3 for name in ("a", "b", "output")}
    product = kernpick.Operation(context, "forward matmul batch=2 m=1 n=1 k=1", **strides)
    product.run(a=packed, b=packed[1:], output=packed[2:])
    assert packed.tolist() == [2, 3, 6, 4, 5, 20]


def read_only():
    return np.frombuffer(bytes(16), np.float32)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": np.zeros(4)}, ".a is float64, and float32 is needed"),
        ({"a": np.zeros(4, ">f4")}, ".a is >f4"),
        ({"a": floats(1, 2, 3)}, r".a has shape \(3,\), and 4 elements are needed"),
        ({"a": np.zeros(5, np.float32)}, "4 elements are needed"),
        ({"a": np.zeros((2, 2), np.float32).T}, ".a is not contiguous"),
        ({"a": [1, 2, 3, 4]}, ".a is a list"),
        ({"a": None}, ".a is null"),
        ({"output": read_only()}, ".output is read-only"),
        ({"c": read_only()}, "the tensors are a, b, output"),
        ({"batch": 3}, "6 elements are needed"),
        ({"batch": 2**64 + 1}, "does not fit in 64 bits"),
        ({"batch": 1.5}, "an integer is needed"),
        ({"seed": 1}, "the scalars are batch, accumulate"),
    ],
)
def test_a_bad_call_is_named_and_writes_nothing(add, change, message):
    output = floats(9, 9, 9, 9)
    with pytest.raises(kernpick.Error, match=message) as caught:
        add.run(**{"a": read_only(), "b": read_only(), "output": output} | change)
    assert caught.value.code == "bad_input"
    assert (output == 9).all()


def test_fields_stay_fields(context):
    with pytest.raises(kernpick.Error, match="has a space"):
        kernpick.Operation(context, "forward add", batch="1 size=2")
    with pytest.raises(kernpick.Error, match="NUL"):
        kernpick.Operation(context, "forward add batch=1 size=2\0 colour=red")


def test_an_error_keeps_its_code_between_processes():
    with pytest.raises(kernpick.Error, match="abacus") as caught:
        kernpick.Context(device="abacus")
    assert pickle.loads(pickle.dumps(caught.value)).code == "no_device"


def test_options_and_an_operation_that_outlives_its_context(tmp_path):
    context = kernpick.Context(
        cache=tmp_path, device=None, zero_time=None, log=False, disabled_families=["map"]
    )
    sgd = kernpick.Operation(context, "forward sgd size=1")
    del context
    gc.collect()
    assert sgd.prepare().selected == "reference"
    assert any(tmp_path.iterdir())
    with pytest.raises(kernpick.Error, match='no option "colour"'):
        kernpick.Context(colour="red")


def test_picks_pass_between_contexts():
    first, second = (kernpick.Context(cache="off", zero_time=1000) for _ in range(2))
    assert not kernpick.Operation(first, "forward sgd size=9").prepare().from_cache
    assert second.import_picks(first.export_picks()) == 1
    assert kernpick.Operation(second, "forward sgd size=9").prepare().from_cache


@pytest.fixture
def interruptible():
    """A shell starts a background job with Ctrl-C ignored, and Python then leaves it so."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it cannot be sent on Windows")
def test_ctrl_c_stops_a_search(interruptible):
    context = kernpick.Context(cache="off", search="thorough", zero_time=None)
    dense = kernpick.Operation(context, "forward dense batch=512 inputs=512 outputs=512")
    tensors = {name: np.zeros(512 * 512, np.float32) for name in ("input", "weights", "output")}
    ctrl_c = threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        ctrl_c.start()
        dense.run(**tensors)
    assert dense.report().selected is None
    assert kernpick.Operation(context, "forward sgd size=9").prepare().selected


def test_a_provisional_pick_gives_way_to_the_winner():
    context = kernpick.Context(cache="off", background=True)
    add = kernpick.Operation(context, "forward add batch=1 size=2")
    a, output = np.array([1, 2], np.float32), np.zeros(2, np.float32)
    assert add.prepare().basis == "provisional"
    context.wait_for_searches()
    assert add.run(a=a, b=a, output=output).basis in ("fastest", "zero_time")
    assert output.tolist() == [2, 4]


def test_a_search_tells_its_progress():
    told = []
    context = kernpick.Context(cache="off", on_progress=told.append)
    report = kernpick.Operation(context, "forward sgd size=9").prepare()
    assert told[0].done == 0
    assert told[-1] == (report.problem, report.selected, told[0].total, told[0].total)


def test_a_call_like_an_earlier_one_is_checked_where_it_differs(context):
    add = kernpick.Operation(context, "forward add batch=2 size=3")
    x, y = np.ones((2, 1, 3), np.float32)
    add.run(a=x, b=x, output=y, batch=1)
    with pytest.raises(kernpick.Error, match="6 elements are needed"):
        add.run(a=x, b=x, output=y, batch=2)
    y.flags.writeable = False
    with pytest.raises(kernpick.Error, match="read-only"):
        add.run(a=x, b=x, output=y, batch=1)
