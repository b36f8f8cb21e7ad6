"""How good is a player? Matches, graded positions and ratings."""
