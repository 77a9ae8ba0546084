import csv

import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_HUMBLE)


def rows(folder):
    with (folder / "images.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_bag(path, storage, bgr):
    kinds = {"/left/image": "sensor_msgs/msg/Image", "/right/image/compressed": "sensor_msgs/msg/CompressedImage"}
    contents = [(480, 640, "rgb8", 0, 1920, bgr[..., ::-1].ravel()), ("png", cv2.imencode(".png", bgr)[1].ravel())]
    with Writer(path, version=8, storage_plugin=storage) as bag:
        for (topic, kind), content in zip(kinds.items(), contents, strict=True):
            connection = bag.add_connection(topic, kind, typestore=TYPES)
            for number in range(3):
                stamp = TYPES.types["builtin_interfaces/msg/Time"](1_800_000_000, number * 10**8)
                message = TYPES.types[kind](TYPES.types["std_msgs/msg/Header"](stamp, "lens"), *content)
                bag.write(connection, 10**9 + number * 10**8, TYPES.serialize_cdr(message, kind))


@pytest.mark.parametrize(
    ("storage", "topic"), [(StoragePlugin.SQLITE3, "/left/image"), (StoragePlugin.MCAP, "right/image/compressed")]
)
def test_a_bag_gives_a_row_for_each_frame(cli, tmp_path, picture, grader, storage, topic):
    write_bag(bag := tmp_path / "run", storage, picture)
    listed = cli("grade", bag, "--out", out := tmp_path / "out", status=2)
    assert "/left/image (3 frames), /right/image/compressed (3 frames)" in listed
    assert not out.exists()
    cli("grade", bag, "--out", out, "--topic", topic, "--device", "cpu", "--video", "--report")
    assert [(row["image"], row["time"]) for row in rows(out)] == [
        (f"run/00000{n}", f"1800000000.{n}") for n in range(3)
    ]
    assert float(rows(out)[0]["severity"]) == pytest.approx(grader.grade(picture).severity)
    film = cv2.VideoCapture(str(out / "overlays/run.mp4"))
    assert (film.get(cv2.CAP_PROP_FRAME_COUNT), film.get(cv2.CAP_PROP_FPS)) == (3, 10)
    file = next(path for path in bag.iterdir() if path.suffix != ".yaml")
    cli("grade", file, "--out", tmp_path / "alone", "--topic", topic)
    assert len(rows(tmp_path / "alone")) == 3
    file.write_bytes(file.read_bytes()[:100_000])
    cli("grade", bag, "--out", tmp_path / "cut", "--topic", topic, status=1)
    assert rows(tmp_path / "cut")[-1]["status"] == "unreadable"


@pytest.fixture
def video(tmp_path, picture):
    writer = cv2.VideoWriter(str(tmp_path / "row.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (640, 480))
    for number in range(10):
        writer.write(np.roll(picture, 4 * number, axis=0))
    writer.release()
    return tmp_path / "row.avi"


def test_a_video_gives_a_row_for_each_frame_and_goes_on_where_it_stopped(cli, video, tmp_path):
    cli("grade", video, "--out", out := tmp_path / "out", "--masks")
    whole = rows(out)
    assert [float(row["time"]) for row in whole] == pytest.approx(np.arange(10) / 5)
    assert cv2.imread(str(out / "masks/row.avi/000009.png")).max() == 2
    (out / "images.csv").write_text("".join((out / "images.csv").read_text().splitlines(keepends=True)[:4]))
    cli("grade", video, "--out", out, "--video")
    assert rows(out) == whole
    assert cv2.VideoCapture(str(out / "overlays/row.avi.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 10


@pytest.mark.parametrize(("share", "cause"), [(0.5, "breaks off"), (0, "not a readable video")])
def test_a_cut_off_video_is_reported(cli, video, tmp_path, share, cause):
    video.write_bytes(video.read_bytes()[: int(share * video.stat().st_size)])
    cli("grade", video, "--out", tmp_path / "out", status=1)
    assert cause in rows(tmp_path / "out")[-1]["detail"]
