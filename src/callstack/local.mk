## SPDX-License-Identifier: GPL-3.0-or-later
libgpgmon_a_SOURCES += \
  src/callstack/attribute.c \
  src/callstack/call_sites.c \
  src/callstack/callbacks.c \
  src/callstack/code_callers.c \
  src/callstack/cycle_evidence.c \
  src/callstack/cycle_model.c \
  src/callstack/cycle_model.h \
  src/callstack/cycles.c \
  src/callstack/cycles.h \
  src/callstack/flow_to_stacks.c \
  src/callstack/graph.c \
  src/callstack/graph.h \
  src/callstack/libraries.c \
  src/callstack/metric_flow.c \
  src/callstack/metric_flow.h \
  src/callstack/possible_calls.c \
  src/callstack/possible_calls.h \
  src/callstack/profiled_range.c \
  src/callstack/proved_ranges.c \
  src/callstack/run.c \
  src/callstack/run.h \
  src/callstack/split_functions.c \
  src/callstack/stack_mode.h \
  src/callstack/stack_queue.c \
  src/callstack/stack_queue.h \
  src/callstack/synth.c \
  src/callstack/synth.h \
  src/callstack/tuning.h
