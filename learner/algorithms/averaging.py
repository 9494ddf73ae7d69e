"""Running averages of a network's weights."""


def newest_share(count: int, recency: float) -> float:
    """Of the last of `count` terms, in a mean that weighs each by its number to that power."""
    return (recency + 1) / (recency + count)
