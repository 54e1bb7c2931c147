"""The cells of each kind of vote as `Votes`. A `Kind` names its own reader."""
