"""Recorders that run inside a game. They need nothing but their engine or the standard library."""

from framecost.recorders.python import Recorder, write_catalogue

__all__ = ["Recorder", "write_catalogue"]
