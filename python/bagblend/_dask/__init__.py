"""Runs fits on Dask clusters, and predictions on Dask collections.

The decorators need no Dask. The modules that import it are loaded when a user brings it along.
"""

from bagblend._dask.decorators import in_memory, per_partition

__all__ = ["in_memory", "per_partition"]
