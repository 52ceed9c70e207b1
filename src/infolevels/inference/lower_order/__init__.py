"""The lower-order model: a variable or the target, predicted from main effects and covariates."""
