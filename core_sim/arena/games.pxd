from libc.stdint cimport uint64_t

from .field cimport ZONES, Point

cdef enum:
    MAX_HEALTH = 2000
    MAX_AMMO = 500
    MAX_HEAT = 240
    HEALING = 200
    STATE_SIZE = 30

cdef enum:  # zone codes; a bonus is for team `code % 2`
    HEAL = 0
    AMMO = 2
    NO_SHOOT = 4
    NO_MOVE = 5


cdef struct Robot:
    Point at
    int gun  # the last move
    int health, ammo, heat
    int no_shoot, no_move  # steps of penalty left
    int zone  # that it has entered and not left, or -1
    int target  # that it hit in the last step, or -1


cdef struct Game:
    Robot robots[4]  # blue, blue, red, red
    int codes[ZONES]
    int spent[ZONES]
    int steps, outcome
    uint64_t zone_seed, player_seed  # apart, so that every policy meets the same zones


cdef struct Rewards:
    double move, crash, own_bonus, enemy_bonus, penalty_zone, hold_fire, hit, failed_shot, win


cdef class Games:
    cdef readonly object state
    cdef Game* games
    cdef Py_ssize_t size
    cdef int max_steps
    cdef Rewards rewards


cdef int draw(uint64_t* seed, int choices) noexcept nogil
cdef bint crashes(const Game* game, int k, Point to) noexcept nogil
cdef bint can_fire(const Robot* robot) noexcept nogil
cdef int target_of(const Game* game, int k, Point at, int gun) noexcept nogil
cdef int first_robot(int team) except -1
cdef void read_state(const float* state, Game* game) noexcept nogil
