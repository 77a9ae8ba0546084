import math
import signal
import threading
import time

import cv2
import numpy as np
import pytest
from crop_severity_ros.msg import FrameSeverity, SeverityGrid
from leaf_images import draw_spotted_leaf, paste_leaf
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from crop_severity_ros.imaging.ros_encodings import convert_to_bgr
from crop_severity_ros.nodes import severity
from crop_severity_ros.nodes.images import byte_array, image_message, jpeg_message
from crop_severity_ros.nodes.running import executor_for, seconds, stamp_at
from crop_severity_ros.perception import Grader


def header(stamp=None):
    return Header(stamp=stamp_at(stamp or time.time()), frame_id="lens")


def answer(graph, publisher, heard, image):
    """Sends the frame until its grades come back."""
    timer = graph.node.create_timer(0.1, lambda: publisher.publish(image))
    message = graph.until(lambda: next((each for each in heard if each.header == image.header), None))
    graph.node.destroy_timer(timer)
    return message


def test_it_publishes_what_the_library_finds_and_draws_only_on_demand(graph, grader, picture):
    graph.start("severity", device="cpu")
    camera, heard = graph.node.create_publisher(Image, "image", 1), graph.listen(FrameSeverity, "severity")
    message, expected = answer(graph, camera, heard, image_message(header(), picture)), grader.grade(picture)
    assert (message.status, message.grade, message.model_hash) == (message.GRADED, expected.grade, grader.model.hash)
    assert [leaf.severity for leaf in message.leaves] == pytest.approx([leaf.severity for leaf in expected.leaves])
    assert list(message.grid.grade) == expected.grid.grade.ravel().tolist()
    assert graph.reported("/severity", "grading")["drawn"] == "0"

    masks, ids, overlays = (graph.listen(Image, topic) for topic in ("mask", "leaf_ids", "overlay"))
    jpegs = graph.listen(CompressedImage, "overlay/compressed")
    portrait = picture[:479, :301]
    graph.node.create_timer(0.1, lambda: camera.publish(image_message(header(), portrait)))
    graph.until(lambda: masks and ids and overlays and jpegs)
    expected = grader.grade(portrait)
    assert (masks[0].encoding, masks[0].width, masks[0].data.tobytes()) == ("mono8", 301, expected.mask.tobytes())
    assert (ids[0].encoding, ids[0].data.tobytes()) == ("mono16", expected.leaf_ids.tobytes())
    assert cv2.absdiff(convert_to_bgr(overlays[0]), convert_to_bgr(jpegs[0])).mean() < 12


def test_the_overlay_skips_frames_of_a_fast_camera_but_the_mask_does_not(graph):
    graph.start("severity", image_transport="compressed")
    camera = graph.node.create_publisher(CompressedImage, "image/compressed", 1)
    masks, overlays = graph.listen(Image, "mask"), graph.listen(CompressedImage, "overlay/compressed")
    grain = np.random.default_rng(0).integers(0, 30, (1080, 1920, 3), np.uint8)  # Slow to encode.
    close_up = np.full((1300, 1920, 3), 200, np.uint8)  # Graded in one pass, which is faster than drawing.
    paste_leaf(close_up, draw_spotted_leaf(1, 1100, spot_count=3), 400, 0)
    image = jpeg_message(header(), cv2.add(close_up[:1080], grain))
    timer = graph.node.create_timer(0.01, lambda: camera.publish(image))
    graph.until(lambda: len(masks) >= 40 and len(overlays) > 1)
    graph.node.destroy_timer(timer)
    graph.spin(2.5)
    counts = graph.reported("/severity", "")
    assert len(overlays) <= int(counts["drawn"]) < len(masks)


def test_it_names_a_silent_topic_and_follows_cameras_of_any_qos_and_clock(graph, picture):
    node = graph.start("severity", "-r", "__ns:=/left")
    graph.reported("/left/severity", "/left/image has no publisher")
    heard = graph.listen(FrameSeverity, "left/severity")
    for restart, qos in enumerate([1, qos_profile_sensor_data] * 3):
        camera = graph.node.create_publisher(Image, "left/image", qos)
        looped_back = header(1000 - restart)
        assert answer(graph, camera, heard, image_message(looped_back, picture)).status == FrameSeverity.GRADED
        graph.spin(0.3)
        graph.node.destroy_publisher(camera)
    graph.node.create_publisher(Image, "left/image", 1)
    graph.reported("/left/severity", "/left/image has a publisher (test)")
    assert "no frames: /left/image" in node.output


