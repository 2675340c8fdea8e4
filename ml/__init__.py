"""Models and image processing in plain Python. Nothing here imports Django."""
