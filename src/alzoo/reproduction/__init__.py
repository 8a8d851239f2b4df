"""Run the experiments that a bundle's ``configs/reproduce.yaml`` lists, and set the results beside its paper's."""
