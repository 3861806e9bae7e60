import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import f1_score

from lime3d_ros import wrap_model
from lime3d_ros.training import scoring
from lime3d_ros.training.datasets import Example


@pytest.mark.parametrize("seed", range(3))
def test_weighted_f1_is_scikit_learn_s_with_unknown_wrong(seed):
    rng = np.random.default_rng(seed)
    model = wrap_model(lambda clouds: np.ptp(clouds, axis=1), "xyz", min_probability=0.6)
    examples = [Example(rng.normal(size=(4, 3)), name, "") for name in rng.choice([*"xxyz"], 60)]
    true = [example.class_name for example in examples]
    predicted = [model.classify(example.points).class_name for example in examples]
    counts = scoring.confusion(model, examples)
    assert counts[:, -1].sum() == predicted.count("unknown") > 0
    assert scoring.weighted_f1(counts) == pytest.approx(
        f1_score(true, predicted, average="weighted")
    )


def test_the_table_has_true_classes_down():
    table = scoring.confusion_table(np.array([[3, 1, 0], [0, 2, 5]]), ["car", "dog"])
    rows = [" ".join(line.split()) for line in table.splitlines()]
    assert rows == ["0 1 ?", "0 car 3 1 .", "1 dog . 2 5"]


def test_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 4))
    classes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert scoring.best_temperature(2 * logits, classes) == pytest.approx(2, rel=0.06)
    right = logits.argmax(axis=1) == classes
    honest, bold = (softmax(logits * scale, axis=1).max(axis=1) for scale in (1, 2))
    assert (
        scoring.calibration_error(honest, right)
        < 0.03
        < 0.1
        < scoring.calibration_error(bold, right)
    )
