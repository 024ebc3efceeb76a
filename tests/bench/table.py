"""The result: a Markdown table of ratios beside their targets."""

import sys
from dataclasses import dataclass


@dataclass
class Row:
    what: str
    figures: str
    ratio: float
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self):
        if self.at_least:
            target, is_met = f"≥ {self.at_least:g}", self.ratio >= self.at_least
        elif self.at_most:
            target, is_met = f"≤ {self.at_most:g}", self.ratio <= self.at_most
        else:
            return f"| {self.what} | {self.figures} | {rounded(self.ratio)} | | |"
        verdict = "yes" if is_met else "**no**"
        return f"| {self.what} | {self.figures} | {rounded(self.ratio)} | {target} | {verdict} |"


def markdown(rows):
    return "\n".join(
        ["| What | Figures | Ratio | Target | Met |", "|---" * 5 + "|", *map(str, rows)]
    )


def rounded(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}"


def ms(seconds):
    return f"{rounded(seconds * 1000)} ms"


def duration(seconds):
    return ms(seconds) if seconds < 1 else f"{rounded(seconds)} s"


def whole(number):
    return f"{number:,}"


def percent(share):
    return f"{share:.1%}"


def mib(size):
    return f"{size / 2**20:,.0f} MiB"


def per_second(rate):
    return f"{rate:,.0f}/s"


def say(text):
    print(f"bench: {text}", file=sys.stderr, flush=True)
