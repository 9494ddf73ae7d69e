SIZE: tuple[int, int]
SIDE: int
ZONE_SIZE: tuple[int, int]
BLOCKS: tuple[tuple[int, int, int, int], ...]
DIAMOND: tuple[int, int, int]
ZONE_CENTRES: tuple[tuple[int, int], ...]
