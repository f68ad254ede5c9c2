## make bench [UPSTREAM=PATH-OF-gprofng-gmon] [TABLES=NAME...]
##            [WORKLOADS=DIR] [SCRATCH=DIR]

WORKLOADS = bench/workloads-built
SCRATCH = bench/scratch

EXTRA_PROGRAMS = bench/floor
bench_floor_LDADD = -lbfd -lxml2
CLEANFILES += bench/floor

.PHONY: bench
bench: gp-gmon bench/floor
	$(srcdir)/scripts/packages python3 time
	PYTHONPATH=$(abs_srcdir)/testsuite python3 -B $(srcdir)/bench/run.py \
	  --build . --workloads '$(WORKLOADS)' --scratch '$(SCRATCH)' \
	  --upstream '$(UPSTREAM)' $(TABLES)

clean-local:
	rm -rf bench/scratch