def test_bad_frames_are_refused_with_their_cause_and_logged_sparingly(graph, picture):
    node = graph.start("severity", image_transport="compressed")
    camera, heard = (
        graph.node.create_publisher(CompressedImage, "image/compressed", 1),
        graph.listen(FrameSeverity, "severity"),
    )
    for _ in range(12):
        torn = jpeg_message(header(), picture)
        torn.data = byte_array(np.array(torn.data[:4000]))
        message = answer(graph, camera, heard, torn)
    assert (message.status, message.grade) == (message.UNREADABLE, -1)
    assert math.isnan(message.severity)
    assert "truncated" in message.detail
    blurred = answer(graph, camera, heard, jpeg_message(header(), cv2.GaussianBlur(picture, (0, 0), 8)))
    assert (blurred.status, blurred.grid.rows) == (message.BLURRED, 0)
    assert answer(graph, camera, heard, jpeg_message(header(), picture)).status == message.GRADED
    assert 1 <= node.output.count("truncated") <= 2


@pytest.fixture
def send_frame(graph):
    """Runs the node in this process, where faults can be injected. Returns a function from an image to its result."""
    node = severity.SeverityNode()
    executor = executor_for(node)
    graph.stack.callback(node.destroy_node)
    graph.stack.callback(node.finish)
    timer = graph.node.create_timer(0.01, lambda: executor.spin_once(timeout_sec=0.001))
    graph.stack.callback(graph.node.destroy_timer, timer)
    camera, results = graph.node.create_publisher(Image, "image", 1), graph.listen(FrameSeverity, "severity")
    return lambda bgr: answer(graph, camera, results, image_message(header(), bgr))


def raise_device_error(*_):
    raise RuntimeError("CUDA error: an illegal memory access was encountered")


def test_an_inference_error_refuses_the_frame_and_the_node_continues(graph, send_frame, picture, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Grader, "grade", raise_device_error)
        message = send_frame(picture)
    assert (message.status, message.grade) == (message.PROCESSING_ERROR, -1)
    assert int(graph.reported("/severity", "grading failed: RuntimeError: CUDA error")["refused"]) >= 1
    assert send_frame(picture).status == message.GRADED


def test_a_drawing_error_is_counted_and_grading_continues(graph, send_frame, picture, monkeypatch):
    monkeypatch.setattr(severity, "draw_overlay", raise_device_error)
    graph.listen(Image, "overlay")
    graph.until(
        lambda: send_frame(picture) and "drawing failed" in graph.reports.get("/severity", {}).get("message", "")
    )
    assert int(graph.reports["/severity"]["drawing_errors"]) >= 1
    assert send_frame(picture).status == FrameSeverity.GRADED


def test_hung_inference_refuses_frames_and_reports_an_error(graph, send_frame, picture, monkeypatch):
    release = threading.Event()
    graph.stack.callback(release.set)
    monkeypatch.setattr(severity, "PROCESSING_TIMEOUT_S", 0.3)
    monkeypatch.setattr(Grader, "grade", lambda *_: release.wait())
    assert send_frame(picture).status == FrameSeverity.PROCESSING_ERROR
    assert int(graph.reported("/severity", "grading has hung for")["refused"]) >= 1


def test_a_failed_lamp_gives_unknown_cells_and_a_warning(graph, send_frame, picture):
    half_lit = np.hstack([picture[:, :320] // 16, picture[:, 320:]])
    grid = send_frame(half_lit).grid
    assert (np.reshape(grid.grade, (grid.rows, grid.columns))[:, :26] == SeverityGrid.UNKNOWN).all()
    assert "too dark" in graph.reported("/severity", "of the image is unknown")["message"]


def test_the_newest_frame_wins_over_a_flood(graph, picture):
    graph.start("severity", image_transport="compressed", threads=1)
    camera, heard = (
        graph.node.create_publisher(CompressedImage, "image/compressed", 1),
        graph.listen(FrameSeverity, "severity"),
    )
    image = jpeg_message(header(), cv2.resize(picture, (2400, 1800)))
    answer(graph, camera, heard, image)
    for _ in range(150):
        image.header = header()
        camera.publish(image)
        time.sleep(0.005)
    graph.spin(0.2)
    graph.until(lambda: seconds(heard[-1].header.stamp) > seconds(image.header.stamp) - 0.05)
    assert len(heard) < 75
    assert int(graph.reported("/severity", "")["dropped"]) > 50


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_while_it_grades(graph, picture, number):
    node = graph.start("severity")
    camera, heard = graph.node.create_publisher(Image, "image", 1), graph.listen(FrameSeverity, "severity")
    graph.node.create_timer(0.02, lambda: camera.publish(image_message(header(), picture)))
    graph.until(lambda: heard)
    node.process.send_signal(number)
    graph.until(lambda: node.process.poll() is not None, 5)
    assert node.process.returncode == 0
    assert "Traceback" not in node.output


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"profil": "general"}, "did you mean 'profile'"),
        ({"threads": -1}, "threads"),
        ({"model": "best"}, "model 'best'"),
    ],
)
def test_a_bad_parameter_stops_it_at_the_start(graph, parameters, cause):
    node = graph.start("severity", **parameters)
    assert node.process.wait(60) == 1
    assert cause in node.output
    assert "Traceback" not in node.output
