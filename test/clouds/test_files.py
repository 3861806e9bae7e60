import re
import subprocess
import sys

import numpy as np
import pytest
from cloud_samples import IDS, POINTS, SAMPLES, WITH_IDS, npy, pcd, ply

from lime3d_ros import read_cloud
from lime3d_ros.clouds.cloud import MAX_POINTS
from lime3d_ros.clouds.files import cloud_files, load_cloud
from lime3d_ros.errors import CloudError, MissingExtraError


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_gives_the_same_points(save, name):
    np.testing.assert_array_equal(read_cloud(str(save(name, SAMPLES[name]))), POINTS)


@pytest.mark.parametrize("name", WITH_IDS)
def test_further_fields_are_read_by_name(save, name):
    np.testing.assert_array_equal(read_cloud(save(name, SAMPLES[name]), ["label"])[:, 3], IDS)


@pytest.mark.parametrize("storage", ["ascii", "binary"])
def test_pcl_padding_and_array_fields_are_stepped_over(save, storage):
    table = np.column_stack([POINTS[:, 0], np.ones((5, 3)), POINTS[:, 1:], np.ones(5)]).astype(
        "<f4"
    )
    text = "".join(" ".join(map(str, row)) + "\n" for row in table).encode()
    header = "FIELDS x _ y z _\nSIZE 4 4 4 4 4\nTYPE F U F F U\nCOUNT 1 3 1 1 1\nPOINTS 5\n"
    content = f"{header}DATA {storage}\n".encode() + (text if storage == "ascii" else bytes(table))
    np.testing.assert_array_equal(read_cloud(save("padded.pcd", content)), POINTS)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.pcd", {}),
        ("a.pcd", {"write_ascii": True}),
        ("a.pcd", {"compressed": True}),
        ("a.ply", {}),
        ("a.ply", {"write_ascii": True}),
    ],
)
def test_files_that_open3d_writes(tmp_path, name, options):
    open3d = pytest.importorskip("open3d")
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(POINTS))
    cloud.normals = open3d.utility.Vector3dVector(-POINTS)
    cloud.paint_uniform_color([1, 0.5, 0])
    open3d.io.write_point_cloud(str(tmp_path / name), cloud, **options)
    found = read_cloud(tmp_path / name, ["normal_x", "normal_y", "normal_z"])
    np.testing.assert_array_equal(found, np.hstack([POINTS, -POINTS]))


def test_real_pcd_files_agree_with_open3d(data):
    open3d = pytest.importorskip("open3d")
    paths = cloud_files(data / "sensors") + cloud_files(data / "street-sequence")
    assert len(paths) == 17
    for path in paths:
        theirs = np.asarray(open3d.io.read_point_cloud(str(path), remove_nan_points=True).points)
        np.testing.assert_array_equal(read_cloud(path), theirs[theirs.any(axis=1)])


def test_real_kitti_scans_are_read_and_sydneys_records_are_not_taken_for_them(data):
    for path in cloud_files(data / "kitti" / "velodyne"):
        expected = np.fromfile(path, "<f4").reshape(-1, 4)
        np.testing.assert_array_equal(read_cloud(path, ["intensity"]), expected)
    for path in cloud_files(data / "sydney" / "objects"):
        with pytest.raises(CloudError, match="KITTI"):
            read_cloud(path)


def test_missing_returns_are_dropped_and_counted(save):
    missing = [[np.nan, 1, 1], [0, 0, 0], [1, -np.inf, 1]]
    cloud = load_cloud(save("a.npy", npy(np.vstack([missing, POINTS]))))
    np.testing.assert_array_equal(cloud.points, POINTS)
    assert cloud.dropped == 3


def test_map_coordinates_keep_their_millimetres(save):
    assert read_cloud(save("a.xyz", b"691000.123 5335000.456 520.789")).tolist() == [
        [691000.123, 5335000.456, 520.789]
    ]


