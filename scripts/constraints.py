"""Prints the constraints with which pip keeps this environment's torch, and suits it."""

from importlib.metadata import distributions

for torch in distributions(name="torch"):
    print(f"torch=={torch.version}")
    if tuple(map(int, torch.version.split(".")[:2])) < (2, 6):
        print("transformers<5.19")
    break
