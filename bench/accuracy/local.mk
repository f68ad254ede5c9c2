## SPDX-License-Identifier: GPL-3.0-or-later
## make accuracy [ACCURACY_DIR=DIR] [ONLY=NAME...]

ACCURACY_DIR = bench/accuracy-built

.PHONY: accuracy
accuracy: gp-gmon
	$(srcdir)/scripts/packages python3 linux-perf
	PYTHONPATH=$(abs_srcdir)/testsuite python3 -B $(srcdir)/bench/accuracy/measure.py \
	  --gp-gmon $(abs_builddir)/gp-gmon --programs '$(ACCURACY_DIR)' $(ONLY)
