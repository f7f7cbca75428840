"""A scene that is drawn with OpenGL and no display, timed by the GPU, and its scores."""
