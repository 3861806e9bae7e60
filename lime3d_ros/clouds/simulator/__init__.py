"""A spinning LiDAR, ray-cast over made-up objects and a moving street."""
