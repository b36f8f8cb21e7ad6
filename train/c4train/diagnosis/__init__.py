"""Why an agent is bad, and whether a run is still improving."""
