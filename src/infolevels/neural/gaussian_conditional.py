"""Linear functions of a Gaussian vector, given a different part of it in each row.

This runs on the CPU: sharp correlations need float64, and Apple's GPUs have none.
"""

import torch
from torch import Tensor

# Towards a target, from not at all to wholly. The least keeps exact copies invertible.
SHRINKAGES = (1e-7, 1e-5, 1e-3, 0.01, 0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 0.9, 1)
# The targets: independent variables, plus so many leading principal components.
N_FACTORS = (0, 1, 3, 9)
MAX_FLOAT32_CONDITION = 1000  # It leaves a conditional variance four digits.
MATRIX_ENTRIES_AT_ONCE = 2**19  # About what a core's cache holds.


def shrunk_covariance(
    fitting: Tensor, stopping: Tensor, same_variable: Tensor, *, n_given: int
) -> Tensor:
    """The shrinkage of one sample covariance that makes the other's rows likeliest.

    The likelihood is that of the later features, given the first so many.
    """
    values, vectors = torch.linalg.eigh(fitting)
    best, least = fitting, torch.inf
    later = torch.eye(len(fitting), dtype=fitting.dtype)[n_given:]
    for n_factors in (n for n in N_FACTORS if 2 * n < len(fitting)):
        leading = slice(len(values) - n_factors, None)
        excess = values[leading] - values[: leading.start].mean()
        factors = vectors[:, leading] * excess @ vectors[:, leading].T
        target, last = torch.where(same_variable, fitting, factors), torch.inf
        for shrinkage in reversed(SHRINKAGES):
            tried = fitting.lerp(target, shrinkage)
            root, failed = torch.linalg.cholesky_ex(tried)
            if failed:
                continue
            whitening = torch.linalg.solve_triangular(root, later, upper=False, left=False)
            loss = (
                2 * root.diagonal()[n_given:].log().sum() + (whitening @ stopping * whitening).sum()
            )
            if loss > last:
                break
            if (last := float(loss)) < least:
                best, least = tried, last
    return best


class GaussianConditional:
    """For a vector of mean 0, and the `readouts[readout, feature]` that are to be predicted."""

    def __init__(self, covariance: Tensor, readouts: Tensor) -> None:
        least, most = torch.linalg.eigvalsh(covariance)[[0, -1]]
        dtype = torch.float32 if most < MAX_FLOAT32_CONDITION * least else torch.float64
        self.covariance, self.readouts = covariance.to(dtype), readouts.to(dtype)
        self.precision = torch.linalg.cholesky(covariance).cholesky_inverse().to(dtype)
        self.crossed = self.readouts @ self.covariance
        self.variances = (self.crossed * self.readouts).sum(1)

    def moments(self, features: Tensor, visible: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """The means and variances of the readouts that `wanted[row]` numbers.

        The system that is solved is that of the visible features or of the hidden, if fewer.
        """
        features = torch.where(visible, features, 0).to(self.covariance.dtype)
        if 2 * visible.sum() <= visible.numel():
            means, explained = _projected(self.covariance, self.crossed, features, visible, wanted)
            return means, (self.variances[wanted] - explained).clamp(0)
        pulls = -features @ self.precision
        means, variances = _projected(self.precision, self.readouts, pulls, ~visible, wanted)
        return means + (features @ self.readouts.T).gather(1, wanted), variances


def _projected(
    matrix: Tensor, lefts: Tensor, rights: Tensor, chosen: Tensor, wanted: Tensor
) -> tuple[Tensor, Tensor]:
    """l' A⁻¹ r and l' A⁻¹ l for each row's wanted `lefts`, all cut to its chosen features."""
    n_features, counts = len(matrix), chosen.sum(1)
    size = max(1, int(counts.max()))
    # Rows that choose fewer are filled up with dummy features, which are independent of the rest.
    n_dummies = size - int(counts.min())
    matrix = torch.block_diag(matrix, torch.eye(n_dummies, dtype=matrix.dtype))
    lefts, rights = (torch.nn.functional.pad(x, (0, n_dummies)) for x in (lefts, rights))
    is_used = torch.cat([chosen, torch.arange(n_dummies) < size - counts[:, None]], 1)
    places = is_used.nonzero()[:, 1].view(-1, size)
    n_rows = max(1, MATRIX_ENTRIES_AT_ONCE // (size * (n_features + wanted.shape[1])))
    means, variances = [], []
    for at, some, right in zip(*(x.split(n_rows) for x in (places, wanted, rights)), strict=True):
        root = torch.linalg.cholesky(_entries(matrix, at, at))
        sides = torch.cat([_entries(lefts, some, at), right.gather(1, at)[:, None]], 1)
        solved = torch.linalg.solve_triangular(root, sides.mT, upper=False).mT
        means.append((solved[:, :-1] * solved[:, -1:]).sum(-1))
        variances.append(solved[:, :-1].square().sum(-1))
    return torch.cat(means), torch.cat(variances)


def _entries(matrix: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """[case, row, column]. Gathering from a view is several times faster than indexing twice."""
    picked = matrix.index_select(0, rows.flatten()).view(*rows.shape, -1)
    return picked.gather(2, columns[:, None].expand(-1, rows.shape[1], -1))
