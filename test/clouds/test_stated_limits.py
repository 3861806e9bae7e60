import re
from pathlib import Path

from lime3d_ros.audit.truth.labels import MAX_ROWS
from lime3d_ros.clouds.bags.storage import MAX_RECORD_BYTES
from lime3d_ros.clouds.cloud import MAX_POINTS
from lime3d_ros.clouds.segments import MAX_OBJECTS
from lime3d_ros.methods.registry import MAX_SAMPLES, METHODS
from lime3d_ros.methods.settings import MAX_CLUSTERS, MAX_MASK_ENTRIES
from lime3d_ros.model.class_list import MAX_CLASSES
from lime3d_ros.model.file import MAX_BYTES


def test_the_manual_states_the_limits_of_the_code():
    page = (Path(__file__).parents[2] / "docs" / "inputs.md").read_text()
    stated = re.findall(r"\| ([\d,]+) \|$", page.partition("## Limits")[2], re.MULTILINE)
    assert [int(number.replace(",", "")) for number in stated] == [
        MAX_POINTS,
        MAX_OBJECTS,
        MAX_CLUSTERS,
        MAX_SAMPLES,
        METHODS["integrated_gradients"].most_samples,
        MAX_MASK_ENTRIES,
        MAX_BYTES >> 20,
        MAX_CLASSES,
        MAX_RECORD_BYTES >> 20,
        MAX_ROWS,
    ]
