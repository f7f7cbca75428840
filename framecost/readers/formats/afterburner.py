"""MSI Afterburner's monitoring log: numbered records, with a header each time logging starts."""

import csv
import re

from framecost.readers import limits
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.json_nesting import Record
from framecost.readers.formats.json_records import from_records
from framecost.readers.table import Role, Tool, Use, ignored
from framecost.readers.text.encoding import count_byte

_START = re.compile(rb'"?0?0"?([,;\t])[^\n]{0,40}Hardware monitoring log')
_GPU, _NAMES, _VALUES = "1", "2", "80"
"""The numbers with which those records begin."""
_ROLES = {
    "Framerate": Role(Use.FRAME_TIME, "fps"),
    "Frametime": ignored("the longest frame of each polling period"),
    "time": Role(Use.CLOCK),
    "section": Role(Use.LABEL),
    "gpu": Role(Use.NOTE),
}


def _read(file: CaptureFile) -> Tables:
    """A row for each poll at which a game ran. Each start of logging begins a `section`."""
    if not (start := _START.search(file.data[:1000])):
        return None
    limits.check_table(file.name, count_byte(file.data, b"\n"), len(_ROLES))
    lines = file.data.decode(errors="replace").replace("\r", "").split("\n")
    # Cells are padded to one width, so a last line that is shorter was being written.
    cut = len(lines) > 1 and 0 < len(lines[-1].rstrip()) < len(lines[-2].rstrip())
    records: list[Record] = []
    places, sensors, gpu, section, idle = [], {}, None, 0, 0
    for place, line in enumerate(lines[: len(lines) - cut], 1):
        row = next(csv.reader([line[: csv.field_size_limit()].strip()], delimiter=chr(start[1][0])))
        kind, time, *cells = [cell.strip() for cell in [*row, "", ""]]
        if kind.lstrip("0") == _GPU:
            gpu = ", ".join(filter(None, cells))
        elif kind.lstrip("0") == _NAMES:
            sensors = {name: cells.index(name) for name in _ROLES if name in cells}
            section += 1
        elif kind == _VALUES:
            values = {name: cells[at] for name, at in sensors.items() if at < len(cells)}
            if any(value.strip("0.,") not in ("", "N/A") for value in values.values()):
                records.append(values | {"time": time, "section": section, "gpu": gpu})
                places.append(place)
            else:
                idle += 1
    if not records:
        remedy = "Tick Framerate under Settings, Monitoring, and keep RivaTuner running."
        raise file.error(f"is an Afterburner log with no frame rate. {remedy}")
    table = from_records(file, Tool("MSI Afterburner"), records, places)
    table.roles = {name: _ROLES[name] for name in table.columns}
    table.units["Frametime"] = "ms"
    table.count_dropped("no game running", idle)
    table.count_dropped("cut last line", cut)
    return [table]


FORMAT = Format(_read, suffixes=(".hml",))
