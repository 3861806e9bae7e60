import math
from pathlib import Path

import numpy as np
import pytest
from audit_inputs import column

from lime3d_ros.audit.truth import labels
from lime3d_ros.audit.truth.labels import GroundTruth
from lime3d_ros.clouds.segments import Segments
from lime3d_ros.errors import Lime3dError

NAMES = ("car", "large_vehicle", "fußgänger")
STAMP = 1_700_000_000_123_456_789
HEADER = "stamp_ns,class_name,x,y,z,length,width,height,yaw\n"
CLEAN = f"{HEADER}{STAMP},large_vehicle,5.5,-2,0.25,8,2.5,3,0.1\n{STAMP},fußgänger,1,2,3,1,1,2,-3\n"
SAVED_AS = {
    "bom_and_crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old_mac": CLEAN.replace("\n", "\r"),
    "semicolons_and_decimal_commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces_after_commas": CLEAN.replace(",", ", "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "title_and_blank_rows": "Drive 7,,\n\n" + CLEAN.replace("\n", "\n,,,,,,,,\n"),
    "trailing_columns": CLEAN.replace("\n", ",,\n"),
    "comments": "# by hand\n" + CLEAN + "# end\n",
    "spelling": CLEAN.replace("class_name", "Class")
    .replace("length", "Length (m)")
    .replace("large_vehicle", "Large Vehicle"),
    "minus_sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "pandas_index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


def read(tmp_path, text, renamed=""):
    (tmp_path / "truth.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return GroundTruth(tmp_path / "truth.csv", NAMES, renamed)


@pytest.mark.parametrize("text", [CLEAN, *SAVED_AS.values()], ids=["clean", *SAVED_AS])
def test_a_table_as_people_save_it(tmp_path, text):
    boxes = read(tmp_path, text).at(0, STAMP, None)
    assert boxes.class_names == ["large_vehicle", "fußgänger"]
    assert boxes.rows[:, :7].tolist() == [[5.5, -2, 0.25, 8, 2.5, 3, 0.1], [1, 2, 3, 1, 1, 2, -3]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace(str(STAMP), "1.7E+18"), "line 2: .* a spreadsheet rounded it"),
        (CLEAN.replace(str(STAMP), "1700000000.123"), "not a whole number"),
        (CLEAN.replace(str(STAMP), "1.234"), "thousands separator"),
        (CLEAN.replace("0.1\n", "90\n"), "line 2: yaw is 90; it must be in radians"),
        (CLEAN.replace("5.5", "5,5"), "line 2: 10 columns"),
        (CLEAN.replace("5.5", "n/a"), "x is 'n/a'"),
        (CLEAN.replace("5.5", ""), "x is empty"),
        (CLEAN.replace(",8,", ",-8,"), "negative"),
        (CLEAN.replace("length", "length (cm)"), "needs segment_id, or length"),
        (CLEAN.replace("stamp_ns", "time"), "needs one of stamp_ns"),
        (CLEAN.replace(",yaw", ",yaw,x"), "two columns are named x"),
        (CLEAN.replace("large_vehicle", "Truck"), "no class 'Truck'.*--truth-classes"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        ("# lime3d_ros ground truth, version 2\n" + CLEAN, "version 2"),
        (HEADER, "no labels"),
        ("", "no header"),
    ],
    ids=lambda value: value[:30] if len(value) < 45 else "",
)
def test_an_ambiguous_table_names_the_cause(tmp_path, text, words):
    with pytest.raises(Lime3dError, match=words):
        read(tmp_path, text)


def test_too_many_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "MAX_ROWS", 1)
    with pytest.raises(Lime3dError, match="the limit"):
        read(tmp_path, CLEAN)


def test_classes_are_renamed_or_left_out(tmp_path):
    text = "frame,segment_id,class\n0,0,Van\n0,1,Misc\n0,2,car"
    assert read(tmp_path, text, "van = car, Misc=").at(0, 0, None).class_names == ["car", "car"]
    with pytest.raises(Lime3dError, match="not NAME=CLASS"):
        read(tmp_path, text, "Van=cat")


def test_frames_are_found_by_stamp_number_or_file(tmp_path):
    by_stamp = read(tmp_path, CLEAN)
    assert by_stamp.at(0, STAMP + 900_000, None)
    assert not by_stamp.at(0, STAMP + 2_000_000, None)
    by_number = read(tmp_path, "frame,segment_id,class_name\n3,0,car")
    assert [bool(by_number.at(number, 0, None)) for number in (2, 3)] == [False, True]
    by_file = read(tmp_path, "file,segment_id,class_name\nC:\\scans\\a.1.pcd,0,car")
    assert [bool(by_file.at(0, 0, Path(name))) for name in ("a.pcd", "a.1.pcd")] == [False, True]


def test_a_spreadsheet_may_drop_the_zeros_of_a_file_name(tmp_path):
    assert read(tmp_path, "file,segment_id,class_name\n42,0,car").at(0, 0, Path("000042.bin"))


def test_a_segment_takes_the_smallest_turned_box_that_holds_it(tmp_path):
    rows = [f"0,car,4,4,-1,6,0.5,1,{math.pi / 4}", "0,large_vehicle,4,4,0,7,7,9,0"]
    boxes = read(tmp_path, HEADER + "\n".join(rows)).at(0, 0, None)
    segments = Segments.join([column(1, at) for at in [(5.5, 5.5), (5.5, 2.5), (20, 0)]])
    assert boxes.classes_of(segments, "z_up") == ["car", "large_vehicle", None]


@pytest.fixture
def kitti(tmp_path):
    for folder in ("label_2", "calib"):
        (tmp_path / folder).mkdir()
    (tmp_path / "label_2/07.txt").write_text(
        "Car 0 0 0 0 0 0 0 1.5 1.8 4 -2 1.7 10 0\r\n\r\nDontCare -1\r\n"
    )
    (tmp_path / "calib/07.txt").write_text(
        "R0_rect: 1 0 0 0 1 0 0 0 1\nTr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n"
    )
    return tmp_path / "label_2"


def test_kitti_boxes_move_to_the_lidars_frame(kitti):
    boxes = GroundTruth(kitti, NAMES).at(0, 0, Path("07.bin"))
    np.testing.assert_allclose(boxes.rows[:, :7], [[10, 2, -0.95, 4, 1.8, 1.5, -math.pi / 2]])


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("calib/07.txt", "P0: 1", "needs the matrices"),
        ("calib/07.txt", None, "need their calibration"),
        ("label_2/07.txt", "Car 1 2", "line 1 has 3 columns"),
        ("label_2/07.txt", None, "must be KITTI's label_2"),
    ],
)
def test_faulty_kitti_folders(kitti, name, text, words):
    (kitti.parent / name).write_text(text) if text else (kitti.parent / name).unlink()
    with pytest.raises(Lime3dError, match=words):
        GroundTruth(kitti, NAMES)
