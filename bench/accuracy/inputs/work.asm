; SPDX-License-Identifier: GPL-3.0-or-later
; Nested macros, expressions and jumps.
%define slot(n) [rsp + 8 * ((n) % 16)]
%define mix(a, b) (((a) * 31 + (b)) & 0xffff)
%macro step 2
  mov %1, slot(%2)
  add %1, mix(%2, n + 7)
  %if (%2) % 3 == 0
    jz %%skip
    imul %1, slot(%2 + 1)
  %%skip:
  %endif
%endmacro
%assign n 0
%rep 4000
function %+ n:
  step rax, n
  step rcx, n + 1
  step rdx, 2 * n
  ret
  %assign n n + 1
%endrep
