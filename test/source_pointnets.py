"""The published PointNet layouts, narrowed, as oracles for checkpoint import."""

import torch
from torch import nn


class _Stage(nn.Module):
    """Numbered layers and batch norms, under the names that checkpoints use."""

    def add(self, name, widths, first_norm=1, normed=None):
        for index in range(1, len(widths)):
            sides = widths[index - 1], widths[index]
            layer = nn.Conv1d(*sides, 1) if name == "conv" else nn.Linear(*sides)
            self.add_module(f"{name}{index}", layer)
            if normed is None or index <= normed:
                self.add_module(f"bn{first_norm + index - 1}", nn.BatchNorm1d(widths[index]))
        return self

    def step(self, name, norm, values):
        return getattr(self, f"bn{norm}")(getattr(self, name)(values))


class _Transform(_Stage):
    def __init__(self, channels, side):
        super().__init__()
        self.side = side
        self.add("conv", [channels, 8, 16, 32]).add("fc", [32, 24, 12, side * side], 4, normed=2)

    def forward(self, values):
        for index in (1, 2, 3):
            values = self.step(f"conv{index}", index, values).relu()
        values = self.step("fc2", 5, self.step("fc1", 4, values.amax(2)).relu()).relu()
        return self.fc3(values).view(-1, self.side, self.side) + torch.eye(self.side)


class WithTransforms(_Stage):
    """yanx27's and fxia22's: (B, channels, N) to log-probabilities and a transform."""

    def __init__(self, classes=5, channels=3, feature_transform=True):
        super().__init__()
        self.feat = _Stage().add("conv", [channels, 8, 16, 32])
        self.feat.stn = _Transform(channels, 3)
        self.feat.fstn = _Transform(8, 8) if feature_transform else None
        self.add("fc", [32, 24, 12, classes], normed=2)

    def forward(self, values):
        feat, turn = self.feat, self.feat.stn(values)
        values = torch.cat([(values[:, :3].mT @ turn).mT, values[:, 3:]], dim=1)
        values = feat.step("conv1", 1, values).relu()
        if feat.fstn is not None:
            values = (values.mT @ feat.fstn(values)).mT
        values = feat.step("conv3", 3, feat.step("conv2", 2, values).relu()).amax(2)
        values = self.step("fc2", 2, self.step("fc1", 1, values).relu()).relu()
        return self.fc3(values).log_softmax(1), turn


class Plain(_Stage):
    """learning3d's: (B, 3, N) to logits."""

    def __init__(self, point_widths=(8, 8, 8, 16, 32), head_widths=(24, 12, 5)):
        super().__init__()
        self.feature_model = _Stage().add("conv", [3, *point_widths])
        self.add("linear", [point_widths[-1], *head_widths], normed=2)

    def forward(self, values):
        for index in range(1, 6):
            values = self.feature_model.step(f"conv{index}", index, values).relu()
        values = self.step("linear2", 2, self.step("linear1", 1, values.amax(2)).relu()).relu()
        return self.linear3(values)


def as_if_trained(network):
    """Give the batch norms statistics, and scales of both signs, that matter."""
    for module in network.modules():
        if isinstance(module, nn.Conv1d):
            module.weight.data *= 2
        if isinstance(module, nn.BatchNorm1d):
            for tensor in (module.weight.data, module.bias.data, module.running_mean):
                tensor.normal_(0.2, 0.6)
            module.running_var.uniform_(0.05, 0.3)
    return network.eval()
