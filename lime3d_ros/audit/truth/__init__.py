"""Ground truth: reading labelled boxes, and finding the segments in them."""
