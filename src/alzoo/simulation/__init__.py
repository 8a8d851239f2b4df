"""A synthetic longitudinal cohort, warped from the template, with known atrophy."""
