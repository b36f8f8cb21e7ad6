"""An agent as one HTML file: the page of `c4 web`, with `scripts/` in place of the server and `players/` in a worker."""
