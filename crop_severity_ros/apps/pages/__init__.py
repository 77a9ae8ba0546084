"""HTML reports, each one file that needs nothing beside it."""

import base64
import io
from pathlib import Path

import cv2
import jinja2
from matplotlib.figure import Figure

from crop_severity_ros.arrays import Bytes

_PICTURE_SIDE = 640


def _embedded(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def photo_source(bgr: Bytes) -> str:
    scale = min(_PICTURE_SIDE / max(bgr.shape[:2]), 1)
    small = cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return _embedded("jpeg", cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes())


def plot_source(figure: Figure) -> str:
    figure.savefig(png := io.BytesIO(), format="png", dpi=100, metadata={"Software": None})
    return _embedded("png", png.getvalue())


def write_page(path: Path, template: str, **values: object) -> None:
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(templates.get_template(template).render(values), "utf-8", "backslashreplace")
