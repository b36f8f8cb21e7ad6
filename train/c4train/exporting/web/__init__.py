"""An agent as one HTML file: the page of `c4 web`, with `scripts/` for its server and `players/` in a worker."""
