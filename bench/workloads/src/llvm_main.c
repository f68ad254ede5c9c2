/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A small -pg main that builds, optimises and compiles IR with LLVM (which has
 * no mcount calls).  */
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
static void
add_function (LLVMModuleRef m, int k)
{
  char name[32];
  sprintf (name, "f%d", k);
  LLVMTypeRef t = LLVMInt64Type (), p[2] = { t, t };
  LLVMValueRef f = LLVMAddFunction (m, name, LLVMFunctionType (t, p, 2, 0)),
               a = LLVMGetParam (f, 0), c = LLVMGetParam (f, 1);
  LLVMBuilderRef b = LLVMCreateBuilder ();
  LLVMPositionBuilderAtEnd (b, LLVMAppendBasicBlock (f, ""));
  for (int i = 0; i < 40; i++)
    {
      a = LLVMBuildXor (
          b, LLVMBuildMul (b, a, LLVMConstInt (t, 2 * (i + k) + 3, 0), ""), c,
          "");
      c = LLVMBuildAdd (
          b, c, LLVMBuildLShr (b, a, LLVMConstInt (t, i % 13 + 1, 0), ""), "");
    }
  LLVMBuildRet (b, c);
  LLVMDisposeBuilder (b);
}
static size_t
compile (const char *triple)
{
  LLVMTargetRef t;
  char *e;
  LLVMMemoryBufferRef o;
  if (LLVMGetTargetFromTriple (triple, &t, &e))
    abort ();
  LLVMTargetMachineRef tm
      = LLVMCreateTargetMachine (t, triple, "", "", LLVMCodeGenLevelDefault,
                                 LLVMRelocDefault, LLVMCodeModelDefault);
  LLVMModuleRef m = LLVMModuleCreateWithName ("m");
  LLVMSetTarget (m, triple);
  for (int k = 0; k < 100; k++)
    add_function (m, k);
  LLVMRunPasses (m, "default<O2>", tm, LLVMCreatePassBuilderOptions ());
  if (LLVMTargetMachineEmitToMemoryBuffer (tm, m, LLVMObjectFile, &e, &o))
    abort ();
  return LLVMGetBufferSize (o);
}
int
main (void)
{
  size_t n = 0;
  LLVMInitializeAllTargetInfos ();
  LLVMInitializeAllTargets ();
  LLVMInitializeAllTargetMCs ();
  LLVMInitializeAllAsmPrinters ();
  for (int r = 0; r < 4; r++)
    n += compile ("x86_64-linux-gnu") + compile ("aarch64-linux-gnu");
  printf ("%zu\n", n);
  return 0;
}
