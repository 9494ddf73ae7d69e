"""Trains on a head node here and a second node behind the `far` link; writes nodes.json."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections import Counter
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from learner.training.workers import RayWorkers

# `ray start`, less the dashboard's process, which would ask for cloud metadata.
RAY = """
from unittest.mock import patch
from ray.scripts.scripts import main
with patch("ray._private.node.Node.start_api_server"):
    main()
"""


def start_node(*options, enter=()):
    bare = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    small = ["--num-cpus=1", "--object-store-memory=100000000", "--disable-usage-stats"]
    subprocess.run(
        [*enter, sys.executable, "-c", RAY, "start", *small, *options], env=bare, check=True
    )


if __name__ == "__main__":
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
    other = subprocess.Popen(["unshare", "-n", "sleep", "600"])
    while Path(f"/proc/{other.pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
        time.sleep(0.01)
    enter = ["nsenter", "-n", "-t", str(other.pid)]
    subprocess.run(["ip", "link", "set", "far", "netns", str(other.pid)], check=True)
    for step in ("link set lo up", "address add 198.18.0.2/24 dev far", "link set far up"):
        subprocess.run([*enter, "ip", *step.split()], check=True)
    start_node("--head", "--node-ip-address=198.18.0.1", "--include-dashboard=false")
    start_node("--address=198.18.0.1:6379", "--node-ip-address=198.18.0.2", enter=enter)

    calls, submit = Counter(), RayWorkers.submit

    def counting(workers, worker, *arguments):
        ask = workers.actors[worker].__ray_call__
        where = ask.remote(lambda _: sys.modules["ray"].util.get_node_ip_address())
        calls[workers.ray.get(where)] += 1
        return submit(workers, worker, *arguments)

    with patch.object(RayWorkers, "submit", counting):
        import_module(sys.argv[1]).main(sys.argv[2:])
    Path("nodes.json").write_text(json.dumps(calls))
