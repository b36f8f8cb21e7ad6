"""Kaggle ConnectX submissions as players, each in a process of its own. Begin with `submission.py`."""
