"""The same jobs on Dask distributed."""
