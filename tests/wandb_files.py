"""Reading back what the W&B client wrote offline: protobuf records in LevelDB's log format."""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER = 32768, 7
FULL, LAST = 1, 4


def records(path):
    data, place, parts = path.read_bytes(), HEADER, b""
    while place + HEADER <= len(data):
        if (room := BLOCK - place % BLOCK) < HEADER:
            place += room
            continue
        _, length, kind = struct.unpack_from("<IHB", data, place)
        place += HEADER + length
        parts += data[place - length : place]
        if kind in (FULL, LAST) and place <= len(data):
            yield Record.FromString(parts)
            parts = b""


@dataclass
class Session:
    """One start of a W&B run."""

    folder: Path
    run: object = None
    exit_code: int | None = None
    preempted: bool = False
    history: list = field(default_factory=list)
    artifacts: dict = field(default_factory=dict)

    @property
    def config(self):
        return _values(self.run.config.update)

    def everything_sent(self):
        staged = [Path(entry.local_path) for own in self.artifacts.values() for entry in own if entry.local_path]
        return b"".join(path.read_bytes() for path in [*self.folder.rglob("*"), *staged] if path.is_file())

    def series(self, key):
        return [row[key] for row in self.history if key in row]


def _values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def sessions(folder):
    found = []
    for path in sorted(Path(folder).glob("**/offline-run-*/run-*.wandb")):
        found.append(session := Session(path.parent))
        for record in records(path):
            match record.WhichOneof("record_type"):
                case "run":
                    session.run = session.run or record.run
                case "history":
                    session.history.append(_values(record.history.item))
                case "artifact":
                    session.artifacts.setdefault(record.artifact.type, []).extend(record.artifact.manifest.contents)
                case "preempting":
                    session.preempted = True
                case "exit":
                    session.exit_code = record.exit.exit_code
    return found
