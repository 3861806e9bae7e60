"""The planner against a clock that moves only by what each step is said to cost."""

from dataclasses import replace

import numpy as np
import pytest
from method_cases import blob, random_model

from lime3d_ros import explain
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.methods.settings import ExplainSettings
from lime3d_ros.pipeline.labelling import label_frame
from lime3d_ros.pipeline.planner import Planner
from lime3d_ros.pipeline.priority import SelectionSettings
from lime3d_ros.pipeline.refinement import Refinement

MODEL = random_model()


class Machine:
    def __init__(self, monkeypatch, model=MODEL, **settings):
        self.now, self.load, self.steps, self.stalled_steps = 0.0, 1.0, [], 0
        run = Refinement.run

        def timed(refinement, step):
            first = refinement.last_step is None
            self.now += self.load * 1e-6 * (200 + first * refinement.points + 4 * step.samples)
            self.now += 0.3 * (len(self.steps) < self.stalled_steps)
            self.steps.append(first)
            run(refinement, step)

        monkeypatch.setattr(Refinement, "run", timed)
        self.planner = Planner(model, ExplainSettings(**settings), lambda: self.now)
        self.planner.warm_up(50)

    def frame(self, frame, budget_ms=50, rate_hz=0, repeat=1, **selection):
        for _ in range(repeat):
            started, self.steps = self.now, []
            arguments = SelectionSettings(**selection), budget_ms, started, rate_hz
            outcomes = self.planner.explain(frame, *arguments)
            self.now += self.load * 0.003
            self.planner.published()
            self.elapsed_ms = (self.now - started) * 1000
        return outcomes


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)


def street(count, points=256, names=None):
    objects = [blob(points, n) + np.array([10.0 * n, 0, 0]) for n in range(count)]
    frame = label_frame(MODEL, Segments.join(objects))
    return replace(frame, class_names=names or ["car"] * count)


def explained(outcomes):
    return [index for index, outcome in enumerate(outcomes) if outcome.explanation]


def samples(outcomes):
    return sum(outcome.explanation.samples for outcome in outcomes if outcome.explanation)


@pytest.mark.parametrize("count", [1, 10, 40, 300])
@pytest.mark.parametrize("budget_ms", [10, 50])
def test_a_frame_fits_its_budget_and_coarse_comes_before_fine(machine, count, budget_ms):
    outcomes = machine.frame(street(count), budget_ms, repeat=3)
    assert machine.elapsed_ms <= budget_ms
    assert explained(outcomes)
    assert machine.steps == sorted(machine.steps, reverse=True)
    if budget_ms == 50 and count <= 40:
        assert len(explained(outcomes)) == count


def test_it_stops_early_once_all_have_converged(machine):
    outcomes = machine.frame(street(3), 10_000)
    assert {(o.verdict, o.explanation.clusters) for o in outcomes} == {("reliable", 32)}
    assert machine.elapsed_ms < 200


def test_quality_falls_under_load_and_recovers(machine):
    frame = street(12)
    before = samples(machine.frame(frame, repeat=3))
    machine.load = 4
    loaded = machine.frame(frame, repeat=8)
    assert machine.elapsed_ms <= 50
    assert len(explained(loaded)) == 12
    assert samples(loaded) < before / 3
    machine.load = 1
    assert samples(machine.frame(frame, repeat=20)) >= 0.9 * before


def test_it_recovers_from_a_stall_in_which_nothing_fitted(machine):
    machine.load = 2000
    machine.frame(street(5), repeat=2)
    machine.load = 1
    assert len(explained(machine.frame(street(5), repeat=25))) == 5


@pytest.mark.parametrize("stalled_steps", [2, 1000])
def test_a_stall_while_the_costs_are_first_measured_bars_nothing_for_good(machine, stalled_steps):
    machine.planner = Planner(MODEL, ExplainSettings(), lambda: machine.now)
    machine.steps, machine.stalled_steps = [], stalled_steps
    machine.planner.warm_up(50)
    machine.stalled_steps = 0
    assert len(explained(machine.frame(street(5, 32), repeat=52))) == 5


