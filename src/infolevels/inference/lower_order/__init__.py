"""The lower-order model: each variable, or the target, predicted from main effects and covariates."""
