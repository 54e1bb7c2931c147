"""The parts of the larger readers: those of probabilities, questions and comparisons."""
