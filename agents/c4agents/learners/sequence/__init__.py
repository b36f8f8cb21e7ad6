"""The `sequence` learner, which records the games that it won and lost."""
