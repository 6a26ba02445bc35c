"""Builds the engine as a plain shared library, which the package loads with ctypes."""

from pathlib import Path

from setuptools import Extension, setup

ENGINE = Path("firmware/engine")

setup(
    ext_modules=[
        Extension(
            "oido._engine",
            sources=sorted(map(str, ENGINE.glob("src/*.c"))),
            depends=sorted(map(str, ENGINE.glob("*/*.h"))),
            include_dirs=[str(ENGINE / "include")],
            extra_compile_args=["-std=c11", "-O3", "-ffp-contract=off", "-g0"],
            py_limited_api=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp314"}},
)
