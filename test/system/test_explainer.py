import numpy as np
import pytest
import scenarios
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped
from lime3d_ros.srv import Explain
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import ReliabilityPolicy
from scenarios import Diagnostics, cloud, objects, segments

from lime3d_ros import explain
from lime3d_ros.methods.registry import METHODS
from lime3d_ros.pipeline.records import recorded_settings

FACTORY = """
import numpy as np
from lime3d_ros import wrap_model

def scores(clouds):
    return np.column_stack([clouds[:, :, 2].std(axis=1), clouds[:, :, 3].mean(axis=1)])

def make():
    return wrap_model(scores, ["tall", "<b>bright\\u00b1"], fields=["intensity"])
"""


def test_every_method_runs_live_and_can_be_computed_again(rig, pair, model):
    pytest.importorskip("torch")
    nodes = pair(clusters=16)
    for stamp, method in enumerate(METHODS, 1):
        assert rig.set("explainer", method=method).successful
        frame = nodes.answer(segments(1000 * stamp))
        for points, live in zip(objects(), frame[1].explanations, strict=True):
            assert live.method == method
            again = explain(model, points, **vars(recorded_settings(live)))
            assert again.verdict == live.verdict
            np.testing.assert_allclose(again.weights, live.weights, atol=1e-3)


def test_parameters_are_described_validated_and_take_effect(rig, pair):
    nodes = pair()
    request = DescribeParameters.Request(names=["budget_ms"])
    [described] = rig.call(DescribeParameters, "explainer/describe_parameters", request).descriptors
    assert "per frame" in described.description
    assert described.floating_point_range[0].from_value > 0
    refusals = {"budget_ms": -1.0, "method": "magic", "target": "cat", "classes": "cat"}
    for name, value in refusals.items():
        assert not rig.set("explainer", **{name: value}).successful
    assert not rig.set("explainer", method="exemplar", library="~nobody-here/examples").successful
    assert "pedestrian" in rig.set("explainer", target="cat").reason

    changes = {"budget_ms": 9000, "target": "cyclist", "max_distance_m": 12}
    assert rig.set("explainer", **changes).successful
    result = nodes.answer(segments())[1]
    assert result.budget_ms == 9000
    assert [e.target for e in result.explanations] == ["cyclist", "", ""]
    assert [(e.verdict, e.samples) for e in result.explanations[1:]] == [("filtered", 0)] * 2


def test_a_bad_parameter_at_the_start_is_named(rig, tmp_path):
    (tmp_path / "bad.yaml").write_text("explainer:\n  budget_ms: 5\n")
    assert rig.start("explainer", "--params-file", str(tmp_path / "bad.yaml")).wait(60) == 2
    node = rig.start("explainer", score="odds")
    assert node.wait(60) == 2
    assert "log_odds" in node.log


def test_a_paused_explainer_takes_no_frames_and_resumes(rig, pair):
    nodes = pair()
    nodes.answer(segments(1000))
    assert rig.set("explainer", enabled=False).successful
    rig.wait(lambda: not rig.node.count_subscribers("classified"), "the subscription to end")
    rig.wait(lambda: not nodes.outputs.clouds[-1].width, "the view to be cleared")
    nodes.publisher.publish(segments(2000))
    rig.wait(lambda: nodes.outputs.labels[-1].header.stamp.sec == 2)
    assert rig.set("explainer", enabled=True).successful
    nodes.answer(segments(3000))
    assert {m.header.stamp.sec for m in nodes.outputs.explanations} == {1, 3}


def test_output_qos_can_be_overridden(rig):
    rig.start("explainer", "-p", "qos_overrides./markers.publisher.reliability:=best_effort")
    [info] = rig.wait(lambda: rig.node.get_publishers_info_by_topic("markers"))
    assert info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT


def test_the_service_explains_any_class_at_full_quality(rig, model):
    rig.start("explainer", budget_ms=1, enabled=False)
    request = Explain.Request(cloud=cloud(objects()[0]), target="pedestrian", seed=3)
    response = rig.call(Explain, "explain", request)
    expected = explain(model, objects()[0], target="pedestrian", seed=3)
    assert response.success
    assert response.explanation.target == "pedestrian"
    assert response.cloud.width == len(objects()[0])
    np.testing.assert_allclose(response.explanation.weights, expected.weights, atol=1e-4)
    for bad, words in (
        (Explain.Request(), "empty"),
        (Explain.Request(target="cat", cloud=request.cloud), "cat"),
    ):
        response = rig.call(Explain, "explain", bad)
        assert not response.success
        assert words in response.message


