"""Measures of how good an explanation is, and tables that compare methods by them."""
