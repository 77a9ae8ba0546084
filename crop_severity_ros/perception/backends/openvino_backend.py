"""The network in int8 on the CPU."""

import crop_severity_ros.offline  # noqa: F401

# isort: split
from collections.abc import Collection

import cv2
import openvino

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.resizing import resize_image
from crop_severity_ros.perception.backends.base import Outputs
from crop_severity_ros.perception.input_size import Size
from crop_severity_ros.perception.model_directory import INT8_FILE, ModelDirectory

_MAX_DEFAULT_THREADS = 4


class OpenVinoBackend:
    description = "cpu (OpenVINO, int8)"

    def __init__(self, model: ModelDirectory, threads: int, static_sizes: Collection[Size]) -> None:
        """A static shape runs 10 to 20% faster, but takes up to seconds to compile.

        Its results differ in the last digits, so the input size alone selects it, never the earlier inputs.
        """
        self._core = openvino.Core()
        try:
            self._network = self._core.read_model((model.path / INT8_FILE).read_bytes())
        except RuntimeError:
            raise InputError(f"{model.path / INT8_FILE}: damaged, or not an ONNX network") from None
        self._settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": threads or min(cv2.getNumberOfCPUs(), _MAX_DEFAULT_THREADS),
            # The same arithmetic on every CPU, and no two cameras' nodes pinned to the same cores.
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        }
        self._static_sizes = static_sizes
        self._requests: dict[Size | None, openvino.InferRequest] = {}

    def _get_request(self, size: Size | None) -> openvino.InferRequest:
        """None selects the dynamic-shape network."""
        if size not in self._requests:
            network = self._network.clone()
            if size:
                network.reshape([1, size[1], size[0], 3])
            self._requests[size] = self._core.compile_model(network, "CPU", self._settings).create_infer_request()
        return self._requests[size]

    def run(self, bgr: Bytes, size: Size) -> Outputs:
        request = self._get_request(size if size in self._static_sizes else None)
        bgr = resize_image(bgr, size)
        outputs = request.infer(bgr[None], share_inputs=True, share_outputs=True)
        return bgr, *(output[0] for output in outputs.to_tuple())
