"""What a timing was measured on."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

from lae.backends.devices import name_of
from lae.backends.integer import has_integer_kernel

_PACKAGES = ("lae", "numpy", "scipy", "scikit-learn", "onnxruntime")


def machine(device: str = "cpu") -> dict[str, str]:
    cpuinfo = Path("/proc/cpuinfo")
    details = cpuinfo.read_text() if cpuinfo.exists() else ""
    named = re.search(r"model name\s*: (.*)", details)
    features = sorted(
        set(re.findall(r"\b(avx2|avx512f|avx512_vnni|avx_vnni|amx_int8|asimddp)\b", details))
    )
    blas = {
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture')})"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return {
        "CPU": f"{named[1] if named else platform.machine()} ({', '.join(features)})",
        "device": name_of(device),
        "BLAS": ", ".join(sorted(blas)),
        "integer kernel": "in use" if has_integer_kernel() else "not in use",
        "versions": ", ".join(
            [f"Python {platform.python_version()}", *(f"{p} {version(p)}" for p in _PACKAGES)]
        ),
    }
