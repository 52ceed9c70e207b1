"""A small classifier, whose hidden units can be read."""

from torch import Tensor, nn
from torch.nn import functional

from reproduce.models.base import Model


class Classifier(Model):
    """A row holds the inputs and then a label of 0 or 1."""

    def __init__(self, n_inputs: int, n_units: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(n_inputs, n_units), nn.Linear(n_units, n_units)
        self.head = nn.Linear(n_units, 1)

    def activations(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Both hidden layers, and the logit."""
        first = self.first(rows[:, :-1]).tanh()
        second = self.second(first).tanh()
        return first, second, self.head(second)

    def loss(self, rows: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self.activations(rows)[2], rows[:, -1:])
