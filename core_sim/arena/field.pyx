# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The field's geometry, in whole millimetres with y up. Boxes that touch count as overlapping."""

from libc.stdlib cimport abs

SIZE, SIDE, ZONE_SIZE = (WIDTH, HEIGHT), ROBOT_SIDE, (540, 480)
BLOCKS = (  # left, right, bottom, top
    (0, 1000, 3280, 3480),
    (1500, 2300, 2140, 2340),
    (1500, 1750, 0, 1000),
    (3540, 4540, 3345, 3545),
    (3540, 4540, 935, 1135),
    (6380, 6580, 3480, 4480),
    (5780, 6580, 2140, 2340),
    (7080, 8080, 1000, 1200),
)
DIAMOND = (4040, 2240, 176)  # x, y, half-diagonal
# Zones k and k + 3 are a pair.
ZONE_CENTRES = ((500, 2790), (1900, 1650), (4040, 4035), (7580, 1690), (6180, 2830), (4040, 445))


cdef struct Box:
    int x, y, half_width, half_height


cdef Box[8] blocks = [
    Box((left + right) // 2, (bottom + top) // 2, (right - left) // 2, (top - bottom) // 2)
    for left, right, bottom, top in BLOCKS
]
cdef Box diamond = Box(DIAMOND[0], DIAMOND[1], DIAMOND[2], DIAMOND[2])
cdef Box[ZONES] zones = [Box(x, y, ZONE_SIZE[0] // 2, ZONE_SIZE[1] // 2) for x, y in ZONE_CENTRES]
cdef int[MOVES] DX = [1, 1, 0, -1, -1, -1, 0, 1]
cdef int[MOVES] DY = [0, 1, 1, 1, 0, -1, -1, -1]


cdef Point moved(Point at, int move) noexcept nogil:
    return Point(at.x + STRIDE * DX[move], at.y + STRIDE * DY[move])


cdef Point zone_centre(int zone) noexcept nogil:
    return Point(zones[zone].x, zones[zone].y)


cdef int zone_under(Point at, int margin) noexcept nogil:
    """The zone that a robot there, grown by `margin`, overlaps; or -1."""
    cdef int zone
    for zone in range(ZONES):
        if near(at, zones[zone], ROBOT_SIDE // 2 + margin):
            return zone
    return -1


cdef bint hits_wall(Point at, int margin) noexcept nogil:
    """Robots collide with the diamond's bounding box."""
    cdef int k, reach = ROBOT_SIDE // 2 + margin
    if not (reach < at.x < WIDTH - reach and reach < at.y < HEIGHT - reach):
        return True
    for k in range(8):
        if near(at, blocks[k], reach):
            return True
    return near(at, diamond, reach)


cdef bint in_sight(Point a, Point b) noexcept nogil:
    cdef int k
    for k in range(8):
        if crosses(a, b, blocks[k]):
            return False
    # In the axes x + y and x - y, the diamond is a square.
    cdef Point centre = turned(Point(diamond.x, diamond.y))
    cdef Box square = Box(centre.x, centre.y, diamond.half_width, diamond.half_width)
    return not crosses(turned(a), turned(b), square)


cdef bint in_cone(Point at, int gun, Point target) noexcept nogil:
    """Within 45 degrees of the gun: no farther to the side than ahead."""
    cdef int x = target.x - at.x, y = target.y - at.y
    return x * DX[gun] + y * DY[gun] >= abs(x * DY[gun] - y * DX[gun])


cdef inline bint near(Point at, Box box, int reach) noexcept nogil:
    return (
        abs(at.x - box.x) <= box.half_width + reach and abs(at.y - box.y) <= box.half_height + reach
    )


cdef inline Point turned(Point at) noexcept nogil:
    return Point(at.x + at.y, at.x - at.y)


cdef inline bint crosses(Point a, Point b, Box box) noexcept nogil:
    """Whether the segment enters the box: neither an axis nor its own normal separates them."""
    cdef int dx = b.x - a.x, dy = b.y - a.y
    return (
        abs(a.x + b.x - 2 * box.x) < 2 * box.half_width + abs(dx)
        and abs(a.y + b.y - 2 * box.y) < 2 * box.half_height + abs(dy)
        and abs(dx * (box.y - a.y) - dy * (box.x - a.x))
        < box.half_width * abs(dy) + box.half_height * abs(dx)
    )
