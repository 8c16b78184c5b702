"""The WebAssembly back end: each guest is a fresh copy of CPython, run by wasmtime on a thread of the host."""

# The Python that the pinned componentize-py carries.
PYTHON = "3.14.0"
