"""Excel and OpenDocument workbooks. Each sheet is read as if it had been saved as text."""

import re

from msgspec.structs import replace

from framecost.errors import FramecostError
from framecost.readers import isolated
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.delimited import PLAIN_TABLE
from framecost.readers.table import Tool


def _read(file: CaptureFile) -> Tables:
    if not file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return None
    sheets = isolated.call(isolated.export_sheets, file.name, file.data)
    found, errors = {}, {}
    for sheet in filter(sheets.get, sheets):
        try:
            found[sheet] = replace(file, data=sheets[sheet], separator="\t").read_text()
        except FramecostError as error:
            errors[sheet] = error
    tables = [table for own in found.values() for table in own]
    for sheet, table in ((sheet, table) for sheet, own in found.items() for table in own):
        table.tool = Tool("workbook") if table.tool is PLAIN_TABLE else table.tool
        if len(sheets) > 1:
            table.metadata["sheet"] = sheet
            table.part = "table" if len(tables) > len(found) else "sheet"
            own = table.metadata.get("table")
            table.metadata[table.part] = f"{sheet}: {own}" if own else sheet
    if not tables:
        raise next(iter(errors.values()), file.error("is a workbook with no cells."))
    for sheet, problem in errors.items():
        # A sheet of notes is skipped, but one with a damaged table is not.
        if not re.search("has no rows|but no rows", str(problem)):
            raise FramecostError(f"{problem} (This is in sheet '{sheet}'.)")
        for table in tables:
            table.note("ignored", f"Sheet '{sheet}' holds no rows of numbers, and was skipped.")
    return tables


FORMAT = Format(read_bytes=_read, suffixes=(".xlsx", ".xls", ".xlsm", ".ods"))
