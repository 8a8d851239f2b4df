"""Published Alzheimer's MRI classifiers as MONAI bundles."""
