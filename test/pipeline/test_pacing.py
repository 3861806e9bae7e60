import time
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from method_cases import blob, random_model

from lime3d_ros import Lime3dError
from lime3d_ros.methods.settings import ExplainSettings
from lime3d_ros.methods.subject import Subject
from lime3d_ros.model.masks import Masks
from lime3d_ros.pipeline.pacing import Pacer

MASKS = Masks(np.random.default_rng(0).random((500, 9)) < 0.5)


def test_paced_work_waits_for_the_live_frame_and_gives_the_same_result():
    pacer, calls = Pacer(), []
    paced = pacer(lambda masks: calls.append(len(masks)) or masks.keep * 2.0)
    with ThreadPoolExecutor(1) as pool:
        with pacer.held():
            job = pool.submit(paced, MASKS)
            wait([job], timeout=0.1)
            assert calls == []
        np.testing.assert_array_equal(job.result(), MASKS.keep * 2.0)
    assert len(calls) > 1


def test_a_high_cost_per_call_does_not_shrink_the_slices_to_single_masks():
    calls = []
    Pacer()(lambda masks: calls.append(time.sleep(0.004)) or masks.keep)(MASKS)
    assert len(calls) < 100


def test_integrated_gradients_wait_for_the_live_frame_too():
    pacer, settings = Pacer(), ExplainSettings(method="integrated_gradients")
    alone = Subject(random_model(), blob()).explain(settings, 0, 4)
    with ThreadPoolExecutor(1) as pool:
        with pacer.held():
            job = pool.submit(Subject(random_model(), blob(), pace=pacer).explain, settings, 0, 4)
            assert not wait([job], timeout=0.3).done
        np.testing.assert_array_equal(job.result().weights, alone.weights)


def test_cancelled_work_raises():
    pacer = Pacer()
    pacer.cancel()
    with pytest.raises(Lime3dError, match="stopping"):
        pacer(lambda masks: masks.keep)(MASKS)
