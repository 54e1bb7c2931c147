"""Votes with known truth: public sets by name, and generators."""

from blindens.datasets.catalogue import load, names
from blindens.datasets.dataset import Dataset
from blindens.datasets.simulated import Arena, simulate
from blindens.datasets.synthetic import Draw, Synthetic

__all__ = ["Arena", "Dataset", "Draw", "Synthetic", "load", "names", "simulate"]
