"""PointCloud2 messages as real drivers lay them out.

`build(name, points)` gives a duck-typed message whose valid points are `points`, in order,
moved by `LAYOUTS[name].origin`. `to_ros` makes an rclpy message of it.
"""

from __future__ import annotations

import array
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

DATATYPES = {"i1": 1, "u1": 2, "i2": 3, "u2": 4, "i4": 5, "u4": 6, "f4": 7, "f8": 8}
XYZ = "x f4 0, y f4 4, z f4 8"
VELODYNE = f"{XYZ}, intensity f4 12, ring u2 16, time f4 18"
OUSTER = f"{XYZ}, intensity f4 16, t u4 20, reflectivity u2 24, ring u2 26, ambient u2 28"
HESAI = f"{XYZ}, intensity f4 12, ring u2 16, timestamp f8 18"
AUTOWARE = f"{XYZ}, intensity u1 12, return_type u1 13, channel u2 14"


@dataclass(frozen=True)
class Layout:
    fields: str  # "name type offset, ..."
    point_step: int
    missing: float | None = None  # the coordinates of a missing return; None leaves it out
    height: int = 1
    is_dense: bool = True
    row_padding: int = 0
    row_step: int | None = None  # a wrong one
    big_endian: bool = False
    origin: tuple[float, float, float] = (0, 0, 0)
    up: str = "z_up"  # what the consumer must be told
    id_field: str | None = None
    odd_fields: tuple[tuple[str, int, int, int], ...] = ()  # name, offset, datatype, count

    @property
    def dtype(self):
        names, types, offsets = zip(*map(str.split, self.fields.split(",")), strict=True)
        formats = [(">" if self.big_endian else "<") + code for code in types]
        offsets = [int(offset) for offset in offsets]
        return np.dtype(
            {"names": names, "formats": formats, "offsets": offsets, "itemsize": self.point_step}
        )


LAYOUTS = {
    "clean": Layout(XYZ, 12),
    "velodyne": Layout(VELODYNE, 22, np.nan, height=16, is_dense=False),
    "ouster_nan": Layout(f"{OUSTER}, range u4 32", 48, np.nan, height=64, is_dense=False),
    "ouster_zero": Layout(f"{OUSTER}, range u4 32", 48, 0.0, height=64),
    "hesai": Layout(HESAI, 26, 0.0),
    "robosense": Layout(HESAI, 26, np.nan, height=32, is_dense=False),
    "livox": Layout(f"{XYZ}, intensity f4 12, tag u1 16, line u1 17, timestamp f8 18", 26, 0.0),
    "autoware_16": Layout(AUTOWARE, 16),
    "autoware_32": Layout(f"{AUTOWARE}, azimuth f4 16, distance f4 24, time_stamp u4 28", 32),
    "gazebo": Layout(f"{XYZ}, intensity f4 16, ring u2 24", 32, np.inf, height=16),
    "realsense": Layout(f"{XYZ}, rgb f4 16", 20, up="y_down"),
    "realsense_ordered": Layout(f"{XYZ}, rgb f4 16", 20, 0.0, height=8, up="y_down"),
    "carla": Layout(f"{XYZ}, CosAngle f4 12, ObjIdx u4 16, ObjTag u4 20", 24, id_field="ObjIdx"),
    "pcl_intensity": Layout(f"{XYZ}, intensity f4 16", 32, np.nan, is_dense=False),
    "pcl_rgb": Layout(f"{XYZ}, rgb f4 16", 32, np.nan, is_dense=False),
    "pcl_label": Layout(f"{XYZ}, label u4 16", 32, np.nan, is_dense=False, id_field="label"),
    "nan_called_dense": Layout(XYZ, 12, np.nan),
    "padded_rows": Layout(VELODYNE, 22, np.nan, height=16, is_dense=False, row_padding=10),
    "row_step_zero": Layout(VELODYNE, 22, np.nan, height=16, is_dense=False, row_step=0),
    "row_step_too_large": Layout(VELODYNE, 22, np.nan, height=16, is_dense=False, row_step=2**31),
    "big_endian": Layout(VELODYNE, 22, np.nan, height=16, is_dense=False, big_endian=True),
    "map_float64": Layout("x f8 0, y f8 8, z f8 16", 24, origin=(691_000.5, 5_335_000.25, 520)),
    "shuffled_fields": Layout("intensity u1 0, z f4 1, x f4 5, y f4 9", 13),
    "odd_fields": Layout(
        XYZ,
        20,
        odd_fields=(
            ("_", 12, 2, 4),
            ("_", 16, 2, 4),
            ("", 12, 7, 0),
            ("stamp", 12, 11, 1),
            ("outside", 400, 7, 1),
            ("overlap", 2, 8, 1),
        ),
    ),
}
# The layouts that need no setting and hold no ids: each stands in for a clean scan.
SCAN_LAYOUTS = [name for name, it in LAYOUTS.items() if it.up == "z_up" and not it.id_field]


