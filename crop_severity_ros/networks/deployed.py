"""LeafNet with its input and output conversions, as both runtimes run it."""

import torch
from torch import Tensor, nn

from crop_severity_ros.networks import STEPS_PER_LOGIT
from crop_severity_ros.networks.leafnet import LeafNet

_LEAST_LEAF_LOGIT = 0.5
"""At 0, thin leaves come out too wide. Chosen on the held-out training photos."""


class Deployed(nn.Module):
    """N x H x W x 3 BGR bytes to `scores` and `shape`, as `perception.postprocess.decoding` describes them.

    Each step here folds into a convolution. OpenVINO takes five times as long as NumPy over the ones that follow.
    """

    def __init__(self, network: LeafNet) -> None:
        super().__init__()
        self.network = network
        self.least = nn.Buffer(torch.tensor([_LEAST_LEAF_LOGIT, 0]).repeat_interleave(16)[:, None, None])

    def forward(self, bgr: Tensor) -> tuple[Tensor, Tensor]:
        logits, shape = self.network.cells(bgr.permute(0, 3, 1, 2).to(self.least.dtype))
        scores = ((logits - self.least) * STEPS_PER_LOGIT).permute(0, 2, 3, 1)
        if not torch.onnx.is_in_onnx_export():  # The export rounds in a way that OpenVINO can fold.
            scores = scores.round().clamp(-128, 127).to(torch.int8)
        return scores, shape.sigmoid()
