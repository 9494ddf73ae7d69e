"""The YAML file that describes an experiment. See docs/paper.md."""

from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from core_sim.errors import InputError
from core_sim.settings import Count, Natural, Positive, first_fault
from learner.report import label

MOST_RUNS, MOST_BYTES = 1000, 1 << 20


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


Several = BeforeValidator(_as_list)
Names = Annotated[list[str], Several]
Changes = Annotated[dict[str, Any], BeforeValidator(lambda value: {} if value is None else value)]
Sweep = dict[str, Annotated[list[Any], Field(min_length=1), Several]]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class Training(_Part):
    command: Literal["train", "pretrain"] = "train"
    profile: str = "default"
    maps: Names = []
    minutes: Positive | None = None
    decisions: Count | None = None
    init_from: str | None = None
    set: Changes = {}

    @model_validator(mode="after")
    def _has_an_end(self) -> "Training":
        if not (self.minutes or self.decisions):
            raise ValueError("give decisions or minutes")
        return self


class Evaluation(_Part):
    baselines: Names = []
    weights: Literal["last", "best"] = "last"
    maps: Names = []
    limit: Count | None = None
    seeds: Count = 1
    drones: Annotated[list[Count], Several] = []
    metrics: Names = []
    vary: Sweep = {}
    set: Changes = {}


class Experiment(_Part):
    seeds: Annotated[list[Natural], Field(min_length=1), Several] = [0]
    set: Changes = {}  # for training and evaluation alike
    variants: dict[str, Changes] = {}
    grid: Sweep = {}
    train: Training
    evaluate: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _is_a_grid(self) -> "Experiment":
        sizes = [len(self.seeds), len(self.variants) or 1, *map(len, self.grid.values())]
        if prod(sizes) > MOST_RUNS:
            raise ValueError(f"the limit is {MOST_RUNS} training runs")
        if len({*self.seeds}) < len(self.seeds):
            raise ValueError("seeds must differ")
        for name in self.grid.keys() & {name for each in self.variants.values() for name in each}:
            raise ValueError(f"{name} is both in the grid and in a variant")
        for name in self.policies().keys() & self.evaluate.baselines:
            raise ValueError(f"{name} is both a variant and a baseline")
        return self

    def policies(self) -> dict[str, dict[str, Any]]:
        """Each variant at each point of the grid: its label, and the settings that it changes."""
        points = [dict(zip(self.grid, each, strict=True)) for each in product(*self.grid.values())]
        return {
            ", ".join(filter(None, [name, label(point)])) or "trained": (
                self.set | self.train.set | changes | point
            )
            for name, changes in (self.variants or {"": {}}).items()
            for point in points
        }


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """PyYAML would drop all but the last of a repeated key, and so a whole variant."""
        seen = set()
        for key, _ in node.value:
            if (text := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{text} is given twice", key.start_mark)
            seen.add(text)
        return super().construct_mapping(node, deep)


def read_experiment(path: Path) -> Experiment:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: larger than the limit of 1 MB for an experiment file")
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}{error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise InputError(f"{path}: not a YAML file in UTF-8") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected YAML with keys such as train, variants and evaluate")
    try:
        return Experiment.model_validate(content)
    except ValidationError as error:
        unknown = [fault["loc"] for fault in error.errors() if fault["type"] == "extra_forbidden"]
        place, cause = (
            (list(map(str, unknown[0])), "unknown key") if unknown else first_fault(error)
        )
        raise InputError(": ".join(filter(None, [str(path), ".".join(place), cause]))) from None
