import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import CompressedImage, Image

from crop_severity_ros.errors import InputError
from crop_severity_ros.imaging.ros_encodings import convert_to_bgr
from crop_severity_ros.nodes.images import byte_array

ANY_DEPTH = ["rgb", "bgr", "rgba", "bgra", "bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg"]
YUV = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"]
ENCODINGS = [f"{name}{bits}" for name in ANY_DEPTH for bits in (8, 16)] + YUV


def encoded(bgr, encoding, big_endian=False, padding=0):
    """Laid out by the encodings' definitions, without OpenCV."""
    planes = dict(zip("bgr", bgr.transpose(2, 0, 1), strict=True)) | {"a": np.full(bgr.shape[:2], 255)}
    name = encoding.removesuffix("8").removesuffix("16")
    if encoding in YUV:
        bt601 = np.array([[24.966, 128.553, 65.481], [112, -74.203, -37.797], [-18.214, -93.786, 112]]) / 255
        y, u, v = np.rint(bgr @ bt601.T + (16, 128, 128)).transpose(2, 0, 1)
        if encoding.startswith("nv"):
            chroma = np.dstack([u, v] if encoding == "nv12" else [v, u])[::2, ::2]
            samples = np.vstack([y, chroma.reshape(len(chroma), -1)])
        else:
            chroma = np.dstack([u, v])[:, ::2].reshape(y.shape)
            samples = np.dstack([chroma, y] if encoding in ("yuv422", "uyvy") else [y, chroma])
    elif name.startswith("bayer"):
        samples = np.zeros(bgr.shape[:2])
        for index, colour in enumerate(name[-4:]):
            samples[index // 2 :: 2, index % 2 :: 2] = planes[colour][index // 2 :: 2, index % 2 :: 2]
    else:
        samples = np.dstack([planes[colour] for colour in name])
    wide = encoding.endswith("16")
    samples = (samples.astype(int) * 256 + 77).astype(">u2" if big_endian else "<u2") if wide else samples.astype("u1")
    rows = np.pad(samples.reshape(len(samples), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=200)
    height, width = bgr.shape[:2]
    return Image(
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=int(big_endian),
        step=rows.shape[1],
        data=byte_array(rows),
    )


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("big_endian", "padding"), [(False, 0), (True, 13)])
def test_every_encoding_gives_the_same_grades(grader, picture, encoding, big_endian, padding):
    bgr = convert_to_bgr(encoded(picture, encoding, big_endian, padding))
    assert cv2.absdiff(bgr, picture).mean() <= (5 if encoding in YUV or "bayer" in encoding else 0)
    assert grader.grade(bgr).severity == pytest.approx(grader.grade(picture).severity, rel=0.15)


@pytest.mark.parametrize(
    "encoding", ["rgb8", "bgra16", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg16", "yuv422"]
)
def test_cv_bridge_reads_the_same(picture, encoding):
    if subprocess.run(["/usr/bin/python3", "-Ic", "import cv_bridge, sensor_msgs"], capture_output=True).returncode:
        pytest.skip("the system has no python3-cv-bridge")
    image = encoded(picture, encoding)
    program = f"""
import sys, cv_bridge, sensor_msgs.msg
image = sensor_msgs.msg.Image(height=480, width=640, encoding="{encoding}", step={image.step})
image.data = sys.stdin.buffer.read()
sys.stdout.buffer.write(cv_bridge.CvBridge().imgmsg_to_cv2(image, "bgr8").tobytes())
"""
    theirs = subprocess.check_output(["/usr/bin/python3", "-Ic", program], input=image.data.tobytes(), env={})
    assert cv2.absdiff(np.frombuffer(theirs, np.uint8).reshape(picture.shape), convert_to_bgr(image)).max() <= 2


@pytest.mark.parametrize(
    ("suffix", "label"), [(".jpg", "jpeg"), (".jpg", "rgb8; jpeg compressed bgr8"), (".png", "png")]
)
def test_compressed_pictures(picture, suffix, label):
    image = CompressedImage(format=label, data=byte_array(cv2.imencode(suffix, picture)[1]))
    assert cv2.absdiff(convert_to_bgr(image), picture).mean() < 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"encoding": "mono8"}, "'mono8' is not a known colour encoding"),
        ({"encoding": "32FC1"}, "'32FC1'"),
        ({"height": 481}, "too short"),
        ({"step": 640}, "step is 640"),
        ({"width": 0, "height": 0}, "0x0"),
        ({"width": 60_000, "height": 60_000}, "36 megapixels"),
        ({"encoding": "nv12", "width": 639}, "pixel pairs"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(picture, change, cause):
    image = encoded(picture, "bgr8")
    for name, value in change.items():
        setattr(image, name, value)
    with pytest.raises(InputError, match=cause):
        convert_to_bgr(image)


@given(
    st.sampled_from(ENCODINGS), st.integers(10, 40), st.integers(10, 40), st.integers(0, 400), st.integers(0, 20_000)
)
def test_any_header_gives_a_picture_of_its_size_or_an_input_error(encoding, width, height, step, size):
    image = Image(encoding=encoding, width=width, height=height, step=step, data=byte_array(np.zeros(size, np.uint8)))
    try:
        bgr = convert_to_bgr(image)
    except InputError:
        return
    assert (bgr.shape, bgr.dtype) == ((height, width, 3), np.uint8)
