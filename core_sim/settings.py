"""The types and limits of the settings. Their values and meanings are in `parameter.py`."""

import ast
import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from core_sim.errors import InputError
from core_sim.kernels.episode.world import MAX_DRONES
from core_sim.kernels.sensor import MAX_RADIUS
from core_sim.parameters import defaults, parameters


def _as_sequence(value: object) -> object:
    if isinstance(value, str):
        return [item for part in value.strip("()[] ").split(",") if (item := part.strip("'\" "))]
    return (value,) if isinstance(value, int | float) else value


def _as_range(value: object) -> object:
    values = None if value == "None" else _as_sequence(value)
    return values * 2 if isinstance(values, list | tuple) and len(values) == 1 else values


def _as_literal(value: object) -> object:
    try:
        return ast.literal_eval(value) if isinstance(value, str) else value
    except SyntaxError as error:
        raise ValueError(error.msg) from None


MaybeNone = BeforeValidator(lambda value: None if value == "None" else value)
Written = BeforeValidator(_as_literal)
Listed, Ranged = BeforeValidator(_as_sequence), BeforeValidator(_as_range)
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(gt=0, le=1)]
Chance = Annotated[float, Field(ge=0, le=1)]
Reach = Annotated[float, Field(ge=0, allow_inf_nan=True)]
Angle = Annotated[float, Field(ge=1, le=360)]
Natural = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
Drones = Annotated[int, Field(ge=1, le=MAX_DRONES)]
Side = Annotated[int, Field(ge=1, le=4096)]
Model = TypeVar("Model", bound="Section")
OTHER_TASKS = ("PATROL_", "ARENA_", "DQN_")  # their packages hold the types and the defaults


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def replace(self: Model, **changes: object) -> Model:
        return validated(type(self), self.model_dump() | changes)


class WorldSettings(Section):
    DRONES: Drones
    CELL_SIZE: Positive
    FOV: Angle
    SENSOR_RANGE: Positive
    VELOCITY: Positive
    YAW_RATE: Positive
    YAW_MODE: Literal["goal", "path", "sweep"]
    LAUNCH_SPACING: Positive
    STANDOFF: Annotated[NonNegative | None, MaybeNone]
    LEAST_FLIGHT: NonNegative
    REPLAN: Literal["arrival", "target_seen"]
    TARGET_SEEN_SHARE: Share
    RADIO_MODEL: Literal["range", "signal"]
    COMM_RANGE: Reach
    SIGNAL_BUDGET: Positive
    SIGNAL_NOISE: NonNegative
    PACKET_LOSS: Chance
    RADIO_DELAY: NonNegative
    SENSOR_DROPOUT: Chance
    FAILED_DRONES: Natural
    SUCCESS_RATE: Share
    SUCCESS_SCOPE: Literal["team", "every_drone"]
    BASE_TIME: NonNegative
    SWEEP_SHARE: Positive

    @property
    def standoff(self) -> float:
        return 0.6 * self.SENSOR_RANGE if self.STANDOFF is None else self.STANDOFF

    @model_validator(mode="after")
    def _sensor_fits_the_grid(self) -> "WorldSettings":
        if not 2 <= self.SENSOR_RANGE / self.CELL_SIZE <= MAX_RADIUS:
            raise ValueError(f"SENSOR_RANGE must be 2 to {MAX_RADIUS} times CELL_SIZE")
        return self

    @model_validator(mode="after")
    def _a_drone_is_left(self) -> "WorldSettings":
        if self.FAILED_DRONES >= self.DRONES:
            raise ValueError(f"FAILED_DRONES must be fewer than the {self.DRONES} drones")
        return self


class GraphSettings(Section):
    CLUSTER_RADIUS: Positive
    MIN_CLUSTER_CELLS: Count
    NODE_IN_VIEW: Share
    TURN_COST: NonNegative
    PLACE_SPACING: NonNegative
    MAX_PLACES: Natural
    TEAMMATE_VIEWPOINTS: bool
    SURPLUS_AREA: Positive
    SURPLUS_LEAST_AREA: NonNegative
    RENDEZVOUS_BASE: NonNegative
    RENDEZVOUS_SPACING: Annotated[float, Field(ge=0.01)]
    RENDEZVOUS_REACH: NonNegative
    RENDEZVOUS_NEAR: NonNegative


