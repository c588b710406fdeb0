"""Load balancing for mpi4py programs, with no master rank.

    results = fragtune.map(function, items)    # collective; this rank's results, in order

Settings come from the environment, as `fragtune run` sets them.
"""

from ._annotations import phase_end, phases, region
from ._blocks import Blocks
from ._errors import Error, RemoteTraceback
from ._map import map
from ._runtime import Statistics, statistics

__all__ = [
    "Blocks",
    "Error",
    "RemoteTraceback",
    "Statistics",
    "map",
    "phase_end",
    "phases",
    "region",
    "statistics",
]
