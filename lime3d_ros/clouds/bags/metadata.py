"""A rosbag2 folder's metadata.yaml."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...extras import require
from .storage import Topic

NAME = "metadata.yaml"
VERSION = 5  # Humble's. Later distributions read it; Humble does not read theirs.
_ROOT = "rosbag2_bagfile_information"


@dataclass(frozen=True)
class Metadata:
    """What a bag claims to hold."""

    files: list[str] = field(default_factory=list)
    counts: dict[Topic, int] = field(default_factory=dict)


def read_metadata(folder: Path) -> Metadata:
    """Read a folder's claims. A missing or damaged file makes none."""
    yaml = _yaml()
    try:
        root = yaml.load(folder / NAME)[_ROOT]
        counts = {}
        for entry in root["topics_with_message_count"]:
            texts = (entry["topic_metadata"][k] for k in ("name", "type", "serialization_format"))
            counts[Topic.of(*map(str, texts))] = int(entry["message_count"])
        return Metadata([Path(name).name for name in root["relative_file_paths"]], counts)
    except Exception:  # the storage files say it all again
        return Metadata()


def metadata_text(file: str, storage: str, counts: Mapping[Topic, int], span: range) -> str:
    """Describe a bag of one file, whose log times lie in `span`."""

    def extent() -> dict[str, Any]:
        return {
            "starting_time": {"nanoseconds_since_epoch": span.start},
            "duration": {"nanoseconds": span.stop - span.start},
            "message_count": sum(counts.values()),
        }

    topics = [
        {
            "topic_metadata": {
                "name": topic.name,
                "type": topic.type_name,
                "serialization_format": topic.encoding,
                "offered_qos_profiles": "",
            },
            "message_count": count,
        }
        for topic, count in counts.items()
    ]
    root = extent() | {
        "version": VERSION,
        "storage_identifier": storage,
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [file],
        "files": [{"path": file, **extent()}],
    }
    text = io.StringIO()
    _yaml().dump({_ROOT: root}, text)
    return text.getvalue()


def _yaml() -> Any:
    yaml = require("ruamel.yaml", "A bag's metadata").YAML(typ="safe")
    yaml.default_flow_style = False
    return yaml
