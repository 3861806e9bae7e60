"""Text clouds as programs and people save them."""

import re

import numpy as np
import pytest
from cloud_samples import IDS, POINTS, rows

from lime3d_ros.clouds.files import load_cloud
from lime3d_ros.errors import CloudError

CSV, XYZ = rows("{x},{y},{z}\n"), rows("{x} {y} {z}\n")
SAVED_AS = {
    "no header": CSV,
    "no last newline": CSV.rstrip(),
    "aligned": rows("{x:12.4f}{y:12.4f}{z:12.4f}  \n"),
    "comma and space": "x, y, z\n" + rows("{x}, {y}, {z}\n"),
    "numpy": "# x y z\n" + rows("{x:.18e} {y:.18e} {z:.18e}\n"),
    "comments": "# 1 2 3\n" + XYZ + "\n# the end\n",
    "Excel": "\ufeffX,Y,Z\r\n" + rows("{x},{y},{z}\r\n") + ",,\r\n,,\r\n",
    "Excel, German": "sep=;\nX;Y;Z\n" + rows("{x};{y};{z}\r\n").replace(".", ","),
    "Excel, quoted decimal commas": rows('"{x}"|"{y}"|"{z}"\n').replace(".", ",").replace("|", ","),
    "Excel, old Mac": "x,y,z\r" + rows("{x},{y},{z}\r"),
    "Excel, empty first column": ",x,y,z,\n" + rows(",{x},{y},{z},\n"),
    "Excel, empty first column and no header": rows(",{x},{y},{z}\n"),
    "title": "Scan 3 of 12 in 2024,,\n,,\nx,y,z\n" + CSV,
    "title with numbers": "Exported 2024 05 12\nx y z\n" + XYZ,
    "units": "X [m]\tY [m]\tZ (m)\n" + rows("{x}\t{y}\t{z}\n"),
    "decimal commas and spaces": XYZ.replace(".", ","),
    "typographic minus": CSV.replace("-", "\N{MINUS SIGN}"),
    "CloudCompare": "//X,Y,Z,R,G,B,Scalar field\n5\n" + rows("{x},{y},{z},255,0,0,0.5\n"),
    "CloudCompare, spaces": "//X Y Z Scalar_field\n" + rows("{x} {y} {z} nan\n"),
    "Leica pts": "5\n" + rows("{x} {y} {z} -1200 9 9 9\n"),
    "pandas": ",x,y,z\n" + rows("{row},{x},{y},{z}\n"),
    "pandas, unnamed": ",0,1,2\n" + rows("{row},{x},{y},{z}\n"),
    "pandas, unnamed, no index": "0,1,2,3\n" + rows("{x},{y},{z},0.5\n"),
    "R": '"","x","y","z"\n' + rows('"{row}",{x},{y},{z}\n'),
    "ParaView": '"intensity","Points:0","Points:1","Points:2"\n' + rows("7,{x},{y},{z}\n"),
    "ParaView, spreadsheet": "Point ID,Points_0,Points_1,Points_2\n" + rows("{row},{x},{y},{z}\n"),
    "other order": "z,name,x,y\n" + rows('{z},"car, red",{x},{y}\n'),
    "missing returns": "x,y,z\n,1,1\nnan,nan,nan\n0,0,0\n1,#N/A,1\n" + CSV,
}


@pytest.fixture
def load(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "cloud.txt").write_bytes(text.encode(encoding))
        return load_cloud(tmp_path / "cloud.txt")

    return read


@pytest.mark.parametrize("name", SAVED_AS)
def test_gives_the_points_of_a_clean_file(load, name):
    np.testing.assert_array_equal(load(SAVED_AS[name]).points, POINTS)


@pytest.mark.parametrize(("heading", "name"), [("Segment ID", "segment_id"), ("objidx", "ObjIdx")])
def test_id_columns_are_found_in_any_case(load, heading, name):
    cloud = load(f"x,y,z,{heading}\n" + rows("{x},{y},{z},{id}\n"))
    np.testing.assert_array_equal(cloud.field(name), IDS)


def test_a_column_of_class_names_is_no_id(load):
    assert list(load("x,y,z,label\n" + rows("{x},{y},{z},car\n")).columns) == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,z\n", "no rows"),
        (rows("{x},{y}\n"), "no rows"),
        ("x,y,height\n" + CSV, "line 1: the header must name x, y and z"),
        ("x (mm),y (mm),z (mm)\n" + CSV, "'x (mm)'; coordinates must be in metres"),
        (rows("{row},{x},{y},{z}\n"), "the first column counts the rows"),
        ("x,y,z\n" + CSV.replace(".", ","), "names 3 columns, but the rows have 6"),
        (CSV.replace("1201", "1,201"), "line 2 has 4 columns; earlier ones have 3"),
        (rows('"691,000.5","5,335,000.2",{z}\n'), "line 1 has no numbers for x, y and z"),
        (CSV.replace("-2.5", "(2.5)"), "line 1 has no numbers for x, y and z: '1.25,(2.5),0.125'"),
        (XYZ + "7.5 1", "line 6 has no numbers"),
        ('"' + "a" * 200_000 + ",1", "not a table"),
    ],
    ids=range(11),
)
def test_an_ambiguous_or_damaged_file_names_the_cause(load, text, cause):
    with pytest.raises(CloudError, match=re.escape(cause)):
        load(text)


def test_utf_16_is_refused_with_the_fix(load):
    with pytest.raises(CloudError, match="save it as UTF-8"):
        load(CSV, "utf-16")
