"""Run a paper's experiments on a cohort, and set each result beside the published one."""
