"""Runs fits on Dask clusters, and fits and predictions on Dask collections.

The decorators need no Dask. The modules that import it are loaded when a user brings it along.
"""

from bagblend._dask.decorators import in_memory, on_samples, per_partition

__all__ = ["in_memory", "on_samples", "per_partition"]
