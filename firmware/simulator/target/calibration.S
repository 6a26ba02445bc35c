// Loops that others have timed on boards. Each takes (first, second, bytes).
  .text

// Reads `first`, a cache line a turn.
  .align 4
  .global read_through
read_through:
  entry sp, 32
  srli a4, a4, 6
  loopnez a4, 1f
    ee.vld.128.ip q0, a2, 16
    ee.vld.128.ip q1, a2, 16
    ee.vld.128.ip q2, a2, 16
    ee.vld.128.ip q3, a2, 16
1:
  retw

// Multiplies two rows of int8, with each load placed so that nothing waits for it.
  .align 4
  .global dot_product
dot_product:
  entry sp, 32
  srli a4, a4, 7
  ee.zero.accx
  ee.vld.128.ip q0, a2, 16
  ee.vld.128.ip q1, a3, 16
  loopnez a4, 1f
    .rept 4
      ee.vld.128.ip q2, a2, 16
      ee.vmulas.s8.accx.ld.ip q3, a3, 16, q0, q1
      ee.vld.128.ip q0, a2, 16
      ee.vmulas.s8.accx.ld.ip q1, a3, 16, q2, q3
    .endr
1:
  rur.accx_0 a2
  retw
