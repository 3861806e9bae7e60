"""Damaged bags. LIME3D_FUZZ_ROUNDS makes the fuzzing longer."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
import zstandard
from audit_inputs import contents
from bag_samples import COUNT, KINDS, cdr, points_of, stamp_of, storage_file

from lime3d_ros.clouds.bags import compression, open_recording
from lime3d_ros.clouds.bags.storage import DamageError
from lime3d_ros.errors import CloudError

ROUNDS = int(os.environ.get("LIME3D_FUZZ_ROUNDS", "25"))
CUTTABLE = [kind for kind in KINDS if kind not in ("split", "bare_zstd_file", "zstd_per_file")]


def salvage(path):
    """Give the numbers of the clouds that were read, each checked, and the problems."""
    recording, numbers = open_recording(path), []
    for scan in recording:
        numbers.append((scan.stamp_ns - stamp_of(0)) // 10**8)
        np.testing.assert_array_equal(scan.cloud().points, points_of(numbers[-1]))
    return numbers, " ".join(recording.problems)


@pytest.mark.parametrize("kind", CUTTABLE)
def test_a_cut_bag_gives_all_before_the_cut(tmp_path, kind):
    path = KINDS[kind](tmp_path / "bag")
    file = storage_file(path)
    os.truncate(file, file.stat().st_size * 7 // 10)
    before = contents(tmp_path)
    numbers, problems = salvage(path)
    assert numbers == list(range(len(numbers)))
    assert 0.4 * COUNT <= len(numbers) < COUNT
    assert file.name in problems
    assert contents(tmp_path) == before


@pytest.mark.parametrize("kind", ["mcap_zstd_chunks", "mcap_lz4_chunks", "ros1_lz4", "ros1_bz2"])
def test_reading_goes_on_after_a_hole(tmp_path, kind):
    file = KINDS[kind](tmp_path / "bag")
    data = bytearray(file.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    file.write_bytes(data)
    numbers, problems = salvage(file)
    assert {0, COUNT - 1} <= set(numbers)
    assert f"{len(numbers)} of the {COUNT} messages" in problems
    assert len(numbers) >= COUNT - 6


def test_messages_in_a_leftover_wal_file_are_read(tmp_path):
    live = KINDS["sqlite3"](tmp_path / "live")
    with closing(sqlite3.connect(storage_file(live), isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        for n in range(COUNT, COUNT + 3):
            database.execute("INSERT INTO messages VALUES (NULL, 1, ?, ?)", (stamp_of(n), cdr(n)))
        crashed = shutil.copytree(live, tmp_path / "crashed")
    before = contents(crashed)
    assert any(name.endswith("-wal") for name in before)
    assert salvage(crashed)[0] == list(range(COUNT + 3))
    assert contents(crashed) == before


def test_a_missing_part_of_a_split_bag_is_named(tmp_path):
    path = KINDS["split"](tmp_path / "bag")
    (path / "drive_7.mcap").unlink()
    numbers, problems = salvage(path)
    assert numbers == [n for n in range(COUNT) if n != 7]
    assert "drive_7.mcap is missing" in problems


def test_a_bad_message_costs_only_itself(tmp_path):
    file = KINDS["bare_db3"](tmp_path / "bag")
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("UPDATE messages SET data = x'0001000000' WHERE id = 3")
        database.execute("UPDATE messages SET data = 'text' WHERE id = 5")
    numbers, problems = salvage(file)
    assert numbers == [n for n in range(COUNT) if n not in (2, 4)]
    assert "Message 2 of /points is lost" in problems
    assert "row 5 is damaged" in problems


def test_data_that_expands_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(compression, "MAX_RECORD_BYTES", 2**20)
    with pytest.raises(DamageError, match="past the limit"):
        compression.decompress(zstandard.compress(bytes(2**22)), "zstd")


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 5)):
        # Headers and indexes are at the ends.
        near = int(rng.integers(min(len(data), rng.choice([300, 5000, len(data)])) + 1))
        at, size = near if rng.random() < 0.6 else len(data) - near, int(2 ** rng.uniform(0, 12))
        changes = (rng.bytes(size), bytes(size), b"\xff" * min(size, 8), data[:size], b"")
        if rng.random() < 0.1:
            del data[at:]
        else:
            change = changes[rng.integers(len(changes))]
            data[at : at + (len(change) or size)] = change
    return data


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "split"])
def test_any_damage_ends_in_clouds_or_a_clear_error_and_no_loss_is_silent(tmp_path, kind):
    path = KINDS[kind](tmp_path / "bag")
    file = storage_file(path)
    whole, salvaged = file.read_bytes(), 0
    for seed in range(ROUNDS):
        file.write_bytes(mutated(whole, np.random.default_rng(seed)))
        try:
            recording = open_recording(path)
        except CloudError:
            continue
        scans = list(recording)
        assert len(scans) >= COUNT or recording.problems, f"seed {seed}"
        for scan in scans:
            with suppress(CloudError):
                salvaged += len(scan.cloud().points)
    assert salvaged or "zstd" in kind
