"""Judges scenes against a frame budget: verdicts, the most that fit, and who spends what."""
