"""What all pictures share."""

from collections.abc import Sequence

# Krzywinski's 12 colours for colour blindness, the most distinct first. Drones are numbered too.
DRONES = (
    *("#008DF9", "#FF6E3A", "#009F81", "#9F0162", "#FFC33B", "#8400CD"),
    *("#00C2F9", "#E20134", "#FF5AAF", "#A40122", "#00FCCF", "#FFB2FD"),
)
UNKNOWN, FREE, WALL = "#D5D8DC", "#FFFFFF", "#22262B"
INK, FAINT = "#22262B", "#B9C0C8"
BLUE, GREEN, YELLOW, RED = (DRONES[k] for k in (0, 2, 4, 7))  # a GIF's palette has no others
LONGEST_CAPTION = 28


def colour(index: int) -> str:
    return DRONES[index % len(DRONES)]


def caption(policy: str) -> str:
    """A policy's name, short enough for a picture. Of a path, the end says most."""
    name = policy.removesuffix(".safetensors")
    return name if len(name) <= LONGEST_CAPTION else "…" + name[1 - LONGEST_CAPTION :]


def captions(policies: Sequence[str]) -> dict[str, str]:
    """By policy, and all different."""
    short = {policy: caption(policy) for policy in policies}
    is_unique = len(set(short.values())) == len(short)
    return short if is_unique else {p: f"{k}: {short[p]}" for k, p in enumerate(short, 1)}
