"""The parts that `submission` joins into one ConnectX file.

They import nothing from c4env, and import each other only by name, on one line. Kaggle takes the last function that a
file defines as its agent, so `ntuple` and `neural` each end with theirs.
"""
