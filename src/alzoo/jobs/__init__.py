"""Who owns an output folder, locking, resuming and ranks."""
