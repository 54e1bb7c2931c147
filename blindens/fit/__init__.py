"""From `Votes` to a fitted model and its labels: prepare, train, predict, update, stream, save."""
