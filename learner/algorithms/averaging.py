"""Running averages of weights: the policy that is saved, and the critic's target."""

from torch import nn
from torch.optim.swa_utils import get_ema_multi_avg_fn


class WeightAverage:
    """Moves `average` towards `network`. `AveragedModel` would copy and average a frozen Swin."""

    def __init__(self, average: nn.Module, network: nn.Module) -> None:
        pairs = zip(average.parameters(), network.parameters(), strict=True)
        self.means, self.latest = zip(*(p for p in pairs if p[1].requires_grad), strict=True)

    def update(self, rate: float) -> None:
        get_ema_multi_avg_fn(1 - rate)(self.means, self.latest, 0)


def polynomial_rate(count: int, power: float) -> float:
    """The rate for term number `count` of a mean that weighs each by its number to that power."""
    return (power + 1) / (power + count)
