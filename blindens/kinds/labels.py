"""Hard labels: a vote is one class. `Kind` and `Labelling` behave this way unless overridden."""

from blindens.io.readers.labels import LabelReader
from blindens.kinds.base import Kind


class Labels(Kind):
    name, reader, default, baseline = "labels", LabelReader(), "auto", "majority"


KIND = Labels()