def test_frames_that_arrive_too_fast_get_less_than_the_budget(machine):
    machine.frame(street(30), rate_hz=40, repeat=3)
    assert machine.elapsed_ms <= 25


@pytest.mark.parametrize("budget_ms", [3.8, 8])
def test_no_object_starves(machine, budget_ms):
    frame, served = street(24, names=["car"] * 20 + ["unknown"] * 4), set()
    for _ in range(120):
        outcomes = machine.frame(frame, budget_ms)
        assert "over_budget" in {outcome.verdict for outcome in outcomes}
        served.update(explained(outcomes))
    assert served == set(range(24))


def test_recognised_objects_give_up_no_clusters_to_unknown_ones(machine):
    outcomes = machine.frame(street(100, names=["unknown"] * 80 + ["car"] * 20), repeat=2)
    assert min(outcome.explanation.clusters for outcome in outcomes[80:]) >= 8


@pytest.mark.parametrize(
    ("selection", "first"),
    [({}, 0), ({"priority": "low_confidence"}, 17), ({"priority": "class"}, 29)],
)
def test_the_priority_decides_who_goes_first(machine, selection, first):
    frame = street(30, names=["car"] * 29 + ["pedestrian"])
    frame.probabilities[:] = np.where(np.arange(30) == 17, 0.5, 0.9)
    assert machine.planner.queue.order(frame, SelectionSettings(**selection))[0] == first
    assert first in explained(machine.frame(frame, 6, **selection))


@pytest.mark.parametrize(
    ("selection", "kept"),
    [
        ({"classes": "pole, bus"}, [2]),
        ({"max_probability": 0.6}, [1]),
        ({"max_distance_m": 15}, [0]),
    ],
)
def test_filtered_objects_are_listed_with_that_reason(machine, selection, kept):
    frame = street(3, names=["car", "car", "pole"])
    frame.probabilities[:] = [0.9, 0.5, 0.9]
    outcomes = machine.frame(frame, **selection)
    assert explained(outcomes) == kept
    assert [outcome.verdict for outcome in outcomes].count("filtered") == 2


def test_a_clicked_object_is_refined_first_and_followed_until_released(machine):
    frame = street(20, 1024)
    machine.planner.queue.click(frame.segments.points[-1])
    outcomes = machine.frame(frame, repeat=3)
    assert outcomes[-1].explanation.clusters > max(o.explanation.clusters for o in outcomes[:-1])
    machine.planner.queue.click(np.array([0, 90, 0]))
    machine.frame(frame)
    assert machine.planner.queue.focus is None


def test_an_object_without_a_shape_is_listed_and_a_frame_may_be_empty(machine):
    frame = label_frame(MODEL, Segments.join([np.ones((1, 3)), blob(), np.ones((5, 3))]))
    verdicts = [outcome.verdict for outcome in machine.frame(frame)]
    assert verdicts == ["too_few_points", "reliable", "too_few_points"]
    assert machine.frame(label_frame(MODEL, Segments.none())) == []


@pytest.mark.parametrize("tnet", [False, True])
def test_any_load_and_batch_gives_what_the_recorded_counts_give_alone(monkeypatch, tnet):
    model = random_model(tnet=tnet, normalize="upright")
    machine = Machine(monkeypatch, model, seed=5)
    objects = [blob(size, size) + size for size in (3, 7, 20, 90, 400, 1500, 3000)]
    frame = label_frame(model, Segments.join(objects))
    for budget_ms in (9, 40):
        for points, outcome in zip(objects, machine.frame(frame, budget_ms), strict=True):
            if live := outcome.explanation:
                alone = explain(model, points, clusters=live.clusters, samples=live.samples, seed=5)
                np.testing.assert_array_equal(alone.cluster_of_point, live.cluster_of_point)
                np.testing.assert_allclose(alone.weights, live.weights, atol=1e-4)
