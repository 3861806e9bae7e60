import pytest

from lime3d_ros.errors import ModelError
from lime3d_ros.model.class_list import read_class_names


@pytest.mark.parametrize(
    "text",
    [
        "car\ntraffic light\n4wd\n",
        "\ufeffcar\r\ntraffic light \r\n\r\n4wd",
        "# my classes\ncar,\ntraffic light,\n4wd,\n,\n",
        "car, traffic light, 4wd",
        '["car", "traffic light", "4wd"]\n',
        '[\n  "car",\n  "traffic light",\n  "4wd"\n]\n',
        "0 car\n1 traffic light\n2 4wd\n",
        "3: 4wd\n1: car\n2: traffic light\n",
        "car,0\ntraffic light,1\n4wd,2\n",
        '{"car": 0, "4wd": 2, "traffic light": 1}',
        '{"0": "car", "1": "traffic light", "2": "4wd"}',
        "id;name\n0;car\n1;traffic light\n2;4wd\n",
        "- car\n- traffic light\n- 4wd\n",
    ],
)
def test_class_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "classes.txt").write_bytes(text.encode())
    assert read_class_names(tmp_path / "classes.txt") == ["car", "traffic light", "4wd"]


@pytest.mark.parametrize("names", [["0", "1", "2"], ["2 wheeler", "4 wheeler"], ["car", "type 2"]])
def test_numbers_that_do_not_count_the_classes_are_names(tmp_path, names):
    (tmp_path / "classes.txt").write_text("\n".join(names))
    assert read_class_names(tmp_path / "classes.txt") == names


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("car\nvélo".encode("utf-16"), "save it as UTF-8"),
        (b"a\n" * 20_000, "more than 10,000"),
        (b"a" * 1000, "at most 200"),
        (b"My classes\n0,car\n1,bus\n", "'0,car' is not one class name"),
    ],
)
def test_an_unreadable_class_list_names_the_cause(tmp_path, content, cause):
    (tmp_path / "classes.txt").write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        read_class_names(tmp_path / "classes.txt")
