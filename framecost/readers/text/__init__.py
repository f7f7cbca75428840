"""Parsing that the text formats share: encodings, table layouts and numbers."""
