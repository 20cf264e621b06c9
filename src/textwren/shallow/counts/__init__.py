"""Language models made of n-gram counts: estimating, storing, querying and converting them."""
