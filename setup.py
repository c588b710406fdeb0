"""For pip: builds libfragtune with CMake, and puts it inside the Python package."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCE = Path(__file__).parent.absolute()


class BuildRuntime(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        cmake = shutil.which("cmake")
        if cmake is None:
            raise SystemExit("fragtune needs CMake to build; load it, or run: pip install cmake")
        package = Path(self.get_ext_fullpath("fragtune.runtime")).parent
        package.mkdir(parents=True, exist_ok=True)
        options = ["-DFRAGTUNE_RUNTIME_ONLY=ON", "-DCMAKE_BUILD_TYPE=Release"]
        if "MPICC" in os.environ:  # as for mpi4py
            options.append("-DMPI_C_COMPILER=" + os.environ["MPICC"])
        # A fresh folder, since a cached one would keep the MPI of an earlier build.
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([cmake, "-S", SOURCE, "-B", folder, *options], check=True)
            jobs = str(min(len(os.sched_getaffinity(0)), 8))
            subprocess.run([cmake, "--build", folder, "--parallel", jobs], check=True)
            for stale in package.glob("libfragtune*"):
                stale.unlink()
            for library in Path(folder, "lib").glob("libfragtune*.so.1"):
                shutil.copy(library, package)


setup(
    version=re.findall(r"fragtune VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("fragtune.runtime", sources=[])],
    cmdclass={"build_ext": BuildRuntime},
    options={"build": {"build_base": "build-python"}},
)