class MapSettings(Section):
    MAP_FOLDER: str
    SPLIT_SHARES: Annotated[tuple[NonNegative, NonNegative, NonNegative], Listed]
    SAME_LAYOUT_SHARE: Annotated[float, Field(ge=0, le=0.1)]
    SKIPPED_FOLDERS: Annotated[tuple[str, ...], Listed]
    TEST_FOLDERS: Annotated[tuple[str, ...], Listed]
    GENERATED_MAPS: Annotated[tuple[Count, Count, Count], Listed]

    @model_validator(mode="after")
    def _shares_make_a_whole(self) -> "MapSettings":
        if abs(sum(self.SPLIT_SHARES) - 1) > 1e-6:
            raise ValueError("SPLIT_SHARES must add up to 1")
        return self


class RewardSettings(Section):
    REWARD_DISTANCE: float
    REWARD_TIME: float
    REWARD_TURN: float
    REWARD_OWN_GAIN: float
    REWARD_TEAM_GAIN: float
    REWARD_OVERLAP: float
    REWARD_RENDEZVOUS: float
    REWARD_SUCCESS: float


class HeuristicSettings(Section):
    UTILITY_POWER: NonNegative
    COORDINATED_GAIN: float
    COORDINATED_SIZE: float
    COORDINATED_DEPTH: float
    COORDINATED_SPREAD: float
    COORDINATED_SPREAD_LIMIT: Positive
    COORDINATED_YIELD: float
    TOUR_FORESIGHT: NonNegative
    TOUR_TEAMMATES: NonNegative
    TOUR_STOP: NonNegative
    TOUR_BALANCE: NonNegative
    TOUR_GAIN: float
    TOUR_SIZE: float
    TOUR_DEPTH: float
    TOUR_SPREAD: float
    TOUR_SPREAD_LIMIT: Positive
    MMPF_REPULSION: NonNegative
    MMPF_RADIUS: NonNegative
    RRT_GAIN: NonNegative
    RRT_GAIN_RADIUS: Annotated[float, Field(ge=0, le=100)]
    RRT_HYSTERESIS: NonNegative
    RRT_HYSTERESIS_RADIUS: NonNegative
    RRT_SAMPLES: Annotated[int, Field(ge=1, le=100_000)]
    VORONOI_BREADTH: NonNegative
    ORACLE_AREA: float
    ORACLE_SLIVER: float
    ORACLE_SLIVER_SHARE: Positive
    ORACLE_ROLLOUTS: Natural
    TUNED_PRIOR_INDOORS: Annotated[dict[str, float], Written]
    TUNED_PRIOR_INDOORS_SHORT_RADIO: Annotated[dict[str, float], Written]
    TUNED_PRIOR_SHORT_RADIO: Annotated[dict[str, float], Written]


class NetworkSettings(Section):
    """What a set of weights was built with, and must be run with."""

    EMBEDDING_DIM: Count
    MLP_HIDDEN_DIM: Count
    GAT_LAYERS: Count
    GAT_HEADS: Count
    GCN_LAYERS: Natural
    USE_TRAVEL_FEATURES: bool
    USE_CANDIDATE_FEATURES: bool
    USE_CLOSE_UPS: bool
    USE_MAP_ENCODER: bool
    LEARN_HEADING: bool
    USE_PRIOR: bool
    PRIOR_WIDTH: Count
    HEADING_REFERENCE: Literal["best_gain", "world"]
    MAP_SCALE_FACTOR: Annotated[float, Field(ge=1, le=10)]
    MAP_IMAGE_SIZES: Annotated[tuple[Side, ...], Field(min_length=1), Listed]
    SWIN_BACKBONE: Annotated[str, Field(min_length=1)]
    FINE_TUNE_SWIN: bool
    SWIN_PATCH: Side
    SWIN_WIDTH: Count
    SWIN_DEPTHS: Annotated[tuple[Count, ...], Field(min_length=1), Listed]
    SWIN_WINDOW: Count

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> "NetworkSettings":
        if self.EMBEDDING_DIM % self.GAT_HEADS:
            raise ValueError("EMBEDDING_DIM must be a multiple of GAT_HEADS")
        return self

    @model_validator(mode="after")
    def _the_prior_has_its_inputs(self) -> "NetworkSettings":
        if self.USE_PRIOR and (self.HEADING_REFERENCE == "world" or not self.USE_TRAVEL_FEATURES):
            raise ValueError("a prior needs USE_TRAVEL_FEATURES and HEADING_REFERENCE=best_gain")
        return self


