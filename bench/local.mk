## SPDX-License-Identifier: GPL-3.0-or-later
## make bench [UPSTREAM=PATH-OF-gprofng-gmon] [STATIC=PATH] [RELEASE=PATH-OF-THE-LAST]
##            [TABLES=NAME...] [ONLY=WORKLOAD...] [WORKLOADS=DIR] [SCRATCH=DIR]

WORKLOADS = bench/workloads-built
SCRATCH = bench/scratch

.PHONY: bench
bench: gp-gmon
	$(srcdir)/scripts/packages python3 time
	PYTHONPATH=$(abs_srcdir)/testsuite python3 -B $(srcdir)/bench/run.py \
	  --build . --workloads '$(WORKLOADS)' --scratch '$(SCRATCH)' \
	  --upstream '$(UPSTREAM)' --static '$(STATIC)' --release '$(RELEASE)' \
	  --only '$(ONLY)' $(TABLES)

## This takes whatever "make bench" and "make accuracy" have built.
.PHONY: matching
matching: gp-gmon
	$(srcdir)/scripts/packages python3 lld
	PYTHONPATH=$(abs_srcdir)/testsuite python3 -B $(srcdir)/bench/matching.py \
	  --gp-gmon $(abs_builddir)/gp-gmon --scratch '$(SCRATCH)/matching' \
	  '$(WORKLOADS)' '$(ACCURACY_DIR)'

## This measures the gate.
.PHONY: comparison
comparison: gp-gmon
	$(srcdir)/scripts/packages python3
	PYTHONPATH=$(abs_srcdir)/testsuite python3 -B $(srcdir)/bench/comparison.py \
	  --gp-gmon gp-gmon --scratch '$(SCRATCH)/comparison'

clean-local:
	rm -rf bench/scratch
