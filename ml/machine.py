"""What the processor can do. Free of torch."""

import os
from functools import cache
from pathlib import Path

VNNI = {"avx512_vnni", "avx_vnni", "amx_int8", "asimddp"}
BFLOAT16 = {"avx512_bf16", "amx_bf16", "bf16"}


def cores() -> int:
    return os.process_cpu_count() or 1


@cache
def processor_flags() -> frozenset[str]:
    """Those that decide how fast a network runs."""
    description = Path("/proc/cpuinfo")
    words = description.read_text().split() if description.exists() else []
    return frozenset(words) & {"avx2", "avx512f", *VNNI, *BFLOAT16}
