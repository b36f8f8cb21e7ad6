"""The learners, each in a folder with a settings class that builds it. What they share lies beside them."""
