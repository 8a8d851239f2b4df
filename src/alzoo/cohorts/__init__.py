"""Cohort tables, and how study downloads become one."""

from alzoo.cohorts.added_columns import use_prepared, without_results
from alzoo.cohorts.loading import CohortSource, load_cohort
from alzoo.cohorts.table import read_cohort, write_cohort

__all__ = ["CohortSource", "load_cohort", "read_cohort", "use_prepared", "without_results", "write_cohort"]
