"""The clinician's page and its HTTP API: the system of Odusami et al. 2022, section 3.6."""
