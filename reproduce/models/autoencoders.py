"""Autoencoders, which see what they reconstruct."""

import torch
from torch import Tensor, nn

from reproduce.models.base import Model, Symbols, mlp

WIDTH, CHANNELS = 128, 16
VARIABLES_PER_LATENT = 5


class Autoencoder(Model):
    """Gives the `reconstruction` NLL and, if variational, a bound on the `joint` NLL."""

    def __init__(
        self,
        symbols: Symbols,
        *,
        variational: bool,
        convolutional: bool,
        n_latent: int | None = None,
    ) -> None:
        super().__init__()
        n, size = symbols.n, symbols.size
        n_latent = n_latent or max(1, n // VARIABLES_PER_LATENT)
        self.symbols, self.variational = symbols, variational
        n_codes = n_latent * (1 + variational)
        # Both take and give [row, size, variable].
        if convolutional:
            self.encoder = nn.Sequential(
                _convolution(size, CHANNELS), nn.ReLU(), _convolution(CHANNELS, CHANNELS),
                nn.ReLU(), nn.Flatten(), nn.Linear(CHANNELS * n, n_codes),
            )  # fmt: skip
            self.decoder = nn.Sequential(
                nn.Linear(n_latent, CHANNELS * n), nn.ReLU(), nn.Unflatten(1, (CHANNELS, n)),
                _convolution(CHANNELS, CHANNELS), nn.ReLU(), _convolution(CHANNELS, size),
            )  # fmt: skip
        else:
            self.encoder = nn.Sequential(nn.Flatten(), mlp(size * n, WIDTH, WIDTH, n_codes))
            self.decoder = nn.Sequential(
                mlp(n_latent, WIDTH, WIDTH, size * n), nn.Unflatten(1, (size, n))
            )

    def logits_and_divergence(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        latent = self.encoder(self.symbols.features(codes).mT)
        if not self.variational:
            return self.decoder(latent).mT, latent.new_zeros(len(codes))
        mean, log_variance = latent.chunk(2, 1)
        divergence = 0.5 * (mean**2 + log_variance.exp() - 1 - log_variance).sum(1)
        drawn = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        return self.decoder(drawn).mT, divergence

    def predictions(self, codes: Tensor) -> Tensor:
        return self.logits_and_divergence(codes)[0]

    def forward(self, codes: Tensor) -> dict[str, Tensor]:
        logits, divergence = self.logits_and_divergence(codes)
        by_variable = -self.symbols.log_q(logits, codes)
        scores = {"reconstruction": by_variable.sum(1), "by_variable": by_variable}
        return scores | {"joint": by_variable.sum(1) + divergence} if self.variational else scores

    def loss(self, codes: Tensor) -> Tensor:
        return (
            self(codes)["joint" if self.variational else "reconstruction"].mean() / self.symbols.n
        )


def _convolution(n_inputs: int, n_outputs: int) -> nn.Conv1d:
    return nn.Conv1d(n_inputs, n_outputs, 3, padding=1)
