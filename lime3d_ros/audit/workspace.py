"""An audit's folder. Results are written aside and moved in when whole, summary.json last."""

from __future__ import annotations

import itertools
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..clouds.bags import Bag, BagWriter
from ..errors import CloudError, SettingsError
from ..writing import read_json, refuse_existing, replacing
from .records import VERSION

SUMMARY, REPORT, RECORDS, OVERLAY = "summary.json", "report.html", "objects.jsonl", "overlay"
UNFINISHED = "unfinished-audit"
_CHECKPOINT, _OLD_OVERLAY = "checkpoint.json", "overlay-before"
_RESULTS = (RECORDS, OVERLAY, REPORT, SUMMARY)


class Workspace:
    """Appends records and overlay messages, and goes back to a checkpoint after a break.

    `identity` is all that the results depend on: only the same audit is resumed. `resumed` is the
    state that was passed to the last `checkpoint`, or None in a new audit.
    """

    def __init__(self, out: Path, identity: Mapping[str, Any], storage: str) -> None:
        self.out, self._work = out, out / UNFINISHED
        self._identity, self._storage = json.loads(json.dumps(identity)), storage
        self.resumed: dict[str, Any] | None = None
        self._overlay: BagWriter | None = None
        self._messages = 0

    @contextmanager
    def claimed(self, inputs: Iterable[Path], overwrite: bool) -> Iterator[None]:
        """Make sure that nothing is overwritten unasked, and keep other audits out."""
        for path in map(Path.resolve, inputs):
            owned = [(self.out / name).resolve() for name in (*_RESULTS, UNFINISHED)]
            if path == self.out.resolve() or any(map(path.is_relative_to, owned)):
                raise SettingsError(f"--out {self.out} would change the input {path}")
        self.out.mkdir(parents=True, exist_ok=True)
        with _locked(self.out):
            if overwrite:
                self._require_ours()
            else:
                self._require_same_or_none()
            try:
                yield
            finally:
                if not (self._work / _CHECKPOINT).exists():  # nothing there could be resumed
                    shutil.rmtree(self._work, ignore_errors=True)

    def _require_ours(self) -> None:
        present = [name for name in _RESULTS if (self.out / name).exists()]
        ours = (self._work / _CHECKPOINT).exists() or "model_id" in read_json(self.out / SUMMARY)
        if present and not ours:
            raise SettingsError(
                f"{self.out / present[0]} is not from an audit; choose another --out"
            )

    def _require_same_or_none(self) -> None:
        if (checkpoint := read_json(self._work / _CHECKPOINT)).get("state"):
            saved = checkpoint.get("identity", {})
            if other := [key for key, value in self._identity.items() if saved.get(key) != value]:
                raise SettingsError(
                    f"{self.out} holds an unfinished audit with another {other[0]}. "
                    "Repeat its command to resume it, or add --overwrite to start anew"
                )
        else:
            for name in reversed(_RESULTS):
                refuse_existing(self.out / name)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Open the records and the overlay, at the last checkpoint if they still reach it."""
        saved = read_json(self._work / _CHECKPOINT)
        with ExitStack() as stack:
            same = saved.get("identity") == self._identity
            if same and saved.get("state") and self._reopen(stack, saved):
                self.resumed = saved["state"]
            else:
                stack.close()
                shutil.rmtree(self._work, ignore_errors=True)
                self._work.mkdir()
                self._open(stack, 0)
            yield

    def _open(self, stack: ExitStack, size: int) -> None:
        self._records = stack.enter_context((self._work / RECORDS).open("ab"))
        self._records.truncate(size)
        self._records.seek(size)
        self._messages = 0
        if self._storage != "none":
            self._overlay = stack.enter_context(BagWriter(self._work / OVERLAY, self._storage))

    def _reopen(self, stack: ExitStack, saved: Mapping[str, Any]) -> bool:
        """Cut the records back, and copy the overlay's messages into a bag that can go on."""
        records, new, old = (self._work / name for name in (RECORDS, OVERLAY, _OLD_OVERLAY))
        if not records.exists() or records.stat().st_size < saved["bytes"]:
            return False
        if new.exists() and old.exists():
            shutil.rmtree(new)  # the last copy was itself interrupted
        elif new.exists():
            new.rename(old)
        self._open(stack, saved["bytes"])
        with suppress(CloudError):
            if old.exists():
                bag = Bag(old)
                messages = bag.messages({topic.name for topic in bag.topics})
                for topic, log_time_ns, data in itertools.islice(messages, saved["messages"]):
                    self.publish(topic.name, topic.type_name, data, log_time_ns)
        shutil.rmtree(old, ignore_errors=True)
        return bool(self._messages == saved["messages"])

    def append(self, lines: Iterable[bytes]) -> None:
        """Add lines to the records."""
        self._records.write(b"".join(lines))

    def publish(self, topic: str, type_name: str, data: bytes, log_time_ns: int) -> None:
        """Add a message to the overlay."""
        if self._overlay:
            self._overlay.write_serialized(topic, type_name, data, log_time_ns)
            self._messages += 1

    def checkpoint(self, state: Mapping[str, Any]) -> None:
        """Save the state that belongs to all that was written so far."""
        self._records.flush()
        saved = {"version": VERSION, "identity": self._identity, "state": state}
        saved |= {"bytes": self._records.tell(), "messages": self._messages}
        with replacing(self._work / _CHECKPOINT) as partial:
            partial.write_text(json.dumps(saved), "utf-8")

    def finish(self, summary: Mapping[str, Any], report: str) -> None:
        """Put the results in place of any earlier ones."""
        (self._work / REPORT).write_text(report, "utf-8")
        (self._work / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
        (self.out / SUMMARY).unlink(missing_ok=True)
        if (self.out / OVERLAY).exists():
            shutil.rmtree(self.out / OVERLAY)
        for name in _RESULTS:
            if (self._work / name).exists():
                (self._work / name).replace(self.out / name)
        self.discard()

    def discard(self) -> None:
        """Remove the unfinished work."""
        shutil.rmtree(self._work)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise SettingsError(f"another audit is writing to {folder}") from error
            except OSError:
                pass  # some network file systems have no locks
        yield
