"""Labelling and explaining whole frames, with or without a time budget."""
