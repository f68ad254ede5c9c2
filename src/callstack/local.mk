libgpgmon_a_SOURCES += \
  src/callstack/graph.h \
  src/callstack/synth.h

libgpgmon_a_SOURCES += \
  src/callstack/callers.c src/callstack/callers.h \
  src/callstack/cycles.c src/callstack/cycles.h \
  src/callstack/network.c src/callstack/network.h \
  src/callstack/synth.c
