"""One module for each file format. All knowledge of an engine or a tool is kept here."""
