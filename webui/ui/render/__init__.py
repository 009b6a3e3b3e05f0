"""Turns data into HTML and words. It knows nothing of the tab."""
