# The first serves /prometheus/metrics, and the second fills its queue and KV-cache gauges.
return_perf_metrics: true
enable_iter_perf_stats: true
