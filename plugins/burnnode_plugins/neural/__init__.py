"""What the neural analyzers share. Most modules here import torch, so import them in `load` or `train`."""
