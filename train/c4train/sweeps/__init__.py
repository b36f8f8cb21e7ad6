"""Sweeps: many runs on this machine or a Dask cluster, and their comparison."""