def coordinates(name, points):
    """Give z-up points (N, 3) as the layout's frame has them."""
    layout = LAYOUTS[name]
    if layout.up == "y_down":
        points = np.column_stack([-points[:, 1], -points[:, 2], points[:, 0]])
    return (points + np.array(layout.origin)).astype(layout.dtype["x"].newbyteorder("="))


def build(name, points, ids=0, frame_id="lidar", stamp_ns=0):
    """Lay out z-up points (N, 3), with `ids` in the layout's id field if it has one."""
    layout = LAYOUTS[name]
    total = len(points) if layout.missing is None else len(points) * 5 // 4 + 1
    width = -(-total // layout.height)
    rng = np.random.default_rng(0)
    # Noise fills every unused byte, so floats there include NaN bit patterns.
    shape = (layout.height, width * layout.point_step + layout.row_padding)
    data = rng.integers(0, 256, shape, np.uint8)
    records = np.ndarray(
        (layout.height, width), layout.dtype, data, 0, (shape[1], layout.point_step)
    )
    returns = np.zeros(records.shape, bool)
    returns.flat[rng.permutation(records.size)[: len(points)]] = True
    for axis, column in zip("xyz", coordinates(name, points).T, strict=True):
        records[axis] = layout.missing or 0
        records[axis][returns] = column
    if layout.id_field:
        records[layout.id_field][returns] = ids
    fields = [
        (field, offset, DATATYPES[dtype.str[1:]], 1)
        for field, (dtype, offset) in layout.dtype.fields.items()
    ]
    sec, nanosec = divmod(stamp_ns, 10**9)
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=frame_id),
        height=layout.height,
        width=width,
        fields=[point_field(*field) for field in (*fields, *layout.odd_fields)],
        is_bigendian=layout.big_endian,
        point_step=layout.point_step,
        row_step=shape[1] if layout.row_step is None else layout.row_step,
        data=array.array("B", data.tobytes()),
        is_dense=layout.is_dense,
    )


def point_field(name, offset, datatype=7, count=1):
    return SimpleNamespace(name=name, offset=offset, datatype=datatype, count=count)


def from_packed(packed):
    """Give the message of what `pack` returned."""
    message = build("clean", np.empty((0, 3)))
    fields = [point_field(**field) for field in packed.fields]
    vars(message).update(packed.layout, fields=fields, data=array.array("B", bytes(packed.data)))
    return message


def bad_messages(points):
    """Give unusable messages by name, each with words that its error must hold."""
    fieldless, short = build("clean", points), build("clean", points)
    fieldless.fields = []
    short.data = short.data[:-5]
    return {
        "empty": (build("clean", points[:0]), "empty"),
        "all_nan": (build("clean", points * np.nan), "NaN"),
        "fieldless": (fieldless, "no field x, y, z"),
        "short": (short, f"{len(short.data)} bytes"),
    }


def to_ros(message):
    """Copy into rclpy's message class."""
    from builtin_interfaces.msg import Time
    from sensor_msgs.msg import PointCloud2, PointField
    from std_msgs.msg import Header

    header = Header(stamp=Time(**vars(message.header.stamp)), frame_id=message.header.frame_id)
    fields = [PointField(**vars(field)) for field in message.fields]
    return PointCloud2(**vars(message) | {"header": header, "fields": fields})
