"""Super-points, mask designs and the explanation methods."""
