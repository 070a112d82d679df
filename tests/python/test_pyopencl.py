"""The module, on PyOpenCL's arrays."""

import gc

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
import pytest

import kernpick


@pytest.fixture
def queue(context):
    return cl.CommandQueue(context.queue.context)


@pytest.fixture
def add(queue):
    operation = kernpick.Operation(
        kernpick.Context(queue, cache="off"), "forward add batch=1 size=3"
    )
    operation.prepare()
    return operation


def test_slices_of_one_buffer_are_used_where_they_lie_with_no_wait(queue, add):
    flat = cl.array.to_device(queue, np.arange(8, dtype=np.float32))
    gate = cl.UserEvent(queue.context)
    cl.enqueue_barrier(queue, wait_for=[gate])
    for _ in range(50):
        add.run(a=flat[1:4], b=flat[4:7], output=flat[1:4])
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert flat.get().tolist() == [0, 201, 252, 303, 4, 5, 6, 7]


def test_pyopencl_and_numpy_arrays_mix(queue, add):
    a = cl.array.to_device(queue, np.float32([1, 2, 3]))
    output = np.empty(3, np.float32)
    add.run(a=2 * a, b=np.float32([10, 20, 30]), output=output)
    assert output.tolist() == [12, 24, 36]


def test_work_on_another_queue_keeps_its_order(queue, add):
    other = cl.CommandQueue(queue.context)
    a = cl.array.zeros(other, 3, np.float32)
    gate = cl.UserEvent(queue.context)
    a.fill(2, wait_for=[gate])
    other.flush()
    with pytest.raises(kernpick.Error, match=".a is on another queue"):
        add.run(a=a, b=a, output=a)

    here = a.with_queue(queue)
    add.run(a=here, b=here, output=here)
    queue.flush()
    tripled = 3 * a
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert tripled.get().tolist() == [12, 12, 12]


def test_an_event_is_waited_for_once(queue, add, monkeypatch):
    a, output = (cl.array.zeros(queue, 3, np.float32) for _ in range(2))
    barriers, enqueue_barrier = [], cl.enqueue_barrier
    monkeypatch.setattr(
        cl, "enqueue_barrier", lambda *args, **keys: barriers.append(enqueue_barrier(*args, **keys))
    )
    for _ in range(5):
        add.run(a=a, b=a, output=output)
    assert len(barriers) == 2


def test_an_array_that_does_not_fit_is_refused(queue, add):
    a = cl.array.zeros(queue, 6, np.float32)
    with pytest.raises(kernpick.Error, match=".b is not contiguous"):
        add.run(a=a[:3], b=a[::2], output=a[3:])
    with pytest.raises(kernpick.Error, match="3 elements are needed"):
        add.run(a=a[:2], b=a[:3], output=a[3:])


def test_a_pool_lends_the_trials_their_memory_and_gets_it_back(queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    kernpick.Operation(
        kernpick.Context(queue, cache="off", allocator=pool), "forward sgd size=9"
    ).prepare()
    gc.collect()
    assert pool.held_blocks > 0 and pool.active_blocks == 0
