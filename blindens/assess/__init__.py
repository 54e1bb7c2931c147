"""What a labelling is worth: whom to trust, the audit, explanations and smaller panels."""
