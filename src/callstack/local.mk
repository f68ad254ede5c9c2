libgpgmon_a_SOURCES += \
  src/callstack/graph.h \
  src/callstack/synth.h
