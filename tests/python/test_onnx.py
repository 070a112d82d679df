"""The ONNX project's node tests, at their own tolerances. One that is out of scope is skipped."""

import warnings

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.helper import get_attribute_value
from onnx_operators import OPERATORS, OutOfScope, require
from onnx_strided import STRIDED_OPERATORS
from views import TYPES


def covered_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of overflows, in other operators' cases
        cases = collect_testcases(None)
    # An expanded case is another operator's, spelled out in simpler ones.
    cases = [case for case in cases if "expanded" not in case.name]
    return [
        case
        for case in cases
        if len(nodes := case.model.graph.node) == 1
        and nodes[0].op_type in OPERATORS | STRIDED_OPERATORS
    ]


def as_array(tensor):
    require(not isinstance(tensor, list) and tensor is not None, "a sequence or an optional")
    return numpy_helper.to_array(tensor) if isinstance(tensor, TensorProto) else np.asarray(tensor)


def results(case, run):
    (node,), ((inputs, expected),) = case.model.graph.node, case.data_sets
    inputs, expected = [*map(as_array, inputs)], [*map(as_array, expected)]
    attributes = {each.name: get_attribute_value(each) for each in node.attribute}
    if node.op_type in OPERATORS:
        require(all(each.size for each in inputs), "an empty tensor")
        require(expected[0].dtype == np.float32, "a layer in a type other than float32")
        shapes = [each.shape for each in expected]
        found = OPERATORS[node.op_type](run, shapes, *inputs, **attributes)
        return zip(found, expected, strict=False)

    require(all(each.size for each in inputs[:1] + expected), "an empty tensor")
    require(all(each.dtype.name in TYPES for each in inputs + expected), "a type that we lack")
    given = iter(inputs)
    inputs = [next(given) if name else None for name in node.input]
    outputs = [np.full_like(each, 77) for each in expected]
    STRIDED_OPERATORS[node.op_type](run, outputs, *inputs, **attributes)
    return zip(map(np.float64, outputs), map(np.float64, expected), strict=True)


@pytest.mark.parametrize("case", covered_cases(), ids=lambda case: case.name)
def test_onnx_case(each_candidate, case):
    index, count = 0, 1

    def run(op, fields, **arguments):
        nonlocal count
        operations = each_candidate(f"forward {op}", **fields)
        count = max(count, len(operations))
        operations[index % len(operations)].run(**arguments)

    while index < count:
        try:
            for found, wanted in results(case, run):
                np.testing.assert_allclose(
                    found, wanted, case.rtol, case.atol, strict=True, err_msg=f"candidate {index}"
                )
        except OutOfScope as reason:
            pytest.skip(str(reason))
        index += 1
