"""The RoboMaster 2v2 arena: its rules, its opponents and a Gymnasium environment."""
