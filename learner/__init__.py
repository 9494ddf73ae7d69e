"""Networks, SAC training and evaluation."""

import os

# Read when huggingface_hub is imported. It would describe this machine's software to the hub.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
