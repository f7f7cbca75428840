"""Recorders that run inside a game. They need nothing but their engine or the standard library."""

from framecost.recorders.python import Recorder

__all__ = ["Recorder"]
