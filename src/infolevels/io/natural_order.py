"""The order in which people number things."""

import re


def natural_sort_key(label: object) -> list[object]:
    """
    >>> sorted(["unit10", "unit2"], key=natural_sort_key)
    ['unit2', 'unit10']
    """
    parts = re.split(r"(\d+)", str(label))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]
