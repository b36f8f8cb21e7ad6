"""The one game loop, which the environments, matches and training all use. Start at `arena`."""
