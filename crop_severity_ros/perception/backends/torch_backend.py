"""A network through torch: `default` on CUDA in half precision as one graph, all else in float32."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from crop_severity_ros.arrays import Bytes
from crop_severity_ros.imaging.resizing import plan_resize_steps, resize_image
from crop_severity_ros.networks.deployed import Deployed
from crop_severity_ros.networks.leafnet import LeafNet
from crop_severity_ros.networks.serialization import load_weights
from crop_severity_ros.perception.backends.base import Outputs
from crop_severity_ros.perception.input_size import Size
from crop_severity_ros.perception.model_directory import WEIGHTS_FILE, ModelDirectory

_MAX_GRAPH_FRAME_PIXELS = 3840 * 2160
"""Larger frames are photos, whose sizes vary; a graph for each would hold its memory on the GPU."""
_GRAPH_CACHE_SIZE = 24
"""One graph for each pair of frame size and input size."""


class TorchBackend:
    """`use_graph` is for a network that keeps its accuracy in half precision and never waits for the host."""

    def __init__(self, network: nn.Module, device: str, use_graph: bool = False) -> None:
        self._device = torch.device(device)
        on_gpu = self._device.type == "cuda"
        self._use_graph = use_graph and on_gpu
        self._network = network.eval().to(self._device, torch.float16 if self._use_graph else torch.float32)
        self._get_graph = lru_cache(_GRAPH_CACHE_SIZE)(self._capture_graph)
        gpu_name = f"{torch.cuda.get_device_name(self._device)}, " if on_gpu else ""
        self.description = f"{device} ({gpu_name}torch, float{16 if self._use_graph else 32})"

    def _forward(self, frame: Tensor, size: Size) -> tuple[Tensor, ...]:
        image = frame[None].permute(0, 3, 1, 2).float()
        for width, height in plan_resize_steps((frame.shape[1], frame.shape[0]), size):
            image = functional.interpolate(image, (height, width), mode="bilinear")
        image = image.round().byte().permute(0, 2, 3, 1).contiguous()
        outputs = (output.float() if output.is_floating_point() else output for output in self._network(image))
        return image[0], *(output[0].contiguous() for output in outputs)

    def _capture_graph(self, shape: tuple[int, ...], size: Size) -> Callable[[Bytes], Outputs]:
        host_frame = torch.zeros(shape, dtype=torch.uint8, pin_memory=True)
        frame = host_frame.to(self._device)
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):  # cuDNN allocates and chooses kernels on its first runs, which a graph cannot hold.
                self._forward(frame, size)
        stream.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = self._forward(frame, size)
        host_outputs = [torch.empty(output.shape, dtype=output.dtype, pin_memory=True) for output in outputs]

        def replay(bgr: Bytes) -> Outputs:
            np.copyto(host_frame.numpy(), bgr)
            frame.copy_(host_frame, non_blocking=True)
            graph.replay()
            for host, output in zip(host_outputs, outputs, strict=True):
                host.copy_(output, non_blocking=True)
            torch.cuda.current_stream().synchronize()
            return tuple(host.numpy() for host in host_outputs)

        return replay

    @torch.no_grad()
    def run(self, bgr: Bytes, size: Size) -> Outputs:
        if self._use_graph and not bgr.flags.c_contiguous:
            bgr = resize_image(bgr, size)  # Crops have arbitrary sizes, and each size would capture a graph.
        if self._use_graph and bgr.shape[0] * bgr.shape[1] <= _MAX_GRAPH_FRAME_PIXELS:
            with torch.cuda.device(self._device):
                return self._get_graph(bgr.shape, size)(bgr)
        frame = torch.from_numpy(np.require(bgr, requirements=["C", "W"])).to(self._device)
        return tuple(output.cpu().numpy() for output in self._forward(frame, size))


def _fuse_conv_batch_norm(network: nn.Module) -> nn.Module:
    """Folds each normalisation into the convolution before it. GPU latency is proportional to the layer count."""
    for parent in list(network.modules()):
        for (first, convolution), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                parent.add_module(first, fuse_conv_bn_eval(convolution, norm))
                parent.add_module(second, getattr(norm, "act", nn.Identity()))  # timm keeps the activation there.
    return network.to(memory_format=torch.channels_last)


def open_torch_backend(model: ModelDirectory, device: str) -> TorchBackend:
    if not model.card.architecture:
        return TorchBackend(
            _fuse_conv_batch_norm(Deployed(load_weights(LeafNet(), model.path / WEIGHTS_FILE))), device, use_graph=True
        )
    from crop_severity_ros.networks.yolo import DeployedYolo, assemble

    network = load_weights(assemble(model.card.architecture, model.card.classes), model.path / WEIGHTS_FILE)
    return TorchBackend(DeployedYolo(network), device)
