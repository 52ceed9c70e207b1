"""Undelimited lines such as 0110, with one variable a digit."""

import re

import numpy as np

from infolevels._core.errors import InputError

_DIGITS = re.compile(r"\d{2,}", re.ASCII)
SAMPLE_LINES = 100
MAX_TITLE_LINES = 10


def parse_digits(content: bytes, first_lines: str) -> np.ndarray | None:
    head = [line.strip() for line in first_lines.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]]
    start = next((i for i, line in enumerate(head) if line.isdecimal()), len(head))
    sample, titles = list(filter(None, head[start:])), list(filter(None, head[:start]))
    if not sample or not all(map(_DIGITS.fullmatch, sample)):
        return None
    # One word above them names a column of codes.
    if titles and titles[-1] == head[start - 1] and re.fullmatch(r"\w+", titles[-1]):
        return None
    if sum(not title.startswith(("#", "%")) for title in titles) > MAX_TITLE_LINES:
        return None
    are_genotypes = len(sample[0]) > 3 and re.fullmatch("[012]+", "".join(sample))
    if not are_genotypes and not any(line[0] == "0" for line in sample):
        return None  # One column of ordinary numbers.
    lines, width = [line.strip() for line in content.decode().split("\n")[start:]], len(sample[0])
    for number, line in enumerate(lines, start + 1):
        if line and (len(line) != width or not _DIGITS.fullmatch(line)):
            raise InputError(f"Line {number:,} is not {width} digits like the first. Mend it.")
    codes = np.frombuffer("".join(lines).encode(), np.uint8) - ord("0")
    return codes.reshape(-1, width)
