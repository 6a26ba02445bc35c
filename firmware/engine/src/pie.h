// Assembler macros that the ESP32-S3's kernels share.
// clang-format off
.macro function name
  .align 4
  .global \name
  .type \name, @function
\name:
.endm

// Applies `operation` to each register and `by`.
.macro each operation, by, registers:vararg
  .irp register, \registers
    \operation \register, \register, \by
  .endr
.endm

// Applies `operation` to the registers two by two, leaving each result in the first.
.macro pairs operation, target, by, more:vararg
  \operation \target, \target, \by
  .ifnb \more
    pairs \operation, \more
  .endif
.endm