NUSCENES = np.random.default_rng(0).normal(0, 9, (400, 5)).astype("<f4").tobytes()
UNUSABLE = {
    "empty.pcd": (b"", "the file is empty"),
    "scan.las": (b"LASF", "these are read: .pcd, .ply"),
    "none.pcd": (pcd(count=0), "the cloud is empty"),
    "short.pcd": (pcd()[:-3], "holds 4 of 5 points"),
    "short-text.pcd": (pcd("ascii", count=9), "holds 5 of 9 points"),
    "only-header.pcd": (pcd("ascii").partition(b"1.25")[0], "holds 0 of 5 points"),
    "cut-line.pcd": (pcd("ascii")[:-9], "damaged or cut short"),
    "narrow.pcd": (pcd("ascii").replace(b"1 1 1 1", b"1 1 1 2"), "5 numbers a point"),
    "short-compressed.pcd": (pcd("binary_compressed")[:-3], "cut short"),
    "miscounted.pcd": (pcd("binary_compressed", count=900), "unpacks to 80 bytes"),
    "garbled.pcd": (pcd("binary_compressed")[:-50] + b"\xff" * 50, "it is damaged"),
    "latin.pcd": (pcd("binary_compressed").replace(b"label", b"h\xf6he"), "Open3D cannot read"),
    "storage.pcd": (pcd().replace(b"binary", b"zipped"), "DATA is 'zipped'"),
    "types.pcd": (pcd().replace(b"F F F U", b"F F F"), "differ in length"),
    "sizeless.pcd": (pcd().replace(b"SIZE", b"#"), "'SIZE' is missing"),
    "flat.pcd": (pcd().replace(b"x y z", b"x y w"), "no field z (its fields: x, y, w, label)"),
    "page.pcd": (b"<html>404</html>", "no line 'DATA'"),
    "short.ply": (ply()[:-20], "holds 4 of 5 points"),
    "format.ply": (ply("zipped"), "format is 'zipped'"),
    "faces.ply": (ply().replace(b"vertex 5", b"edge 5"), "must be 'vertex'"),
    "list.ply": (ply().replace(b"uint label", b"list uchar int a"), "not a single number"),
    "odd.bin": (bytes(17), "17 bytes are not KITTI points"),
    "nuscenes.bin": (NUSCENES, "not KITTI's layout"),
    "nan.npy": (npy(POINTS * np.nan), "all 5 points of the cloud are NaN"),
    "none.npy": (npy(POINTS[:0]), "the cloud is empty"),
    "flat.npy": (npy(POINTS[:, :2]), "shape (N, 3), not float64 (5, 2)"),
    "transposed.npy": (npy(np.ones((3, 100))), "transpose it"),
    "pickled.npy": (npy(POINTS.astype(object)), "not a readable .npy"),
    "short.npy": (npy(POINTS)[:-1], "not a readable .npy"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_file_is_named_with_the_cause(save, name):
    content, cause = UNUSABLE[name]
    with pytest.raises(CloudError, match=f"{re.escape(name)}: .*{re.escape(cause)}"):
        read_cloud(save(name, content))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(CloudError, match=r"gone\.pcd: No such file"):
        read_cloud(tmp_path / "gone.pcd")
    with pytest.raises(CloudError, match="a folder"):
        read_cloud(tmp_path)


def test_only_compressed_pcd_needs_open3d(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    for name, content in SAMPLES.items():
        if name.startswith("compressed"):
            with pytest.raises(MissingExtraError, match="pip install"):
                read_cloud(save(name, content))
        else:
            assert len(read_cloud(save(name, content))) == len(POINTS)


def test_a_folder_lists_its_clouds_in_numeric_order(save, tmp_path):
    for name in ("s10.pcd", "s9.pcd", "README.txt", "._s9.pcd", "timestamps.txt", "s9.png"):
        save(name, b"")
    assert [path.name for path in cloud_files(tmp_path)] == ["s9.pcd", "s10.pcd"]


def damage(content, rng):
    words = [b"", b"0", b"-1", b"99999", b"9" * 30, b"nan", b"1e999", b"\n", b'"', b",", b"#", b"x"]
    for _ in range(rng.integers(1, 4)):
        spans = [match.span() for match in re.finditer(rb"\w+|\s", content)] or [(0, 0)]
        start, end = spans[rng.integers(len(spans))]
        at = rng.integers(len(content) + 1)
        content = [
            content[:start] + words[rng.integers(len(words))] + content[end:],
            content[:start] + content[start:end] + b" " + content[start:],
            content[:at] + rng.bytes(1) + content[at + 1 :],
            content[:at] + content[at + rng.integers(20) :],
            content[:at],
        ][rng.choice(5, p=[0.4, 0.15, 0.25, 0.15, 0.05])]
    return content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_give_valid_points_or_cloud_error(save, name):
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(200):
        path = save(name, damage(SAMPLES[name], rng))
        try:
            points = read_cloud(path)
        except CloudError:
            refused += 1
            continue
        assert points.shape[1:] == (3,)
        assert np.isfinite(points).all()
    assert 0 < refused < 200


CAPPED = """
import resource, sys
from lime3d_ros.clouds.files import CloudError, read_cloud
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 2**28
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
for path in sys.argv[1:]:
    try:
        print(len(read_cloud(path)))
    except CloudError as error:
        print(error)
"""


def test_oversized_files_are_refused_under_a_cap_on_memory_and_time(save):
    count = MAX_POINTS + 1
    header = npy(np.ones((1, 3), "f4"))[:-12].replace(b"(1, 3), }       ", b"(%d, 3), }" % count)
    sparse = {  # the start of the file, and its size
        "a.pcd": (pcd(count=count), count * 17),
        "b.pcd": (pcd("ascii", count), count * 17),
        "c.pcd": (pcd("binary_compressed", count), count * 17),
        "a.ply": (ply(count=count), count * 17),
        "a.bin": (b"", count * 16),
        "a.npy": (header, len(header) + count * 12),
        "zeros.pcd": (b"", 2**32),
        "zeros.ply": (b"", 2**32),
        "zeros.csv": (b"", 2**32),
    }
    paths = [save(name, start) for name, (start, _) in sparse.items()]
    for path in paths:
        with path.open("r+b") as file:
            file.truncate(sparse[path.name][1])
    paths.append(save("a.xyz", b"1 2 3\n" * count))
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for path, line in zip(paths, done.stdout.splitlines(), strict=True):
        path.unlink()
        assert re.search(": .* no " if path.stem == "zeros" else "limit .* 20,000,000", line)
