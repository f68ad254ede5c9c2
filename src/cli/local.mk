## SPDX-License-Identifier: GPL-3.0-or-later
bin_PROGRAMS += gp-gmon

gp_gmon_SOURCES = \
  src/cli/charset.c \
  src/cli/command_batch.c \
  src/cli/command_compare.c \
  src/cli/command_convert.c \
  src/cli/command_info.c \
  src/cli/commands.h \
  src/cli/executions.c \
  src/cli/executions.h \
  src/cli/main.c \
  src/cli/options.c \
  src/cli/options.h \
  src/cli/print.c \
  src/cli/print.h \
  src/cli/signals.c \
  src/cli/signals.h \
  src/cli/summary.c \
  src/cli/summary.h
