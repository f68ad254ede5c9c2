## SPDX-License-Identifier: GPL-3.0-or-later
libgpgmon_a_SOURCES += \
  src/convert/context.c \
  src/convert/context.h \
  src/convert/convert.c \
  src/convert/convert.h \
  src/convert/export_files.c \
  src/convert/export_files.h \
  src/convert/forks.c \
  src/convert/forks.h \
  src/convert/missing_data.c \
  src/convert/missing_data.h \
  src/convert/notes.c \
  src/convert/notes.h \
  src/convert/outputs.c \
  src/convert/outputs.h \
  src/convert/profile_lines.c \
  src/convert/report_image.c \
  src/convert/report_image.h \
  src/convert/sources.c \
  src/convert/steps.h \
  src/convert/trace_stacks.c \
  src/convert/wide_bins.c \
  src/convert/wide_bins.h