def test_live_frames_go_on_during_a_long_request_which_a_stop_abandons(rig, pair, tmp_path):
    (tmp_path / "slow.py").write_text(
        FACTORY.replace("    return np", "    import time; time.sleep(0.002)\n    return np")
    )
    spec = f"python:{tmp_path / 'slow.py'}:make"
    nodes = pair({"model": spec}, model=spec, clusters=4)
    points = objects()[0]
    large = cloud(points, intensity=points[:, 0])
    pending = rig.ask(
        Explain, "explain", Explain.Request(cloud=large, clusters=128, samples=200_000)
    )
    for stamp in (1000, 2000, 3000):
        assert nodes.answer(cloud(points, stamp, intensity=points[:, 0]))[1].explanations[0].samples
    assert not pending.done()
    assert nodes.explainer.stop() == 0


def test_a_clicked_object_is_explained_despite_the_filter(rig, pair):
    nodes = pair(max_distance_m=1)
    assert not any(e.samples for e in nodes.answer(segments(1000))[1].explanations)
    clicks, click = rig.publisher(PointStamped, "/clicked_point"), PointStamped()
    click.point.x, click.point.y, click.point.z = objects()[2][0].tolist()
    click.header.frame_id = "map"
    clicks.publish(click)
    rig.wait(lambda: "fixed frame to velodyne" in nodes.explainer.log)
    click.header.frame_id = "velodyne"
    clicks.publish(click)
    rig.spin(0.5)
    explained = [bool(e.samples) for e in nodes.answer(segments(2000))[1].explanations]
    assert explained == [False, False, True]


def test_a_users_model_runs_in_both_nodes_and_asks_for_its_field(rig, pair, tmp_path):
    (tmp_path / "mine.py").write_text(FACTORY)
    spec = f"python:{tmp_path / 'mine.py'}:make"
    nodes = pair({"model": spec}, model=spec, clusters=8)
    bright = np.linspace(50, 60, segments().width, dtype="f4")
    frame = nodes.answer(segments(intensity=bright))
    scenarios.check_frame(*frame)
    assert {e.class_name for e in frame[1].explanations} == {"<b>bright\u00b1"}
    assert all(e.samples for e in frame[1].explanations)
    assert all(marker.text.isascii() for marker in frame[3].markers)
    nodes.publisher.publish(segments(2000))
    rig.wait(lambda: "no field 'intensity'" in nodes.classifier.log)


def test_different_models_are_an_error_and_nothing_is_explained(rig, pair, tmp_path):
    (tmp_path / "mine.py").write_text(FACTORY)
    nodes, diagnostics = pair(model=f"python:{tmp_path / 'mine.py'}:make"), Diagnostics(rig)
    assert {e.verdict for e in nodes.answer(segments())[1].explanations} == {"other_model"}
    rig.node.create_timer(0.3, lambda: nodes.publisher.publish(segments()))
    status, _ = diagnostics.wait("/explainer", lambda s, _: s.level == DiagnosticStatus.ERROR)
    assert "the same model" in status.message


def test_diagnostics_give_figures_then_warn_then_fail_over_budget(rig, pair):
    nodes, diagnostics = pair(), Diagnostics(rig)
    rig.node.create_timer(0.1, lambda: nodes.publisher.publish(segments()))
    _, values = diagnostics.wait(
        "/explainer", lambda s, v: s.level == DiagnosticStatus.OK and float(v["mean_samples"])
    )
    assert float(values["mean_clusters"]) >= 8
    assert float(values["output_rate_hz"]) > 0
    assert float(values["max_latency_ms"]) > 0
    assert rig.set("explainer", budget_ms=0.01).successful
    for level in (DiagnosticStatus.WARN, DiagnosticStatus.ERROR):
        status, _ = diagnostics.wait("/explainer", lambda s, _, level=level: s.level == level)
        assert "over budget" in status.message
    assert {e.verdict for e in nodes.outputs.explanations[-1].explanations} == {"over_budget"}
    assert rig.set("explainer", budget_ms=1000).successful
    diagnostics.wait("/explainer", lambda s, _: s.level == DiagnosticStatus.OK)
