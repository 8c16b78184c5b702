"""What is built into the guest. The host runs none of it."""
