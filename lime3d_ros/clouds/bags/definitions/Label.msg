# One classified object.
uint32 segment_id
string class_name           # "unknown" for clutter, and when no class is likely enough
float32 probability         # of class_name; 0 for a segment with too few points to classify
geometry_msgs/Pose pose     # centre and orientation of the box, in the header's frame
geometry_msgs/Vector3 size  # length, width and height in metres
uint32 point_count