class TrainingSettings(Section):
    ALGORITHM: str
    USE_PRIVILEGED_CRITIC: bool
    HINTERLAND_REACH: Positive
    DEVICE: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
    BFLOAT16_DEVICES: Annotated[tuple[Literal["cpu", "cuda"], ...], Listed]
    COMPILE_DEVICES: Annotated[tuple[Literal["cpu", "cuda"], ...], Listed]
    CUDA_GRAPHS: bool
    NUM_META_AGENT: Natural
    USE_RAY: bool
    RAY_ADDRESS: str
    PARALLEL_EPISODES: Annotated[int, Field(ge=1, le=1024)]
    TRAIN_DRONES: Annotated[tuple[Drones, Drones] | None, Ranged]
    TRAIN_COMM_RANGE: Annotated[tuple[Positive, Reach] | None, Ranged]
    TRAIN_FOV: Annotated[tuple[Angle, Angle] | None, Ranged]
    TRAIN_SENSOR_RANGE: Annotated[tuple[Positive, Positive] | None, Ranged]
    TRAIN_VARIANTS: Annotated[tuple[tuple[Share, dict[str, float | str]], ...], Written]
    TRAIN_BUILDING_SHARE: Annotated[float, Field(ge=0, le=0.95)]
    AUGMENT_MAPS: bool
    CURRICULUM: bool
    PROMOTION_SUCCESS: Chance
    PROMOTION_TIME: Positive
    EARLIER_TIER_WEIGHT: NonNegative
    VALIDATION_MAPS: Count
    VALIDATION_GAP: Count
    IMITATION_DECISIONS: Natural
    TEACHER: Annotated[str, Field(min_length=1)]
    IMITATION_LEARNING_RATE: Positive
    IMITATION_USES_MAP: bool
    FINE_TUNING_SHARE: Share
    REPLAY_SIZE: Count
    WARMUP_DECISIONS: Count
    SAMPLES_PER_DECISION: Positive
    BATCH_SIZE: Count
    RETURN_STEPS: Count
    DISCOUNT: Share
    LEARNING_RATE: Positive
    TEMPERATURE_LEARNING_RATE: NonNegative
    INITIAL_TEMPERATURE: Positive
    VIEWPOINT_ENTROPY: Share
    HEADING_SPREAD: Annotated[float, Field(gt=0, le=80)]
    PRIOR_TEMPERATURE: Positive
    PRIOR_DIVERGENCE: Positive
    TARGET_RATE: Share
    AVERAGE_RATE: Share
    MAX_GRADIENT_NORM: Positive
    SAVE_GAP: Positive
    LOG_GAP: Count
    SWANLAB_MODE: Literal["offline", "online", "disabled"]

    @model_validator(mode="after")
    def _ranges_run_upwards(self) -> "TrainingSettings":
        for name in ("TRAIN_DRONES", "TRAIN_COMM_RANGE", "TRAIN_FOV", "TRAIN_SENSOR_RANGE"):
            if (ends := getattr(self, name)) and ends[0] > ends[1]:
                raise ValueError(f"{name} must be (low, high)")
        return self


class PretrainingSettings(Section):
    PRETRAIN_EPISODES: Annotated[int, Field(ge=1, le=100_000)]
    PRETRAIN_LEARNING_RATE: Positive
    PRETRAIN_HORIZON: Positive
    PRETRAIN_TEMPERATURE: NonNegative
    PRETRAIN_SLIVER_COST: NonNegative
    PRETRAIN_SLIVER_SHARE: Chance
    PRETRAIN_VALIDATION_GAP: Count


