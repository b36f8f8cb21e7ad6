"""The learners. Each has a settings class that builds it."""
