bin_PROGRAMS += gp-gmon

gp_gmon_SOURCES = \
  src/command_batch.c \
  src/command_convert.c \
  src/command_info.c \
  src/commands.h \
  src/heap.c \
  src/heap.h \
  src/main.c \
  src/options.c \
  src/options.h \
  src/print.c \
  src/print.h \
  src/signals.c \
  src/signals.h
