"""`lime3d train`."""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import CloudError, SettingsError
from ..extras import require
from ..model.file import save_model
from ..model.preprocessing import Preprocessing
from ..settings import Settings, setting
from ..training import street
from ..training.datasets import Example, is_sydney, read_dataset, split
from ..training.scoring import confusion, confusion_table, weighted_f1
from ..training.settings import TrainingSettings
from .flags import add_model_out, add_settings, check_model_out
from .main import printable


@dataclass(frozen=True)
class DataSettings(Settings):
    """What to train and test on."""

    test_share: float = setting(0.2, "Share of each class's objects held out.", within=(0, 0.9))
    test_fold: int = setting(-1, "Hold out this official Sydney fold instead.", within=(-1, 3))
    street: int = setting(
        0,
        "Train the shipped model's classes, on Sydney and this many simulated objects.",
        within=(0, 1_000_000),
    )


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("data", type=Path, help="a folder of cloud files per class, or Sydney")
    add_model_out(parser)
    add_settings(parser, DataSettings, "data")
    add_settings(parser, TrainingSettings, "training")
    add_settings(parser, Preprocessing, "preprocessing", defaults={"normalize": "upright"})


def run(arguments: argparse.Namespace) -> int:
    """Train, write the model, and print how it does on the held-out objects."""
    values = vars(arguments)
    data, settings = DataSettings.pick(values), TrainingSettings.pick(values)
    preprocessing = Preprocessing.pick(values)
    require("torch", "Training")
    from ..training.recipes import train_model, train_street_model

    check_model_out(arguments)
    # An unwritable place must show now, and not after the training.
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=arguments.out.parent).close()
    rng = np.random.default_rng(settings.seed)
    kept, held_out = _examples(arguments.data, data, preprocessing, rng)
    print(f"Training on {len(kept)} objects; {len(held_out)} are held out.", flush=True)
    if data.street:
        model = train_street_model(kept, held_out, preprocessing, settings)
    else:
        names = sorted({example.class_name for example in [*kept, *held_out]})
        model = train_model(kept, names, preprocessing, settings)
    save_model(model, arguments.out)
    if held_out:
        counts = confusion(model, held_out)
        print(confusion_table(counts, [printable(name) for name in model.class_names]))
        print(
            f"Accuracy {counts.trace() / counts.sum():.3f}, weighted F1 {weighted_f1(counts):.3f}"
        )
    print(printable(f"Wrote {arguments.out}, model {model.model_id[:12]}"))
    return 0


def _examples(
    root: Path, data: DataSettings, preprocessing: Preprocessing, rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Read the data, and give the objects to train on and those held out."""
    if (data.street or data.test_fold >= 0) and not is_sydney(root):
        raise SettingsError(f"--street and --test-fold need the Sydney layout, which {root} lacks")
    if data.street and (preprocessing.fields or data.test_fold >= 0):
        raise SettingsError("--street goes with neither --fields nor --test-fold")
    examples = read_dataset(root, preprocessing.field_names)
    if len({example.class_name for example in examples}) < 2:
        raise CloudError(f"{root}: training needs two or more classes")
    if data.street:
        kept, held_out = street.sydney_examples(root, examples, data.test_share, rng)
        return kept + street.simulated_examples(data.street, rng), held_out
    if is_sydney(root):
        examples = [example for example in examples if example.fold is not None]
    if data.test_fold < 0:
        return split(examples, data.test_share, rng)
    kept = [example for example in examples if example.fold != data.test_fold]
    return kept, [example for example in examples if example.fold == data.test_fold]
