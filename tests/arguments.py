"""Arguments for the engine's inner functions, whose types oido.binding does not declare."""

import ctypes


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


def structure(*fields):
    """A pointer to one of 32-bit integers, and of pointers for arrays or None."""
    kinds = [ctypes.c_uint32 if isinstance(field, int) else ctypes.c_void_p for field in fields]
    layout = type("S", (ctypes.Structure,), {"_fields_": list(zip("abcdef", kinds, strict=False))})
    return ctypes.byref(layout(*(f.ctypes.data if hasattr(f, "ctypes") else f for f in fields)))
