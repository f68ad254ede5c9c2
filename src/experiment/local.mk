libgpgmon_a_SOURCES += \
  src/experiment/standin.h
