"""Who owns an output folder, locking, resuming and ranks."""

from alzoo.jobs.output import Job

__all__ = ["Job"]
