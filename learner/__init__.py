"""Networks, SAC training and evaluation."""
