"""CLA as a method: its settings, its run on the host, its checkpoints and its labels.

The model and its training are those of `blindens.cla`.
"""

from blindens.methods.cla.method import CLA

__all__ = ["CLA"]
