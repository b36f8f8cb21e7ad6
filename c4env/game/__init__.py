"""The rules, and the values that everything passes around: boards, positions and games. Start at `bitboard`."""
