"""`pip install .` gives the library and the `lime3d` command. colcon builds the nodes."""

from setuptools import find_packages, setup

setup(
    name="lime3d_ros",
    version="0.2.0",
    description="LIME-3D explanations for LiDAR classifiers, live in ROS 2 and offline",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["lime3d_ros*"]),
    package_data={"": ["py.typed", "*.npz", "*.msg", "*.html", "*.css", "*.js"]},
    install_requires=[
        "lz4",
        "mcap",
        "numpy>=1.21",
        "pillow>=10.1",
        "rosbags>=0.10",
        "ruamel.yaml",
        "scipy>=1.8",
        "tqdm",
        "zstandard",
    ],
    extras_require={
        "torch": ["torch>=2.6"],
        "open3d": ["open3d"],
        "cluster": ["dask[distributed]"],
        "evaluate": ["matplotlib", "scikit-learn"],
    },
    entry_points={"console_scripts": ["lime3d = lime3d_ros.cli.main:main"]},
)
