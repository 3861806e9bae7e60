"""The same few points as the bytes of each cloud file format."""

import io
import struct

import numpy as np

POINTS = np.array(
    [[1.25, -2.5, 0.125], [1201.5, -2.25, 0.5], [3.75, 4.5, -1.625], [3.5, 4.25, 1.75], [5.5, 0, 2]]
)
IDS = np.array([1, 1, 2, 2, 70_000])


def rows(pattern):
    return "".join(
        pattern.format(x=x, y=y, z=z, id=id_, row=row)
        for row, ((x, y, z), id_) in enumerate(zip(POINTS.tolist(), IDS.tolist(), strict=True))
    )


def records(order="<", real="f4"):
    formats = [order + real] * 3 + [order + "u4"]
    return np.rec.fromarrays([*POINTS.T, IDS], names="x,y,z,label", formats=formats)


def pcd(storage="binary", count=5, real="f4"):
    header = (
        f"# .PCD v0.7\nVERSION 0.7\nFIELDS x y z label\nSIZE {real[1]} {real[1]} {real[1]} 4\n"
        f"TYPE F F F U\nCOUNT 1 1 1 1\nWIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\n"
        f"POINTS {count}\nDATA {storage}\n"
    ).encode()
    table = records(real=real)
    if storage == "ascii":
        return header + rows("{x} {y} {z} {id}\n").encode()
    if storage == "binary":
        return header + table.tobytes()
    # Field after field, in LZF runs of four literal bytes.
    plain = b"".join(table[name].tobytes() for name in table.dtype.names)
    packed = b"".join(b"\x03" + plain[start : start + 4] for start in range(0, len(plain), 4))
    return header + struct.pack("<II", len(packed), len(plain)) + packed


def ply(storage="binary_little_endian", count=5):
    header = (
        f"ply\nformat {storage} 1.0\ncomment a mesh\nelement vertex {count}\nproperty float x\n"
        "property float y\nproperty float32 z\nproperty uint label\nelement face 1\n"
        "property list uchar int vertex_indices\nend_header\n"
    ).encode()
    if storage == "ascii":
        return header + (rows("{x} {y} {z} {id}\n") + "3 0 1 2\n").encode()
    return header + records(">" if "big" in storage else "<").tobytes() + b"\x03" + bytes(12)


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


WITH_IDS = {
    "ascii.pcd": pcd("ascii"),
    "windows.pcd": b"\xef\xbb\xbf" + pcd("ascii").replace(b"\n", b"\r\n") + b"\r\n",
    "no-count.pcd": pcd("ascii").replace(b"POINTS 5\n", b"").replace(b"COUNT 1 1 1 1\n", b""),
    "binary.pcd": pcd(),
    "UPPER.PCD": pcd() + bytes(4096),
    "double.pcd": pcd(real="f8"),
    "compressed.pcd": pcd("binary_compressed"),
    "compressed-double.pcd": pcd("binary_compressed", real="f8"),
    "ascii.ply": ply("ascii"),
    "cloudcompare.ply": ply("ascii").replace(b"uint label", b"float scalar_Label"),
    "little.ply": ply(),
    "big.ply": ply("binary_big_endian"),
    "records.npy": npy(records(">")),
    "plain.csv": ("x,y,z,label\n" + rows("{x},{y},{z},{id}\n")).encode(),
    "quoted.csv": ("x;y;z;label\n" + rows('"{x}";"{y}";"{z}";{id}\n')).replace(".", ",").encode(),
}
SAMPLES = WITH_IDS | {
    "kitti.bin": np.column_stack([POINTS, np.linspace(0, 1, 5)]).astype("<f4").tobytes(),
    "plain.npy": npy(POINTS),
    "plain.xyz": rows("{x} {y} {z}\n").encode(),
}
