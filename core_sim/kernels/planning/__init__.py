"""Paths, the roadmap, viewpoints, tours and rendezvous values, on a drone's own belief."""
