libgpgmon_a_SOURCES += \
  src/batch/allowance.c \
  src/batch/allowance.h \
  src/batch/batch.c \
  src/batch/batch.h \
  src/batch/candidates.c \
  src/batch/candidates.h \
  src/batch/mirror.c \
  src/batch/mirror.h \
  src/batch/scan.c \
  src/batch/scan.h
