"""The models that anesim bundles and is checked against. Start at `registry`."""
