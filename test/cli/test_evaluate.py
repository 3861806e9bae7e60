import json
import sys

import numpy as np
import pytest
from method_cases import blob, random_model

from lime3d_ros import evaluate
from lime3d_ros.cli.main import main
from lime3d_ros.model.file import save_model

OBJECTS = [blob(48, seed).astype("f4") for seed in range(3)]


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """Run the command in a folder with a model, `objects/`, `classes/` and `frames/`."""
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    save_model(random_model(), "model.npz")
    for folder in ("objects", "classes/car", "frames", "empty"):
        (tmp_path / folder).mkdir(parents=True)
    for number, points in enumerate(OBJECTS):
        np.save(f"objects/{number}.npy", points)
        np.save(f"classes/car/{number}.npy", points)
        shifted = np.vstack(
            [np.c_[p + 10 * n + number / 4, [n] * 48] for n, p in enumerate(OBJECTS)]
        )
        np.savetxt(
            f"frames/{number}.csv", shifted, delimiter=",", header="x,y,z,segment_id", comments=""
        )

    def run(line):
        status = main(["evaluate", "--model=model.npz", "--out=out", *line.split()])
        printed = capsys.readouterr()
        results = None if status else json.loads((tmp_path / "out/results.json").read_text())
        return status, printed, results

    return run


def row(results, table, name):
    return results["tables"][table]["rows"][name]


@pytest.mark.parametrize("folder", ["objects", "classes"])
def test_it_prints_and_writes_what_python_measures(run, tmp_path, folder):
    variants = ["lime:flip=mean", "occlusion"]
    status, printed, results = run(f"{folder} --score logit --compare {' '.join(variants)}")
    assert (status, results["version"], results["objects"]) == (0, 1, 3)
    assert results["model_id"] == random_model().model_id
    for name, expected in evaluate(random_model(), OBJECTS, variants, score="logit").rows.items():
        assert row(results, 0, name)["values"]["deletion"] == expected.values["deletion"].tolist()
        assert f"{expected.mean('deletion'):.3f}" in printed.out
    assert (tmp_path / "out/tables.md").read_text("utf-8").strip() == printed.out.strip()
    assert (tmp_path / "out/curves.png").read_bytes().startswith(b"\x89PNG")


def test_it_replaces_an_earlier_evaluation_and_nothing_else(run, tmp_path):
    assert [run("objects --method occlusion")[0] for _ in range(2)] == [0, 0]
    (tmp_path / "out/results.json").write_text('{"mine": 1}')
    status, printed, _ = run("objects --method occlusion")
    assert (status, "is not from an evaluation" in printed.err) == (2, True)
    assert (tmp_path / "out/results.json").read_text() == '{"mine": 1}'


def test_without_data_it_simulates_objects_and_frames(run):
    _, printed, results = run("--objects 3 --method lime")
    assert "3 simulated objects and 3 pairs" in printed.err
    assert list(results["tables"][1]["rows"]) == ["lime"]
    assert len(row(results, 1, "lime")["values"]["frames"]) == 3


def test_frames_alone_give_the_objects_and_their_successive_views(run):
    _, printed, results = run("--frames frames --method occlusion")
    assert "Read as: segments." in printed.err
    assert "9 objects and 6 pairs" in printed.err
    assert row(results, 1, "occlusion")["means"]["frames"] > 0.95


def test_a_scan_is_segmented_unless_it_is_called_an_object(run, data, tmp_path):
    (tmp_path / "scan.pcd").symlink_to(min((data / "street-sequence").glob("*.pcd")))
    assert run("scan.pcd --method saliency --objects 20")[2]["objects"] == 20
    assert run("scan.pcd --method saliency --input object")[2]["objects"] == 1


def test_one_sydney_fold_can_be_chosen(run, data, tmp_path):
    (tmp_path / "sydney").symlink_to(data / "sydney")
    listed = (data / "sydney/folds/fold2.txt").read_text().split()
    assert run("sydney --fold 2 --method saliency")[2]["objects"] == len(listed)
    assert "leave out --up" in run("sydney --up y_up")[1].err


def test_paper_makes_the_six_tables(run):
    _, printed, results = run("objects --paper --objects 1")
    titles = [table["title"].split(":")[0] for table in results["tables"]]
    assert titles == [f"Table {number}" for number in ("1", "2", "3", "S1", "S2", "S3")]
    assert printed.out.count("### Table") == 6
    base, full = (row(results, 0, name) for name in ("Base", "FPS + VISF"))
    assert [(r["settings"]["centres"], r["settings"]["flip"]) for r in (base, full)] == [
        ("random", "zero"),
        ("farthest", "remove"),
    ]
    lime = evaluate(random_model(), OBJECTS[:1], "lime", score="logit", clusters=128, samples=1000)
    assert full["means"]["weighted_r2"] == lime.rows["lime"].mean("weighted_r2")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing", "missing: No such file"),
        ("empty", "empty: found no cloud files"),
        ("dot.npy", "dot.npy: all 4 points"),
        ("objects --input segments", "0.npy: the cloud has no id field"),
        ("objects --input scan --min-points 1000", "no segment"),
        ("objects --fold 1", "--fold needs"),
        ("objects --paper --clusters 8", "--paper fixes"),
        ("objects --paper --method lime", "--paper fixes"),
        ("objects --compare shap", "method must be one of"),
        ("objects --frames frames/0.csv", "no object keeps a known label"),
        ("--model intensity.npz", "simulated objects have no intensity"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(run, line, message):
    np.save("dot.npy", np.ones((4, 3)))
    save_model(random_model(fields="intensity"), "intensity.npz")
    status, printed, _ = run(line)
    assert (status, printed.out) == (2, "")
    assert message in printed.err


def test_a_missing_matplotlib_is_named_before_measuring(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    status, printed, _ = run("objects")
    assert (status, printed.out) == (2, "")
    assert "pip install '.[evaluate]'" in printed.err
