"""Tables of features from batches of recordings."""
