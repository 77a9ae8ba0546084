"""The changes that the two papers make to YOLO11n-seg, and the variants in their tables. Needs no torch."""

from typing import Literal

from crop_severity_ros.documents import Strict

Method = Literal["carafe-se", "dedb"]
Attention = Literal["se", "cbam", "ema", "context-aggregation", "de"]


class Architecture(Strict):
    attention: Attention | None = None
    """Between the neck and each level of the head."""
    backbone_attention: Attention | None = None
    """Between SPPF and C2PSA."""
    upsampling: Literal["nearest", "bilinear", "carafe", "dysample"] = "nearest"
    deformable: bool = False
    bifpn: bool = False
    """In place of the PANet neck, with a fourth level, P2."""
    light_head: bool = False


def _attending(kind: Attention, **others: bool) -> Architecture:
    return Architecture.model_validate({"attention": kind, "backbone_attention": kind} | others)


VARIANTS: dict[str, dict[str, Architecture]] = {
    "carafe-se": {
        "stock": Architecture(),
        "se": Architecture(attention="se"),
        "carafe": Architecture(upsampling="carafe"),
        "carafe-se": Architecture(attention="se", upsampling="carafe"),
        "cbam": Architecture(attention="cbam"),
        "context-aggregation": Architecture(attention="context-aggregation"),
        "bilinear": Architecture(upsampling="bilinear"),
        "dysample": Architecture(upsampling="dysample"),
    },
    "dedb": {
        "stock": Architecture(),
        "de": _attending("de"),
        "dcn": Architecture(deformable=True),
        "bifpn": Architecture(bifpn=True),
        "de-dcn": _attending("de", deformable=True),
        "de-bifpn": _attending("de", bifpn=True),
        "dcn-bifpn": Architecture(deformable=True, bifpn=True),
        "de-dcn-bifpn": _attending("de", deformable=True, bifpn=True),
        "dedb": _attending("de", deformable=True, bifpn=True, light_head=True),
        "cbam": _attending("cbam"),
        "ema": _attending("ema"),
        "se": _attending("se"),
    },
}
