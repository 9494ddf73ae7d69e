"""A fire that starts, spreads and dies on a grid. The drones only watch it."""

import numpy as np

from core_sim.arrays import Bools
from core_sim.patrol.settings import PatrolSettings


class Fire:
    def __init__(self, fuel: Bools, settings: PatrolSettings, rng: np.random.Generator) -> None:
        self.fuel, self.settings, self.rng = fuel, settings, rng
        self.lit: dict[tuple[int, int], int] = {}  # the tick at which each burning cell caught
        self.ticks = 0

    def run_until(self, time: float) -> None:
        while (self.ticks + 1) * self.settings.PATROL_FIRE_GAP <= time:
            self.ticks += 1
            self._tick()

    def burning(self) -> Bools:
        cells = np.zeros_like(self.fuel)
        for cell in self.lit:
            cells[cell] = True
        return cells

    def _tick(self) -> None:
        settings, (rows, columns) = self.settings, self.fuel.shape
        if not self.lit and self.rng.random() < settings.PATROL_IGNITION:
            row, column = np.asarray(self.rng.choice(np.argwhere(self.fuel))).tolist()
            self.lit[row, column] = self.ticks
        before = self.lit.copy()
        for (row, column), since in before.items():
            dying, *spreading = self.rng.random(5).tolist()
            around = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
            for (r, c), chance in zip(around, spreading, strict=True):
                catches = chance < settings.PATROL_SPREAD and (r, c) not in before
                if catches and 0 <= r < rows and 0 <= c < columns and self.fuel[r, c]:
                    self.lit[r, c] = self.ticks
            minutes = (self.ticks - since) * settings.PATROL_FIRE_GAP / 60
            if dying < settings.PATROL_EXTINCTION + settings.PATROL_EXTINCTION_GROWTH * minutes:
                del self.lit[row, column]
