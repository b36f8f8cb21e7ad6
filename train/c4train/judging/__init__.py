"""How good is a player? Matches, ratings, graded positions and reviews of games."""
