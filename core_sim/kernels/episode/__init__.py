"""The true state of an episode: flights, the radio and what it carries, and the clock."""
