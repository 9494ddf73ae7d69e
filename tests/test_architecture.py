"""The import rules of docs/architecture.md."""

import ast
import re
from functools import cache

import pytest

from tests.helpers import ROOT

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for pattern in ("core_sim/**/*.py", "learner/**/*.py", "viz/*.py", "ros_simulator/*.py")
    for path in ROOT.glob(pattern)
}
SIDE_TASKS = r"(core_sim|learner|viz)\.(dqn|patrol|arena)"
INFERENCE = r"learner\.(policy|players|weights|evaluate|evaluation|report|networks)|ros_simulator"
TRAINING = r"learner\.(algorithms|training|data\.(replay|\w*rollout))|ray|tensorboard"


@cache
def imports(module):
    """Those inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = module.rpartition(".")[0] + "." if node.level else ""
            source = (package + (node.module or "")).rstrip(".")
            names |= {source, *(f"{source}.{alias.name}" for alias in node.names)}
    return names


def reached(module):
    found, waiting = set(), [module]
    while waiting:
        fresh = imports(waiting.pop()) - found
        found |= fresh
        waiting += fresh & FILES.keys()
    return found


@pytest.mark.parametrize(
    ("these", "never"),
    [
        ("core_sim", "learner|viz|ros_simulator|torch|matplotlib"),
        ("viz", "learner|ros_simulator|torch"),
        (INFERENCE, TRAINING),
        (r"learner\.(data|algorithms)", r"learner\.training"),
        (rf"(?!{SIDE_TASKS})\w+", SIDE_TASKS),
    ],
)
def test_imports_run_one_way(these, never):
    modules = [module for module in FILES if re.match(rf"({these})\b", module)]
    assert modules
    faults = {m: [name for name in reached(m) if re.match(rf"({never})\b", name)] for m in modules}
    assert {module: names for module, names in faults.items() if names} == {}


def test_the_page_names_only_files_that_exist():
    named = set(re.findall(r"\w+\.py\b", (ROOT / "docs/architecture.md").read_text("utf-8")))
    others = {"parameter.py", "setup.py", "test_architecture.py"}
    assert named - others <= {path.name for path in FILES.values()}
