"""The ROS 2 nodes: convert, call the pipeline, publish."""