class PictureSettings(Section):
    SAVE_IMG_GAP: Natural
    GIF_DURATION: Annotated[float, Field(ge=0.02, le=600)]
    FRAME_GAP: Annotated[float, Field(ge=0.1)]
    PLOT_DPI: Annotated[int, Field(ge=20, le=600)]


class Settings(
    PictureSettings,
    PretrainingSettings,
    TrainingSettings,
    NetworkSettings,
    HeuristicSettings,
    RewardSettings,
    MapSettings,
    GraphSettings,
    WorldSettings,
):
    """A name that `parameter.py` gains is a setting too, of its default's type."""

    model_config = ConfigDict(extra="allow")
    _chosen: frozenset[str] = frozenset()

    @property
    def chosen(self) -> frozenset[str]:
        """The names given to `--set`, `load_settings` or `replace`. They win over weights' own."""
        return self._chosen

    def replace(self, **changes: object) -> "Settings":
        result = super().replace(**changes)
        result._chosen = self._chosen.union(changes)
        return result

    def only(self, *sections: type[BaseModel]) -> dict[str, Any]:
        return {name: getattr(self, name) for part in sections for name in part.model_fields}


def load_settings(profile: str = "default", **changes: object) -> Settings:
    """The settings of `parameter.py`, then those of a profile, then `changes`."""
    values = {
        name: value
        for name, value in parameters().items()
        if name.isupper() and not name.startswith(OTHER_TASKS)
    }
    profiles = values.pop("PROFILES")
    if profile not in profiles:
        raise InputError(f"unknown profile {profile!r}: choose from {', '.join(profiles)}")
    settings = validated(Settings, values | profiles[profile] | changes)
    settings._chosen = frozenset(changes)
    return settings


def load_section(model: type[Model], /, **changes: object) -> Model:
    """What `model` names, from its parts' `parameter_file`, `parameter.py` and then `changes`."""
    files = [vars(file) for part in model.mro() if (file := vars(part).get("parameter_file"))]
    values = {k: v for f in (*files, parameters()) for k, v in f.items() if k in model.model_fields}
    return validated(model, values | changes)


def refuse_unknown(names: Iterable[str], model: type[Section] = Settings) -> None:
    for name in names:
        if name not in model.model_fields and not (model is Settings and _is_added(name)):
            raise InputError(f"unknown setting {name}{suggestion(name.upper(), model)}")


def suggestion(name: str, model: type[BaseModel]) -> str:
    return "".join(f"; try {c}" for c in difflib.get_close_matches(name, model.model_fields, 1))


def validated(model: type[Model], values: Mapping[str, object]) -> Model:
    refuse_unknown(values, model)
    added = {name: _as_added(name, values[name]) for name in values.keys() - model.model_fields}
    try:
        return model.model_validate({**values, **added})
    except ValidationError as error:
        place, cause = first_fault(error)
        if not place:
            raise InputError(cause) from None
        if (name := place[0]) not in values:
            raise InputError(f"setting {name} is missing from parameter.py") from None
        raise InputError(f"setting {name}={values[name]}: {cause}") from None


def first_fault(error: ValidationError) -> tuple[list[str], str]:
    """The keys that lead to a wrong value, and what is wrong with it."""
    fault = error.errors(include_input=False)[0]
    message = fault["msg"].removeprefix("Value error, ")
    is_ours = message != fault["msg"]
    return list(map(str, fault["loc"])), message if is_ours else message[0].lower() + message[1:]


def _is_added(name: str) -> bool:
    return name.isupper() and name in defaults() and not name.startswith((*OTHER_TASKS, "PROFILES"))


def _as_added(name: str, value: object) -> object:
    kind = type(defaults()[name])
    wider: dict[type, Any] = {int: int | float, type(None): Any}
    try:
        return TypeAdapter(wider.get(kind, kind)).validate_python(value)
    except ValidationError as error:
        raise InputError(f"setting {name}={value}: {first_fault(error)[1]}") from None
