"""The readers of the layouts that each kind of vote comes in. A `Kind` names its own."""
