"""Compile the GPU's kernels as real calls would launch them, on a machine with no GPU.

Usage: TRITON_INTERPRET=0 python -m tests.gpu.compiling CAPABILITY [--all]

For each kernel it prints a line of JSON. CI compiles those of triples with a target, and --all adds
pairs, gaps, wide alphabets and the other scores.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import triton
from triton.backends.compiler import GPUTarget

from infolevels._gpu import slabs
from infolevels._gpu.layout import Layout
from infolevels._gpu.scores import Leaders, Logs, Sums
from infolevels._kernels import scores as kinds

CUOBJDUMP = Path(triton.__file__).parent / "backends" / "nvidia" / "bin" / "cuobjdump"


def compile_instead_of_launching(capability):
    """Triton still specialises on the arguments, on which it depends whether loads overlap."""
    target, run, seen = GPUTarget("cuda", capability, 32), triton.JITFunction.run, set()
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_device=lambda: 0,
            get_current_stream=lambda _: 0,
            get_current_target=lambda: target,
        )
    )
    slabs._is_hopper = lambda _: capability == 90

    def compiled(kernel, *arguments, warmup, **options):
        built = run(kernel, *arguments, warmup=True, **options)
        if built.hash not in seen:
            seen.add(built.hash)
            print(json.dumps(description(built)), flush=True)

    triton.JITFunction.run = compiled


def description(kernel):
    with TemporaryDirectory() as folder:
        (binary := Path(folder, "kernel.cubin")).write_bytes(kernel.asm["cubin"])
        usage = subprocess.check_output([CUOBJDUMP, "--dump-resource-usage", binary], text=True)
    ptx = kernel.asm["ptx"]
    return {
        "name": kernel.name,
        "registers": int(re.search(r"REG:(\d+)", usage)[1]),
        "spilled_bytes": int(re.search(r"STACK:(\d+)", usage)[1]),
        "shared_bytes": kernel.metadata.shared,
        "products": sorted({*re.findall(r"\b(?:wgmma\.mma_async|mma\.sync|tcgen05\.mma)\S*", ptx)}),
        "overlaps_loads": "cp.async" in ptx,
        "n_shuffles": ptx.count("shfl.sync"),
    }


def call_kernels(order, n_states, *, has_gaps=False, has_target=True, scores=(kinds.CONNECTED,)):
    n, labels, logs = 8, np.arange(16) % (1 + has_target), Logs(*np.zeros((2, 4096)))
    sizes = {"order": order, "n_variables": n, "n_states": n_states, "n_rows": len(labels)}
    layout = Layout(**sizes, has_gaps=has_gaps, n_classes=2, n_layers=2)
    codes = np.zeros((n, len(labels)), np.int8)
    codes = slabs.upload_codes(
        codes.__getitem__, len(labels), n_states, np.full(n, has_gaps), "cpu"
    )
    counted = slabs.Slabs(layout, codes, np.arange(len(labels)), labels)
    weighted = slabs.Slabs(layout, codes, np.arange(len(labels)), labels, np.ones((2, 2)))
    limits = {"has_target": has_target, "n_rows": len(labels), "min_rows": 20, "max_seen_once": 0.1}
    searches = [Leaders.by_score(counted, logs, kind, np.ones(3), **limits) for kind in scores]
    for search in *searches, Leaders.by_interaction(weighted, np.ones(1)):
        list(search.above(range(n), lambda: 0.0))
    Sums(counted, logs, has_target=has_target).over(order, range(n), listed=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capability", type=int, help="90 for an H100")
    parser.add_argument("--all", action="store_true")
    asked = parser.parse_args()
    compile_instead_of_launching(asked.capability)
    call_kernels(3, 3)
    if asked.all:
        call_kernels(3, 3, has_gaps=True, scores=[kinds.CONNECTED, kinds.INFORMATION])
        call_kernels(
            3, 2, has_target=False, scores=[kinds.CONNECTED, kinds.GAIN, kinds.SIZE_OF_SUM]
        )
        call_kernels(2, 3, has_gaps=True, has_target=False, scores=[kinds.SUM])
        call_kernels(3, 15, has_gaps=True)
