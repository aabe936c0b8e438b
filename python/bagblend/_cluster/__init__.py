"""Runs fits on joblib's cluster backends, and predictions on Dask collections.

Only the modules named ``dask_*`` import Dask, and they are loaded when a user brings it along.
"""

from bagblend._cluster.methods import TakesCollections, in_memory, refuse_collection
from bagblend._cluster.tasks import cluster_slots, run_tasks

__all__ = ["TakesCollections", "cluster_slots", "in_memory", "refuse_collection", "run_tasks"]
