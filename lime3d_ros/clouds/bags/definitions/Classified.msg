# The labels of one frame with their points, from the classifier to the explainer.
# Columns instead of nested messages, because those are slow to convert in Python.
std_msgs/Header header
string model_id
uint64 frame_number  # rises by one per frame, from a start that differs for every run
string up            # the frame's up axis, such as z_up

# One entry per object.
uint32[] segment_ids
string[] class_names
float32[] probabilities
uint32[] point_counts
float64[] boxes  # seven per object: centre x, y, z; length, width, height; yaw

# x, y, z and the model's further fields: point_counts[0] points of the first object, and so on.
sensor_msgs/PointCloud2 cloud
