// The ESP32-S3's twins of the loops in filters.c. QACC holds eight sums of 40 bits.
#ifdef __XTENSA__

#include "pie.h"

  .text

// a2: rows, a3: weights, a4: out, a5: channels, a6: taps.
function oido_depthwise_pie
  entry sp, 32
  slli a7, a5, 1
  add a5, a4, a7
  srli a10, a6, 1
  movi a11, 15
1:
  mov a8, a2
  mov a9, a3
  ee.vld.128.xp q0, a8, a7
  ee.vld.128.xp q1, a9, a7
  ee.zero.qacc
  loopnez a10, 2f
    ee.vld.128.xp q2, a8, a7
    ee.vmulas.s16.qacc.ld.xp q3, a9, a7, q0, q1
    ee.vld.128.xp q0, a8, a7
    ee.vmulas.s16.qacc.ld.xp q1, a9, a7, q2, q3
2:
  addi a2, a2, 16
  bbci a6, 0, 3f
  ee.vmulas.s16.qacc q0, q1
3:
  addi a3, a3, 16
  ee.srcmb.s16.qacc q4, a11, 0
  ee.vst.128.ip q4, a4, 16
  bne a4, a5, 1b
  retw
  .size oido_depthwise_pie, . - oido_depthwise_pie

// a2: patch, a3: weights, a4: out, a5: channels.
function oido_spread_pie
  entry sp, 32
  ee.vld.128.ip q6, a2, 16
  ee.vld.128.ip q7, a2, 0
  ee.vld.128.ip q0, a3, 16
  ee.vld.128.ip q1, a3, 16
  ee.zero.q q5
  srli a5, a5, 3
  movi a6, 15
  loopnez a5, 1f
    ee.zero.qacc
    .irp tap, 0, 2, 4, 6
      ee.vsmulas.s16.qacc.ld.incp q0, a3, q0, q6, \tap
      ee.vsmulas.s16.qacc.ld.incp q1, a3, q1, q6, (\tap+1)
    .endr
    ee.vsmulas.s16.qacc.ld.incp q0, a3, q0, q7, 0
    ee.vsmulas.s16.qacc.ld.incp q1, a3, q1, q7, 1
    ee.srcmb.s16.qacc q2, a6, 0
    ee.vmax.s16 q2, q2, q5
    ee.vst.128.ip q2, a4, 16
1:
  retw
  .size oido_spread_pie, . - oido_spread_pie

// a2: row, a3: count.
function oido_highest_pie
  entry sp, 32
  ee.zero.q q2
  ee.vld.128.ip q0, a2, 16
  ee.vld.128.ip q1, a2, 16
  srli a3, a3, 4
  loopnez a3, 1f
    nop
    ee.vmax.s16.ld.incp q0, a2, q2, q2, q0
    ee.vmax.s16.ld.incp q1, a2, q2, q2, q1
1:
  .rept 3
    mv.qr q3, q2
    ee.vunzip.16 q2, q3
    ee.vmax.s16 q2, q2, q3
  .endr
  ee.movi.32.a q2, a2, 0
  extui a2, a2, 0, 16
  retw
  .size oido_highest_pie, . - oido_highest_pie

// a2: row, a3: codes, a4: count, a5: gain, a6: shift. The codes are the sums' high bytes.
function oido_narrow_pie
  entry sp, 48
  movi a7, 128
  s16i a5, sp, 0
  s16i a7, sp, 2
  addi a7, sp, 2
  ee.vldbc.16 q6, sp
  ee.vldbc.16 q7, a7
  ssr a6
  ee.vld.128.ip q0, a2, 16
  srli a4, a4, 4
  loopnez a4, 1f
    ee.vld.128.ip q1, a2, 16
    ee.vmul.s16.ld.incp q0, a2, q2, q0, q6
    ee.vmul.s16 q3, q1, q6
    ee.vadds.s16 q2, q2, q7
    ee.vadds.s16 q3, q3, q7
    ee.vunzip.8 q2, q3
    ee.vst.128.ip q3, a3, 16
1:
  retw
  .size oido_narrow_pie, . - oido_narrow_pie

#endif
