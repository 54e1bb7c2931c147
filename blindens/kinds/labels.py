"""Hard labels: a vote is one class. `Kind` and `Labelling` behave this way unless overridden."""

from blindens.kinds.base import Kind
from blindens.kinds.readers.labels import LabelReader


class Labels(Kind):
    name, reader, default, baseline = "labels", LabelReader(), "auto", "majority"


KIND = Labels()
