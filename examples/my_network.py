"""A network of your own. Needs the neural extra. From this folder:

c4 train neural --import my_network --set learner.network=mine --set stop.minutes=2 --out runs/mine
c4 grade runs/mine --import my_network
"""

from torch import nn

import c4agents


@c4agents.register_network("mine")
class Mine(nn.Module):
    def __init__(self, board, planes, channels=16):  # learner.network_options can set channels
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1),
            nn.BatchNorm2d(channels),
            nn.ReLU(),
            nn.Flatten(),
            nn.Dropout(0.05),
        )
        self.policy = nn.Linear(channels * board.cells, board.columns)
        self.value = nn.Linear(channels * board.cells, 1)

    def forward(self, x):  # x is (n, planes, rows, columns)
        features = self.body(x)
        return self.policy(features), self.value(features)[:, 0]  # (n, columns) and (n,)
