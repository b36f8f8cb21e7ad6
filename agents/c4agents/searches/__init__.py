"""Searches that look ahead on the values of any agent, a whole batch of positions at a time. Start at `maximin`."""
