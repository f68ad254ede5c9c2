EXTRA_DIST += bench/workloads
