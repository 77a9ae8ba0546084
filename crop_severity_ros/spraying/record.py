"""The application record: JSON lines, one file for each run of the dose node and one folder for each job."""

import os
import tempfile
import threading
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from crop_severity_ros.documents import Strict
from crop_severity_ros.errors import InputError
from crop_severity_ros.spraying.policy import Action, Policy, Product
from crop_severity_ros.spraying.pose import Pose
from crop_severity_ros.spraying.position import Place
from crop_severity_ros.spraying.rig import Boom
from crop_severity_ros.spraying.treatment_map import FIRST_GRADE

SUFFIX = ".jsonl"
_LONGEST_LINE = 1 << 16


class Header(Strict):
    kind: Literal["header"] = "header"
    format_version: Literal[1] = 1
    product: Product
    profile: str
    profile_hash: str
    grades: tuple[str, ...]
    actions: tuple[Action, ...]
    boom: Boom

    @staticmethod
    def of(policy: Policy, boom: Boom) -> "Header":
        return Header(
            product=policy.product,
            profile=policy.profile.name,
            profile_hash=policy.profile.hash,
            grades=tuple(grade.name for grade in policy.profile.grades),
            actions=tuple(response.action for response in policy.responses),
            boom=boom,
        )


class Span(Strict):
    """A stretch of travel over which no nozzle changed its state. The tuples have an entry for each nozzle."""

    kind: Literal["span"] = "span"
    time: tuple[float, float]
    sequence: tuple[int, int]
    track: int
    """Counts the jumps of odometry: poses with different counts are in different frames."""
    poses: tuple[Pose, Pose]
    places: tuple[Place, Place] | None
    state: tuple[int, ...]
    level: tuple[int, ...]
    due_l_ha: tuple[float, ...]
    litres: tuple[float, ...]

    def fits(self, header: Header) -> bool:
        lengths = {len(each) for each in (self.state, self.level, self.due_l_ha, self.litres)}
        return lengths == {header.boom.nozzles} and max(self.level) < FIRST_GRADE + len(header.actions)


class Confirmation(Strict):
    kind: Literal["confirmation"] = "confirmation"
    sequence: tuple[int, int]


class FlaggedPlant(Strict):
    kind: Literal["plant"] = "plant"
    time: float
    track: int
    x: float
    y: float
    place: Place | None
    grade: int
    action: Literal["scout", "remove"]
    note: str


class Event(Strict):
    kind: Literal["event"] = "event"
    time: float
    what: str


Entry = Header | Span | Confirmation | FlaggedPlant | Event
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


class RecordWriter:
    """Each entry reaches the operating system at once and the disk within a second."""

    def __init__(self, folder: Path, header: Header) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            started = f"{datetime.now(timezone.utc):%Y%m%dT%H%M%S.%fZ}-"
            self._file, name = tempfile.mkstemp(SUFFIX, started, folder)
        except OSError as error:
            raise InputError(f"{folder}: cannot keep a record there: {error.strerror}") from None
        self.path = Path(name)
        self.path.chmod(0o644)
        self._unwritten = bytearray()
        self._write_error = self._sync_error = ""
        self._closing = threading.Event()
        self.write(header)
        self._syncing = threading.Thread(target=self._sync, daemon=True)
        self._syncing.start()

    @property
    def fault(self) -> str | None:
        error = self._write_error or self._sync_error
        return f"cannot write the record {self.path}: {error}" if error else None

    def write(self, entry: Entry) -> None:
        """What a full disk refuses is kept, up to a megabyte, and written when there is room again."""
        if len(self._unwritten) < 1 << 20:
            self._unwritten += entry.model_dump_json().encode() + b"\n"
        self.retry()

    def retry(self) -> None:
        try:
            while self._unwritten:
                del self._unwritten[: os.write(self._file, self._unwritten)]
            self._write_error = ""
        except OSError as error:
            self._write_error = str(error.strerror)

    def _sync(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(0.5)
            try:
                os.fsync(self._file)
                self._sync_error = ""
            except OSError as error:
                self._sync_error = str(error.strerror)

    def close(self) -> None:
        self._closing.set()
        self._syncing.join()
        os.close(self._file)


def record_files(record: Path) -> list[Path]:
    """The runs of a job's folder, oldest first, or the one file given."""
    return sorted(record.glob(f"[!.]*{SUFFIX}")) if record.is_dir() else [record]


def read_record(path: Path) -> Iterator[Entry]:
    """The header comes first. A last line that a power cut tore is left out; damage elsewhere is an error."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
                try:
                    entry = _ENTRY.validate_json(line)
                except ValidationError as error:
                    if not line.endswith(b"\n") and not file.read(1 << 20).strip(b"\0"):
                        return
                    problem = error.errors()[0]
                    where = ".".join(map(str, problem["loc"]))
                    raise InputError(f"{path}:{number}: not a record's entry: {where} {problem['msg']}") from None
                if isinstance(entry, Header) != (number == 1):
                    raise InputError(f"{path}:{number}: a record has one header, on its first line")
                if isinstance(entry, Header):
                    header = entry
                elif isinstance(entry, Span) and not entry.fits(header):
                    raise InputError(f"{path}:{number}: the span's nozzles or grades are not the header's")
                yield entry
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
