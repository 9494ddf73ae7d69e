"""When the Swin's hub is asked, with a hub of our own on loopback."""

import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from learner.networks.swin import new_swin
from tests.helpers import ENVIRONMENT

SCRIPT = """
from core_sim.settings import load_settings
from learner.networks.swin import new_swin
for name in ("lab/cached", "lab/absent"):
    new_swin(load_settings("compact", SWIN_BACKBONE=name))
"""


def test_a_cached_model_needs_no_hub_and_a_wait_is_explained_before_it(settings, tmp_path):
    repository, commit, log = tmp_path / "hub/models--lab--cached", "0" * 40, tmp_path / "stderr"
    new_swin(settings).model.save_pretrained(repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append((self.path, log.read_text()))
            self.send_response(404)
            self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Hub) as hub, log.open("w") as stderr:
        Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        own = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path)}
        own |= {"HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
        subprocess.run([sys.executable, "-c", SCRIPT], env=ENVIRONMENT | own, stderr=stderr)
        hub.shutdown()
    # Nothing but the model: without this file, transformers would have a web service convert it.
    assert {path for path, _ in asked} == {"/lab/absent/resolve/main/model.safetensors"}
    assert all(word in asked[0][1] for word in ("lab/absent", address, "HF_ENDPOINT", "folder"))
    assert "SWIN_BACKBONE=lab/absent cannot be loaded" in log.read_text()
