"""Classifiers behind one seam: masks in, class scores out."""
