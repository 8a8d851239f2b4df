"""Ignite metrics, for any engine and any network."""

from alzoo.handlers.subgroup_metrics import SubgroupMetrics, comparison_for, key_metric_name

__all__ = ["SubgroupMetrics", "comparison_for", "key_metric_name"]
