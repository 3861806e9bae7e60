"""Putting the data, the style and the scripts into one file."""

from __future__ import annotations

import hashlib
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

from ...arrays import Array
from ...model.model import UNKNOWN
from ...pipeline.labelling import LabelledFrame
from ...pipeline.outcome import Outcome
from ...pipeline.overlay import AGAINST, FOR, NEUTRAL, NOT_EXPLAINED
from ..display.scene import Scene
from ..display.views import object_view, scene_view, unexplained_view
from ..gallery import Card, make_card
from ..progress import Progress
from ..records import VERSION, describe

_SCRIPTS = ("elements.js", "cloud.js", "timeline.js", "objects.js", "tables.js", "main.js")
_MOST_OBJECTS = 300


def audit_page(summary: Mapping[str, Any], progress: Progress) -> str:
    """Give an audit's report."""
    return _page(
        progress.gallery.cards(),
        title=", ".join(Path(each["path"]).resolve().name for each in summary["recordings"][:3]),
        summary=summary,
        scene=progress.scene,
        timeline={"bins": progress.tally.bins, "bin_frames": progress.tally.bin_frames},
    )


def cloud_page(
    title: str, frame: LabelledFrame, outcomes: Sequence[Outcome], scan: Array | None
) -> str:
    """Give the page of one explained cloud: recognised objects first, and large before small."""
    objects, cards = list(frame.segments), []
    order = sorted(
        range(len(frame)), key=lambda i: (frame.class_names[i] == UNKNOWN, -len(objects[i]))
    )
    for index in order[:_MOST_OBJECTS]:
        verdict, explanation = outcomes[index].verdict, outcomes[index].explanation
        if explanation:
            view = object_view(f"for {explanation.class_name}", explanation, frame.up)
        else:
            view = unexplained_view(objects[index], verdict, frame.up)
        cards.append(make_card(describe(frame, index) | {"verdict": verdict}, [], [view]))
    scene = scene_view(Scene.of(frame, outcomes, scan)) if len(frame) != 1 else None
    return _page(cards, title=title, scene=scene, objects=len(frame))


def _page(cards: Sequence[Card], **data: Any) -> str:
    colours = {"for": FOR, "against": AGAINST, "neutral": NEUTRAL, "none": NOT_EXPLAINED}
    data |= {"version": VERSION, "colours": colours, "cards": list(map(_for_browser, cards))}
    style, script = _asset("page.css"), '"use strict";\n' + "\n".join(map(_asset, _SCRIPTS))
    # Names reach the page only inside this JSON, where no "<" is left to end its element.
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    template = Template(_asset("page.html"))
    return template.substitute(policy=policy, style=style, data=text, script=script)


def _for_browser(card: Card) -> Card:
    """Make the stamp text, as a JavaScript number cannot hold it."""
    record = card["record"]
    return card | {"record": record | {"stamp_ns": str(record.get("stamp_ns", ""))}}


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
