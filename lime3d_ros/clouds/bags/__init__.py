"""Reading recordings, whole or damaged, and writing rosbag2 folders. No ROS is needed."""

from .bag import Bag
from .recording import Recording, Scan, open_recording
from .writer import BagWriter

__all__ = ["Bag", "BagWriter", "Recording", "Scan", "open_recording"]
