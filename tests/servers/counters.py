"""Reads a server's own metrics, with none of servescope's code."""

import re
from dataclasses import dataclass


@dataclass
class Growth:
    """What a server counted between two readings of its metrics."""

    before: str
    after: str

    def of(self, name: str) -> float:
        return total(self.after, name) - total(self.before, name)

    def mean_ms(self, histogram: str) -> float:
        return 1000 * self.of(f"{histogram}_sum") / self.of(f"{histogram}_count")


def total(page: str, name: str) -> float:
    """The sum of a metric over its labels."""
    values = re.findall(rf"^{re.escape(name)}(?:\{{.*\}})? (\S+)$", page, re.MULTILINE)
    return sum(map(float, values))
