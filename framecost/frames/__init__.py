"""Turns a capture into blocks of frames and their statistics, by cleaning that needs no model."""
