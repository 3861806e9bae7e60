"""Explained clouds as pictures, pages, PLY files and an Open3D window."""
