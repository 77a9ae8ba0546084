"""Quantizes a trained network and writes its model directory."""

import crop_severity_ros.offline  # noqa: F401

# isort: split
import copy
import io
import logging
import warnings
from pathlib import Path

import nncf
import numpy as np
import onnx
import torch
import yaml
from nncf.quantization.advanced_parameters import AdvancedQuantizationParameters, OverflowFix
from torch import nn

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.networks.deployed import Deployed
from crop_severity_ros.networks.leafnet import LeafNet
from crop_severity_ros.networks.serialization import serialize_weights
from crop_severity_ros.perception.model_directory import CARD_FILE, INT8_FILE, WEIGHTS_FILE, ModelCard

_NETWORK_NODES = ("/stem", "/stages", "/merges", "/detail", "/tissue", "/shape")


def _is_excluded_from_quantization(node: onnx.NodeProto, yolo: bool) -> bool:
    """Selects conversions and nodes that compute coordinates, for which 8 bits are too few."""
    if yolo:
        return node.op_type not in ("Conv", "ConvTranspose") or any(part in node.name for part in ("dfl", "offsets"))
    return not node.name.startswith(_NETWORK_NODES)


def _quantize_scores_output(graph: onnx.GraphProto) -> None:
    """OpenVINO folds this rounding to int8 into the last convolution, but would not fold a cast."""
    index, transpose = next((index, node) for index, node in enumerate(graph.node) if "scores" in node.output)
    graph.initializer.append(onnx.numpy_helper.from_array(np.array(1, np.float32), "one"))
    graph.initializer.append(onnx.numpy_helper.from_array(np.array(0, np.int8), "zero"))
    graph.node.insert(
        index, onnx.helper.make_node("QuantizeLinear", [transpose.input[0], "one", "zero"], ["integer_scores"])
    )
    transpose.input[0] = "integer_scores"
    graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.INT8


def _pin_quantization_after_concat(graph: onnx.GraphProto) -> None:
    """OpenVINO 2026.5 moves a rounding from after a Concat to before it, and with signed values then computes wrongly.

    A maximum that changes nothing prevents that rewrite.
    """
    graph.initializer.append(onnx.numpy_helper.from_array(np.array(-1e4, np.float32), "floor"))
    concat_outputs = {node.output[0] for node in graph.node if node.op_type == "Concat"}
    for index, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "QuantizeLinear" and node.input[0] in concat_outputs:
            graph.node.insert(index, onnx.helper.make_node("Max", [node.input[0], "floor"], [f"{node.name}/held"]))
            node.input[0] = f"{node.name}/held"


def _export_quantized(deployed: nn.Module, yolo: bool, images: list[Bytes]) -> onnx.ModelProto:
    exported = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            deployed.eval(),
            (torch.from_numpy(images[0][None]),),
            exported,  # type: ignore[arg-type]
            input_names=["bgr"],
            output_names=["candidates", "prototypes"] if yolo else ["scores", "shape"],
            dynamic_axes={"bgr": {1: "height", 2: "width"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    excluded_names = [node.name for node in model.graph.node if _is_excluded_from_quantization(node, yolo)]
    nncf.set_log_level(logging.ERROR)
    quantized: onnx.ModelProto = nncf.quantize(
        model,
        nncf.Dataset(images, lambda image: {"bgr": image[None]}),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(images),
        ignored_scope=nncf.Scope(names=excluded_names, validate=False),
        # 7-bit weights: without VNNI, a CPU sums pairs of 8-bit products in 16 bits, which saturate.
        advanced_parameters=AdvancedQuantizationParameters(overflow_fix=OverflowFix.ENABLE),
    )
    if yolo:
        _pin_quantization_after_concat(quantized.graph)
    else:
        _quantize_scores_output(quantized.graph)
    return quantized


def write_card(card: ModelCard, directory: Path) -> None:
    text = yaml.safe_dump(card.model_dump(mode="json"), sort_keys=False, allow_unicode=True, width=116)
    (directory / CARD_FILE).write_text(text, encoding="utf-8")


def write_model(network: nn.Module, card: ModelCard, images: list[Bytes], directory: Path) -> None:
    """`pictures` calibrate the int8 ranges: a few hundred training scenes of one size."""
    deployed: nn.Module
    if isinstance(network, LeafNet):
        deployed = Deployed(network)
    else:
        from crop_severity_ros.networks.yolo import DeployedYolo

        deployed = DeployedYolo(copy.deepcopy(network))
    quantized = _export_quantized(deployed, card.architecture is not None, images)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / WEIGHTS_FILE).write_bytes(serialize_weights(network))
    onnx.save(quantized, directory / INT8_FILE)
    write_card(card, directory)
