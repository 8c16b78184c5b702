"""Training data, SFT and GRPO, and what is built on them."""
