"""The segmenter against Open3D's plane fit with DBSCAN, and its growth with the scan."""

from __future__ import annotations

import common

# isort: split
import numpy as np
import open3d

from lime3d_ros import read_cloud
from lime3d_ros.arrays import Array
from lime3d_ros.clouds.files import cloud_files
from lime3d_ros.clouds.segmenter import SegmenterSettings, segment

SETTINGS = SegmenterSettings()


def open3d_segments(cloud: open3d.geometry.PointCloud) -> int:
    """Count objects the usual way: thin out, drop the RANSAC plane, cluster the rest.

    Thinning out is what makes it fast. It is also spared converting the scan, and carrying the
    clusters back to the scan's points.
    """
    open3d.utility.random.seed(0)
    cloud = cloud.voxel_down_sample(0.2)
    _, ground = cloud.segment_plane(SETTINGS.ground_clearance_m, ransac_n=3, num_iterations=100)
    rest = cloud.select_by_index(ground, invert=True)
    return max(rest.cluster_dbscan(eps=0.5, min_points=5)) + 1


def ours_ms(points: Array) -> float:
    """Time the segmenter."""
    return 1e3 * common.median_s(lambda: segment(points, SETTINGS), 15)


def theirs_ms(points: Array) -> float:
    """Time Open3D."""
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float, "C")))
    return 1e3 * common.median_s(lambda: open3d_segments(cloud))


def main() -> None:
    """Print the table."""
    open3d.utility.set_max_threads(1)  # its TBB ignores OMP_NUM_THREADS
    street = [read_cloud(path) for path in cloud_files(common.data("street-sequence"))[::4]]
    kitti = [read_cloud(path) for path in cloud_files(common.data("kitti/velodyne"))[::2]]
    rows = []
    for name, scans in (("street-sequence", street), ("KITTI", kitti)):
        size = f"{np.mean([len(points) for points in scans]):,.0f}"
        ours = np.mean([ours_ms(points) for points in scans])
        theirs = np.mean([theirs_ms(points) for points in scans])
        figures = f"{ours:.1f}", "Open3D", f"{theirs:.0f}", f"{theirs / ours:.1f}x faster"
        rows.append((name, size, *figures, "at least 8x"))

    scan = street[0]
    jitter = np.random.default_rng(0).normal(0, 0.02, (3, 10 * len(scan))).astype(np.float32)
    dense = (np.repeat(scan.T, 10, axis=1) + jitter).T
    once, tenfold = ours_ms(scan), ours_ms(dense)
    figures = f"{tenfold:.1f}", "ours, a tenth", f"{once:.1f}", f"{tenfold / once:.1f}x the time"
    rows.append(("ten times as dense", f"{len(dense):,}", *figures, "about 10x"))
    for path in cloud_files(common.data("sensors")):
        points = read_cloud(path)
        rows.append(
            (path.stem.partition("_")[0], f"{len(points):,}", f"{ours_ms(points):.1f}", *[""] * 4)
        )
    common.print_table(("scans", "points", "ms", "baseline", "ms", "result", "target"), rows)


if __name__ == "__main__":
    main()
