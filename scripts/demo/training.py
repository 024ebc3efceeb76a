"""What a synthetic run measures and saves, as it trains and resumes."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

STEPS_PER_SECOND = 1.7
LAST_STEP_S = 8  # what an attempt does after its last report
WARMUP_STEPS = 300
REPORTS_PER_VALIDATION = 8
DIVERGING_REPORTS = 7  # the last two are not finite


@dataclass
class Report:
    """One call of `ray.train.report`."""

    time: float
    step: int
    metrics: dict[str, float]
    checkpoint: str | None


@dataclass
class Training:
    name: str
    learning_rate: float
    report_s: float
    reports_per_checkpoint: int
    saved_step: int = 0
    attempts: int = 0

    def attempt(self, start: float, seconds: float, diverges: bool) -> Iterator[Report]:
        """Goes on from the last checkpoint, so the steps after that are made again."""
        self.attempts += 1
        first, count = self.saved_step, int((seconds - LAST_STEP_S) / self.report_s)
        for number in range(1, count + 1):
            step = first + round(number * self.report_s * STEPS_PER_SECOND)
            metrics = self.measure(step, validates=number % REPORTS_PER_VALIDATION == 0)
            trouble = DIVERGING_REPORTS - (count - number) if diverges else 0
            checkpoint = None
            if trouble > 0:
                is_finite = trouble <= DIVERGING_REPORTS - 2
                metrics["loss"] *= 1.25**trouble if is_finite else math.nan
                metrics["grad_norm"] *= 3**trouble if is_finite else math.inf
            elif number % self.reports_per_checkpoint == 0:
                self.saved_step = step
                checkpoint = f"/mnt/checkpoints/{self.name}/step-{step}"
            yield Report(start + number * self.report_s, step, metrics, checkpoint)

    def measure(self, step: int, validates: bool) -> dict[str, float]:
        """A higher rate learns sooner, but ends higher and shakes more."""
        noise = random.Random(f"{self.name} {self.attempts} {step}").gauss
        rate = self.learning_rate / 3e-4
        loss = 1.6 + 0.12 * rate + 7 / (1 + step * rate / 250) ** 0.6
        metrics = {
            "loss": loss * noise(1, 0.012 + 0.006 * rate),
            "grad_norm": (0.4 + loss / 8) * math.exp(noise(0, 0.1)),
            "lr": self.learning_rate * min(step / WARMUP_STEPS, (WARMUP_STEPS / step) ** 0.2),
            "tokens_per_s": noise(3900, 45),
        }
        return metrics | ({"val_loss": 1.04 * loss + 0.05} if validates else {})
