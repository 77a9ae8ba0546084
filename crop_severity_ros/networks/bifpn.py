"""The aloe paper's neck and head: a weighted BiFPN down to P2, and a head whose branches share one stem."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import C3k2, Conv, Segment

WIDTH = 64


class Fusion(nn.Module):
    """Tan et al., 2020: a sum with learnt weights that are never negative and add up to one."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.ones(inputs))

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        shares = self.weights.relu() / (self.weights.relu().sum() + 1e-4)
        terms = [each * shares[index] for index, each in enumerate(maps)]
        return sum(terms[1:], terms[0])


class Bifpn(nn.Module):
    """The backbone's P2 to P5 in, and four maps of WIDTH channels out."""

    def __init__(self, widths: Sequence[int], upsampling: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(Conv(width, WIDTH) for width in widths)
        self.doublings = nn.ModuleList(upsampling(WIDTH) for _ in range(3))
        self.halvings = nn.ModuleList(Conv(WIDTH, WIDTH, 3, 2) for _ in range(3))
        # Down through P4, P3 and P2, then up through P3, P4 and P5.
        self.fusions = nn.ModuleList(Fusion(inputs) for inputs in (2, 2, 2, 3, 3, 2))
        self.blocks = nn.ModuleList(C3k2(WIDTH, WIDTH, c3k=node == 5) for node in range(6))

    def as_in_panet(self) -> list[nn.Module]:
        """The four blocks that stand where the stock neck has one."""
        return [self.blocks[node] for node in (0, 1, 4, 5)]

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        def node(index: int, *inputs: Tensor) -> Tensor:
            return self.blocks[index](self.fusions[index](inputs))  # type: ignore[no-any-return]

        p2, p3, p4, p5 = (lateral(each) for lateral, each in zip(self.laterals, maps, strict=True))
        middle4 = node(0, p4, self.doublings[0](p5))
        middle3 = node(1, p3, self.doublings[1](middle4))
        out2 = node(2, p2, self.doublings[2](middle3))
        out3 = node(3, p3, middle3, self.halvings[0](out2))
        out4 = node(4, p4, middle4, self.halvings[1](out3))
        return [out2, out3, out4, node(5, p5, self.halvings[2](out4))]


class PartialConvolution(nn.Module):
    """PConv, by Chen et al., 2023: 3 x 3 on the first quarter of the channels, and the rest as they are."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.parts = [width // 4, width - width // 4]
        self.convolution = nn.Conv2d(width // 4, width // 4, 3, padding=1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        changed, kept = features.split(self.parts, 1)
        return torch.cat([self.convolution(changed), kept], 1)


def light_head(classes: int, widths: Sequence[int]) -> tuple[list[nn.Module], Segment]:
    """The stem for each level, and the head that follows: boxes and classes take one 1 x 1 convolution each."""
    head = Segment(classes, npr=WIDTH, ch=tuple(widths))
    head.cv2 = nn.ModuleList(nn.Sequential(nn.Conv2d(width, 4 * head.reg_max, 1)) for width in widths)
    head.cv3 = nn.ModuleList(nn.Sequential(nn.Conv2d(width, classes, 1)) for width in widths)
    return [nn.Sequential(PartialConvolution(width), Conv(width, width, 3)) for width in widths], head
