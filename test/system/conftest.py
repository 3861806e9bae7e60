from importlib.util import find_spec

import pytest

if find_spec("rclpy") is None:
    collect_ignore_glob = ["*"]


@pytest.fixture
def rig():
    from lime3d_ros.nodes.rig import Rig

    with Rig() as rig:
        yield rig
        for process in rig.running:
            alive = process.poll() is None
            assert not alive or process.stop() == 0, process.log
            assert "Traceback" not in process.log, process.log


@pytest.fixture
def pair(rig):
    """The classifier and the explainer, running, with their outputs and a publisher of segments."""
    from types import SimpleNamespace

    import scenarios
    from sensor_msgs.msg import PointCloud2

    def start(classifier=None, **explainer):
        nodes = SimpleNamespace(
            classifier=rig.start("classifier", **classifier or {}),
            explainer=rig.start("explainer", **{"budget_ms": scenarios.AMPLE_MS, **explainer}),
            outputs=scenarios.Outputs(rig),
            publisher=rig.publisher(PointCloud2, "segments"),
        )
        nodes.answer = lambda *messages: nodes.outputs.answer(nodes.publisher, *messages)
        return nodes

    return start
