"""The `ntuple` learner, which values a position by small patterns of cells."""
