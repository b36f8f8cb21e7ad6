"""The parts of a table of text: its rows and cells, and what its columns mean with a header or without one."""
