"""Rounds an ONNX model's weights to 8 bits, in one of two ways, and its tables to 16."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BLOCK = 128
_TABLE_BYTES = 1 << 19
_IN_8_BITS = 4  # The accuracy level at which onnxruntime rounds a block's inputs, too.
_OWN_OPERATORS = "com.microsoft"


def quantise(source: Path, target: Path, *, precise: bool) -> None:
    model = onnx.load(source)
    _name_constants(model.graph)
    _halve_tables(model.graph)
    (_by_blocks if precise else _by_text)(model, target)


def _by_text(model: Any, target: Path) -> None:
    """Quantise in the quicker way, in which a layer's inputs for one text share one scale."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    # The quantiser advises through the root logger, and would give it a handler if it had none.
    hush = logging.NullHandler()
    logging.getLogger().addHandler(hush)
    try:
        # The weights use only seven bits of range, because processors without VNNI overflow on eight.
        quantize_dynamic(
            model,
            target,
            op_types_to_quantize=["MatMul"],
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,
        )
    finally:
        logging.getLogger().removeHandler(hush)


def _by_blocks(model: Any, target: Path) -> None:
    """Quantise in the precise way, in which each block of inputs has its own scale, so that a few huge values cannot
    drown the others.
    """
    weights = {weight.name: weight for weight in model.graph.initializer if len(weight.dims) == 2}
    for node in model.graph.node:
        if node.op_type == "MatMul" and (weight := weights.get(node.input[1])):
            inputs, outputs = weight.dims
            blocks = numpy_helper.to_array(weight).T.reshape(outputs, -1, BLOCK)
            scales = np.abs(blocks).max(-1).clip(min=1e-12) / 127
            rounded = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
            weight.CopyFrom(numpy_helper.from_array(rounded, weight.name))
            model.graph.initializer.append(numpy_helper.from_array(scales, f"{weight.name}_scales"))
            shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": BLOCK, "accuracy_level": _IN_8_BITS}
            given = [*node.input, f"{weight.name}_scales"]
            node.CopyFrom(helper.make_node("MatMulNBits", given, node.output, domain=_OWN_OPERATORS, **shape))
    model.opset_import.append(helper.make_opsetid(_OWN_OPERATORS, 1))
    onnx.save(model, target)


def _halve_tables(graph: Any) -> None:
    """Keep the large tables, of words and of positions, in half precision, and widen only the rows that are read."""
    uses = Counter(name for node in graph.node for name in node.input)
    tables = {
        weight.name: weight
        for weight in graph.initializer
        if weight.data_type == TensorProto.FLOAT and len(weight.raw_data) >= _TABLE_BYTES and uses[weight.name] == 1
    }
    for place, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Gather" and (table := tables.get(node.input[0])):
            table.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(table).astype(np.float16), table.name))
            wide, node.output[0] = node.output[0], f"{node.output[0]}_half"
            graph.node.insert(place + 1, helper.make_node("Cast", node.output, [wide], to=TensorProto.FLOAT))


def _name_constants(graph: Any) -> None:
    """Turn large constants into named weights.

    The tracer writes weights that belong to no torch module as constants, which a quantiser would pass over.
    """
    for node in [node for node in graph.node if node.op_type == "Constant" and len(node.attribute[0].t.dims) > 1]:
        node.attribute[0].t.name = node.output[0]
        graph.initializer.append(node.attribute[0].t)
        graph.node.remove(node)
