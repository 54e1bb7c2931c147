"""Opening a file, a frame or an array, and finding the votes in it."""

from typing import Any

import numpy as np
import pandas as pd

from blindens.io.formats import arrays
from blindens.io.raw import Options, Reading, Table
from blindens.io.readers.labels import Reader
from blindens.io.several import Several, paths_in
from blindens.io.tables import open_source, path_of


def read(source: Any, options: Options, reader: Reader) -> Reading:
    """Open the source, and find its votes."""
    if (paths := paths_in(source)) is not None and len(paths) != 1:
        files = Several(paths, options)
        reading = reader.table(files.table, files.options)
        title = "a file per annotator" if files.per_annotator else reading.title
        return Reading(reading.format, title, files.checked(reading.raw))
    source = source if paths is None else paths[0]
    if isinstance(found := open_source(source), Table):
        return reader.table(found.with_rows(), options)
    table = Table(frame=pd.DataFrame(), path=path_of(source), headed=False)
    if isinstance(found, np.ndarray):
        return reader.array(found, table, options)
    if options.kind in ("labels", "ordered") and (
        "user_labels" in found or options.format == "cla"
    ):
        return Reading("cla", "CLA data", arrays.read_cla(found, table))
    return reader.array(arrays.array_in(found, "votes", table.path), table, options)
