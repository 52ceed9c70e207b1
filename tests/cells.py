"""A small AnnData."""

import warnings

import anndata
import numpy as np
import pandas as pd

GENES = ["CD3", "CD4", "LYZ", "MS4A1"]
COUNTS = np.random.default_rng(0).integers(3, size=(400, 4)).astype(np.float32)


def cells(matrix=COUNTS):
    """`cluster` is a category of numbers, which CD3 and CD4 fix together."""
    rows = np.arange(len(COUNTS))
    obs = {
        "cluster": pd.Categorical(COUNTS[:, :2].sum(axis=1).astype(int) % 3),
        "batch": pd.Categorical(np.where(rows < 200, "early", "late")),
        "donor": rows // 20,
        "copies": 1 + rows % 2,
        "depth": np.random.default_rng(1).normal(size=len(rows)),
    }
    obs = pd.DataFrame(obs, [f"cell{row}" for row in rows])
    adata = anndata.AnnData(matrix.copy(), obs, pd.DataFrame(index=GENES))
    adata.layers["halved"] = matrix / 2
    adata.obsm["X_pca"] = -COUNTS[:, :2]
    adata.obsm["proteins"] = pd.DataFrame(COUNTS[:, 3:], obs.index, ["CD8"])
    raw = np.column_stack([COUNTS, COUNTS[:, 0]])
    adata.raw = anndata.AnnData(raw, var=pd.DataFrame(index=[*GENES, "XIST"]))
    return adata


def write_h5ad(adata, path):
    """AnnData 0.12 cannot write the strings of pandas 3, so they become objects first."""
    with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", False):
        frames = [adata.obs, adata.var, *([adata.raw.var] if adata.raw else [])]
        for frame in [*frames, *(m for m in adata.obsm.values() if isinstance(m, pd.DataFrame))]:
            frame.index = frame.index.astype(object)
            for name in frame.select_dtypes("category"):
                frame[name] = pd.Categorical(frame[name].tolist())
        adata.write_h5ad(path)
    return path
