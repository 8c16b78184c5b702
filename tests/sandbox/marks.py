import pytest

# For what needs a process, a descriptor or ctypes. test_wasm.py has the counterparts.
linux_only = pytest.mark.parametrize("backend", ["linux"])
wasm_only = pytest.mark.parametrize("backend", ["wasm"])
