"""Jobs over many shards, on local workers or a Dask cluster."""
