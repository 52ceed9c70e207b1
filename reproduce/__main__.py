"""`python -m reproduce [EXPERIMENT...] --data DIR`."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

# Each is the function of that name in a module of reproduce.experiments.
EXPERIMENTS = {
    "parity": "codes",
    "mds": "codes",
    "differences": "differences",
    "retina": "retina",
    "controls": "side_findings",
    "depth": "side_findings",
    "retries": "side_findings",
    "gates": "gates",
    "classifier": "classifier",
    "triangles": "triangles",
    "chance": "chance",
    "shuffling": "chance",
    "animals": "animals",
}
QUICK_STEPS = 10


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m reproduce", description="Regenerate the tables and figures of both papers."
    )
    add = parser.add_argument
    add(
        "experiments",
        nargs="*",
        metavar="EXPERIMENT",
        help=f"by default all: {', '.join(EXPERIMENTS)}",
    )
    add("--data", type=Path, metavar="DIR", help="holds the retina and the animals, at any depth")
    add("--out", type=Path, metavar="DIR", help="build/reproduction, or with --quick, build/quick")
    add("--quick", action="store_true", help="everything in miniature; the numbers mean nothing")
    add("--seeds", type=positive, help="how many, from 0; by default the paper's 5")
    add("--steps", type=positive, help="of training, for every model; by default 3,000")
    add("--jobs", type=positive, default=-1, help="cells at once; by default one a core")
    add("--device", default="cpu", help="the PyTorch device that models train on, such as cuda")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.experiments if name not in EXPERIMENTS]:
        parser.error(f"Unknown experiment {unknown[0]!r}. Choose from {', '.join(EXPERIMENTS)}.")
    if options.data is not None and not options.data.is_dir():
        parser.error(f"There is no folder at {options.data}.")
    if options.device != "cpu":
        options.device = usable_device(options.device, parser)
    return options


def usable_device(name: str, parser: argparse.ArgumentParser) -> str:
    from infolevels import InputError

    try:
        import torch

        from infolevels._core.device import choose_device

        # Scores are summed in float64, which the GPU that "auto" picks may lack.
        return str(choose_device(str(choose_device(name)), torch.float64))
    except ModuleNotFoundError as error:
        parser.error(f'--device needs {error.name}. Run: pip install ".[reproduce]"')
    except InputError as error:
        parser.error(str(error))


def main(arguments: list[str] | None = None) -> int:
    """The status is 2 if an experiment that was asked for by name could not run."""
    options = parse(arguments)
    os.environ["MPLBACKEND"] = "agg"
    from infolevels import InputError
    from reproduce.lab import Lab, MissingDataError

    quick, status = options.quick, 0
    out = options.out or Path("build", "quick" if quick else "reproduction")
    n_seeds, steps = (
        options.seeds or (1 if quick else 5),
        options.steps or (QUICK_STEPS if quick else 3000),
    )
    lab = Lab(out, options.data, quick, n_seeds, steps, options.jobs, options.device)
    for name in options.experiments or EXPERIMENTS:
        print(f"## {name}\n", flush=True)
        try:
            getattr(import_module(f"reproduce.experiments.{EXPERIMENTS[name]}"), name)(lab)
        except ModuleNotFoundError as error:
            print(f'{name} needs {error.name}. Run: pip install ".[reproduce]"', file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            return 130
        except (MissingDataError, InputError, OSError) as error:
            print(f"Skipped {name}. {error}", file=sys.stderr)
            status = 2 if options.experiments or not isinstance(error, MissingDataError) else status
    minutes = sum(lab.seconds_by_cell.values()) / 60
    print(f"Saved in {out}: {len(lab.seconds_by_cell):,} cells, of {minutes:.1f} CPU minutes.")
    return status


if __name__ == "__main__":
    sys.exit(main())
