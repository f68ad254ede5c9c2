## make bench [UPSTREAM=PATH-OF-gprofng-gmon] [WORKLOADS=DIR] [TABLES=NAME...]

WORKLOADS = bench/workloads-built

EXTRA_PROGRAMS = bench/floor
bench_floor_LDADD = -lbfd -lxml2
CLEANFILES += bench/floor
EXTRA_DIST += bench/inputs.py bench/run.py bench/timing.py bench/workloads

.PHONY: bench
bench: gp-gmon bench/floor
	$(srcdir)/scripts/packages python3 time
	PYTHONPATH=$(abs_srcdir)/testsuite python3 -B $(srcdir)/bench/run.py \
	  --build . --workloads '$(WORKLOADS)' --upstream '$(UPSTREAM)' $(TABLES)

clean-local:
	rm -rf bench/scratch
