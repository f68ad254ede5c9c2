## SPDX-License-Identifier: GPL-3.0-or-later
libgpgmon_a_SOURCES += \
  src/batch/batch.c \
  src/batch/batch.h \
  src/batch/container.c \
  src/batch/mirror.c \
  src/batch/mirror.h \
  src/batch/origin.c \
  src/batch/origin.h \
  src/batch/program_index.c \
  src/batch/program_index.h \
  src/batch/scan.c \
  src/batch/scan.h \
  src/batch/stored.c \
  src/batch/stored.h \
  src/batch/overview/changes.c \
  src/batch/overview/overview.c \
  src/batch/overview/overview.h \
  src/batch/overview/overview_data.c \
  src/batch/overview/run_name.c \
  src/batch/overview/run_name.h \
  src/batch/overview/runs.c \
  src/batch/overview/runs.h \
  src/batch/overview/series.c
