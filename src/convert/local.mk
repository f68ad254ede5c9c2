libgpgmon_a_SOURCES += \
  src/convert/context.c \
  src/convert/context.h \
  src/convert/convert.c \
  src/convert/convert.h \
  src/convert/fork_evidence.c \
  src/convert/fork_evidence.h \
  src/convert/fork_sites.c \
  src/convert/fork_sites.h \
  src/convert/forks.c \
  src/convert/forks.h \
  src/convert/inherited_calls.c \
  src/convert/inherited_calls.h \
  src/convert/library_time.c \
  src/convert/library_time.h \
  src/convert/notes.c \
  src/convert/notes.h \
  src/convert/profile_builder.c \
  src/convert/profile_builder.h \
  src/convert/report_sum.c \
  src/convert/report_sum.h \
  src/convert/sum_notes.c \
  src/convert/sum_notes.h \
  src/convert/trace_stacks.c \
  src/convert/trace_stacks.h
