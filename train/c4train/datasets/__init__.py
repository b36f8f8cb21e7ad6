"""Sets of positions and games: read from any form of file, drawn and solved, and written. Start at `reading`."""
