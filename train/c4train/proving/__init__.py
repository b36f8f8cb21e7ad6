"""Can an agent be beaten, and how? Looking for its mistakes, and proving that it makes none."""
