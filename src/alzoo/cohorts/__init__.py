"""Cohort tables, and how study downloads become one."""

from alzoo.cohorts.loading import load_cohort
from alzoo.cohorts.table import read_cohort, write_cohort

__all__ = ["load_cohort", "read_cohort", "write_cohort"]
