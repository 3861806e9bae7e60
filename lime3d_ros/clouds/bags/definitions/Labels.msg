# The objects of one frame.
std_msgs/Header header  # the input's
string model_id         # SHA-256 of the model
uint64 frame_number     # the same in this frame's Classified and Explanations; stamps may repeat
Label[] labels
