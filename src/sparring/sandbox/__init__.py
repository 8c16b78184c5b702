"""Runs untrusted Python in locked-down processes or in WebAssembly. Only plain data goes in or comes out."""

from sparring.sandbox.box import Guest, Sandbox
from sparring.sandbox.errors import SandboxError, SandboxUnavailable

__all__ = ["Guest", "Sandbox", "SandboxError", "SandboxUnavailable"]
