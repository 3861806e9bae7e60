# The explanations of one frame. Every object is listed, explained or not.
std_msgs/Header header  # the input's
string model_id
uint64 frame_number     # of the Classified message that was explained
string up
float32 budget_ms
float32 elapsed_ms      # from the start of decoding until this message, which is published last
Explanation[] explanations
