# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Finding the way across the field, on a grid of one stride, around walls and zones."""

from libc.stdint cimport uint16_t

from .field cimport HEIGHT, MOVES, STRIDE, WIDTH, ZONES, hits_wall, moved, zone_under
from .games cimport NO_SHOOT

cdef enum:
    COLUMNS = WIDTH // STRIDE + 2
    ROWS = HEIGHT // STRIDE + 2
    CELLS = COLUMNS * ROWS
    MARGIN = 20  # robots stand up to this far from a grid point
    # Dear rather than closed, since a robot or its goal may be there.
    ZONE_COST = 8
    WALL_COST = 40

cdef uint16_t[CELLS] costs
cdef uint16_t[CELLS][CELLS] tables  # [goal][start]; a row takes memory once it is asked for
cdef bint[CELLS] filled

cdef int cell
cdef Point at
for cell in range(CELLS):
    at = centre_of(cell)
    costs[cell] = (
        WALL_COST if hits_wall(at, MARGIN) else ZONE_COST if zone_under(at, MARGIN) >= 0 else 1
    )


cdef int steps_between(Point start, Point goal) noexcept:
    cdef int cell = cell_at(goal)
    if not filled[cell]:
        fill(cell, tables[cell])
        filled[cell] = True
    return tables[cell][cell_at(start)]


cdef int nearest_enemy(const Game* game, int k) noexcept:
    """A living one, if there is one."""
    cdef int first = ~k & 2
    if not (game.robots[first].health and game.robots[first + 1].health):
        return first + (game.robots[first + 1].health > 0)
    cdef Point at = game.robots[k].at
    return first + (
        steps_between(at, game.robots[first + 1].at) < steps_between(at, game.robots[first].at)
    )


cdef int zone_with(const Game* game, int code) noexcept nogil:
    cdef int zone
    for zone in range(1, ZONES):
        if game.codes[zone] == code:
            return zone
    return 0


cdef bint is_harmful(const Game* game, int k, Point to) noexcept nogil:
    """Whether robot `k`, by going there, takes a penalty or gives the enemy a bonus."""
    cdef int zone = zone_under(to, 0)
    if zone in (-1, game.robots[k].zone) or game.spent[zone]:
        return False
    return game.codes[zone] >= NO_SHOOT or game.codes[zone] % 2 != k // 2


cdef void fill(int goal, uint16_t* steps) noexcept:
    """Spread costs from the goal. A cell that gets cheaper joins the queue again."""
    cdef int[CELLS] queue
    cdef bint[CELLS] queued
    cdef int cell, neighbour, move, head = 0, tail = 1
    for cell in range(CELLS):
        steps[cell], queued[cell] = 0xFFFF, False
    steps[goal], queue[0] = 0, goal
    while head < tail:
        cell = queue[head % CELLS]
        head, queued[cell] = head + 1, False
        for move in range(MOVES):
            neighbour = cell_at(moved(centre_of(cell), move))
            if steps[cell] + costs[neighbour] < steps[neighbour]:
                steps[neighbour] = steps[cell] + costs[neighbour]
                if not queued[neighbour]:
                    queue[tail % CELLS], queued[neighbour] = neighbour, True
                    tail += 1


cdef inline int cell_at(Point at) noexcept nogil:
    cdef int column = min(max((at.x + STRIDE // 2) // STRIDE, 0), COLUMNS - 1)
    return min(max((at.y + STRIDE // 2) // STRIDE, 0), ROWS - 1) * COLUMNS + column


cdef inline Point centre_of(int cell) noexcept nogil:
    return Point(cell % COLUMNS * STRIDE, cell // COLUMNS * STRIDE)
