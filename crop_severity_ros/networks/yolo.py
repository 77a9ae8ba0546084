"""YOLO11n-seg with the papers' changes, assembled from Ultralytics' modules and ours."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Bottleneck, Segment
from ultralytics.nn.tasks import SegmentationModel, yaml_model_load
from ultralytics.utils.ops import xywh2xyxy
from ultralytics.utils.torch_utils import initialize_weights

from crop_severity_ros.networks.architecture import Architecture
from crop_severity_ros.networks.attention import BLOCKS
from crop_severity_ros.networks.bifpn import WIDTH, Bifpn, light_head
from crop_severity_ros.networks.sampling import Carafe, Deformable, DySample

# Places in yolo11n-seg.yaml, and the channels there.
_BACKBONE_LEVELS = {2: 64, 4: 128, 6: 128, 10: 256}
_NECK_LEVELS = {16: 64, 19: 128, 22: 256}
_NECK_BLOCKS = (13, 16, 19, 22)
_UPSAMPLINGS = {11: 256, 14: 128}
_SPPF, _HEAD = 9, 23

_DOUBLING: dict[str, Callable[[int], nn.Module]] = {
    "nearest": lambda _: nn.Upsample(scale_factor=2),
    "bilinear": lambda _: nn.Upsample(scale_factor=2, mode="bilinear"),
    "carafe": Carafe,
    "dysample": DySample,
}


class EachLevel(nn.ModuleList):
    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        return [block(each) for block, each in zip(self, maps, strict=True)]


def _head(architecture: Architecture, stock: Segment, widths: list[int]) -> tuple[EachLevel, Segment]:
    """What each level passes through after the neck, and the head."""
    levels = EachLevel(nn.Sequential() for _ in widths)
    if architecture.attention:
        for level, width in zip(levels, widths, strict=True):
            level.add_module("attention", BLOCKS[architecture.attention](width))
    if architecture.light_head:
        stems, head = light_head(stock.nc, widths)
        for level, stem in zip(levels, stems, strict=True):
            level.add_module("stem", stem)
    elif architecture.bifpn:
        head = Segment(stock.nc, npr=stock.npr, ch=tuple(widths))
    else:
        return levels, stock
    head.stride = torch.tensor([4.0, 8.0, 16.0, 32.0][-len(widths) :])
    head.bias_init()
    return levels, head


def assemble(architecture: Architecture, classes: Sequence[str], start: nn.Module | None = None) -> SegmentationModel:
    """A model that Ultralytics' own loss and predictor take. Layers that `start` also has begin with its weights."""
    Segment.legacy = False  # Parsing an older YAML leaves this set for every later head.
    model = SegmentationModel(yaml_model_load("yolo11n-seg.yaml") | {"nc": len(classes)}, verbose=False)
    model.names = dict(enumerate(classes))
    if start:
        model.load(start, verbose=False)
    layers: list[tuple[int | list[int], nn.Module]] = [(layer.f, layer) for layer in model.model[:_HEAD]]
    doubling = _DOUBLING[architecture.upsampling]
    if architecture.backbone_attention:
        layers[_SPPF] = (-1, nn.Sequential(layers[_SPPF][1], BLOCKS[architecture.backbone_attention](256)))
    sources: int | list[int]
    if architecture.bifpn:
        neck = Bifpn(list(_BACKBONE_LEVELS.values()), doubling)
        layers[max(_BACKBONE_LEVELS) + 1 :] = [(list(_BACKBONE_LEVELS), neck)]
        blocks, sources, widths = neck.as_in_panet(), -1, [WIDTH] * 4
    else:
        for place, width in _UPSAMPLINGS.items():
            layers[place] = (-1, doubling(width))
        blocks = [layers[place][1] for place in _NECK_BLOCKS]
        sources, widths = list(_NECK_LEVELS), list(_NECK_LEVELS.values())
    if architecture.deformable:
        for bottleneck in [each for block in blocks for each in block.modules() if isinstance(each, Bottleneck)]:
            bottleneck.cv2 = Deformable(bottleneck.cv2)
    levels, head = _head(architecture, model.model[_HEAD], widths)
    layers += [(sources, levels), (-1, head)]

    for place, (source, layer) in enumerate(layers):
        vars(layer).update(i=place, f=source)
    model.model = nn.Sequential(*(layer for _, layer in layers))
    model.save = sorted({place for source, _ in layers if isinstance(source, list) for place in source if place >= 0})
    model.stride = head.stride
    initialize_weights(model)
    return model


class DeployedYolo(nn.Module):
    """1 x H x W x 3 BGR bytes to `candidates` and `prototypes`, as in `postprocess.instances`."""

    def __init__(self, model: SegmentationModel) -> None:
        super().__init__()
        self.yolo = model.eval().fuse(verbose=False)
        self.yolo.model[-1].dynamic = True

    def forward(self, bgr: Tensor) -> tuple[Tensor, Tensor]:
        head = self.yolo.model[-1]
        (found, prototypes), _ = self.yolo(bgr.permute(0, 3, 1, 2).float()[:, [2, 1, 0]] / 255)
        if head.end2end:
            return found, prototypes
        boxes, scores, coefficients = found.transpose(1, 2).split([4, head.nc, head.nm], 2)
        confidence, kind = scores.max(2, keepdim=True)
        return torch.cat([xywh2xyxy(boxes), confidence, kind.float(), coefficients], 2), prototypes
