"""The public classes. Each owns its targets, decoding and metric."""
