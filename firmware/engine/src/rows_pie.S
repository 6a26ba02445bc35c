// The ESP32-S3's twins of the busiest loops in rows.c. Each loop starts on the next turn's data
// while the last results are on their way, and so reads up to 32 bytes past the end of its row.
#ifdef __XTENSA__

#include "pie.h"

  .text

// a2: the middle of the curve, a3: row, a4: count.
function oido_curve_pie
  entry sp, 32
  mov a5, a3
  ee.ldf.128.ip f3, f2, f1, f0, a5, 16
  srli a4, a4, 2
  trunc.s a8, f0, 4
  trunc.s a9, f1, 4
  trunc.s a10, f2, 4
  trunc.s a11, f3, 4
  loopnez a4, 1f
    clamps a8, a8, 7
    clamps a9, a9, 7
    clamps a10, a10, 7
    clamps a11, a11, 7
    addx8 a8, a8, a2
    addx8 a9, a9, a2
    addx8 a10, a10, a2
    addx8 a11, a11, a2
    ee.ldf.64.ip f8, f4, a8, 0
    ee.ldf.64.ip f9, f5, a9, 0
    ee.ldf.64.ip f10, f6, a10, 0
    ee.ldf.64.ip f11, f7, a11, 0
    mul.s f4, f0, f4
    mul.s f5, f1, f5
    mul.s f6, f2, f6
    mul.s f7, f3, f7
    ee.ldf.128.ip f3, f2, f1, f0, a5, 16
    add.s f4, f4, f8
    add.s f5, f5, f9
    add.s f6, f6, f10
    add.s f7, f7, f11
    trunc.s a8, f0, 4
    trunc.s a9, f1, 4
    trunc.s a10, f2, 4
    trunc.s a11, f3, 4
    ee.stf.128.ip f7, f6, f5, f4, a3, 16
1:
  retw
  .size oido_curve_pie, . - oido_curve_pie

// a2: row, a3: count.
function oido_peak_bits_pie
  entry sp, 32
  movi a4, -1
  srli a4, a4, 1
  s32i a4, sp, 0
  ee.vldbc.32 q7, sp
  ee.zero.q q6
  ee.vld.128.ip q0, a2, 16
  ee.vld.128.ip q1, a2, 16
  srli a3, a3, 3
  loopnez a3, 1f
    ee.andq q2, q0, q7
    ee.andq q3, q1, q7
    ee.vmax.s32.ld.incp q0, a2, q6, q6, q2
    ee.vmax.s32.ld.incp q1, a2, q6, q6, q3
1:
  ee.movi.32.a q6, a2, 0
  ee.movi.32.a q6, a3, 1
  ee.movi.32.a q6, a4, 2
  ee.movi.32.a q6, a5, 3
  max a2, a2, a3
  max a4, a4, a5
  max a2, a2, a4
  retw
  .size oido_peak_bits_pie, . - oido_peak_bits_pie

// a2: row, a3: codes, a4: count, a5: gain. Sums pass through the stack to reach the vector unit,
// which picks out their low bytes.
function oido_round_row_pie
  entry sp, 96
  wfr f14, a5
  movi a5, 0x4B4  // OIDO_ROUNDER_BITS
  slli a5, a5, 20
  wfr f15, a5
  srli a4, a4, 4
  mov a6, sp
  ee.ldf.128.ip f3, f2, f1, f0, a2, 16
  loopnez a4, 1f
    each mul.s, f14, f0, f1, f2, f3
    ee.ldf.128.ip f7, f6, f5, f4, a2, 16
    each add.s, f15, f0, f1, f2, f3
    each mul.s, f14, f4, f5, f6, f7
    ee.stf.128.ip f3, f2, f1, f0, a6, 16
    ee.ldf.128.ip f3, f2, f1, f0, a2, 16
    each add.s, f15, f4, f5, f6, f7
    each mul.s, f14, f0, f1, f2, f3
    ee.stf.128.ip f7, f6, f5, f4, a6, 16
    ee.ldf.128.ip f7, f6, f5, f4, a2, 16
    each add.s, f15, f0, f1, f2, f3
    each mul.s, f14, f4, f5, f6, f7
    ee.stf.128.ip f3, f2, f1, f0, a6, -32
    each add.s, f15, f4, f5, f6, f7
    ee.vld.128.ip q0, a6, 16
    ee.vld.128.ip q1, a6, 16
    ee.vld.128.ip q2, a6, 16
    ee.stf.128.ip f7, f6, f5, f4, a6, 0
    ee.vld.128.ip q3, a6, -48
    ee.vunzip.16 q0, q1
    ee.vunzip.16 q2, q3
    ee.vunzip.8 q0, q2
    ee.ldf.128.ip f3, f2, f1, f0, a2, 16
    ee.vst.128.ip q0, a3, 16
1:
  retw
  .size oido_round_row_pie, . - oido_round_row_pie

// a2: values, a3: gates, a4: out, a5: count. Sums pass through the stack, as above.
function oido_gate_pie
  entry sp, 64
  movi a7, 0x4B4  // OIDO_ROUNDER_BITS
  slli a7, a7, 20
  wfr f15, a7
  addmi a7, a7, -32768
  s32i a7, sp, 0
  ee.vldbc.32 q6, sp
  movi a8, -1
  extui a8, a8, 0, 16
  add a7, a7, a8
  s32i a7, sp, 0
  ee.vldbc.32 q7, sp
  srli a5, a5, 3
  mov a6, sp
  loopnez a5, 1f
    nop
    ee.ldf.128.ip f3, f2, f1, f0, a2, 16
    ee.ldf.128.ip f11, f10, f9, f8, a3, 16
    ee.ldf.128.ip f7, f6, f5, f4, a2, 16
    pairs mul.s, f0, f8, f1, f9, f2, f10, f3, f11
    ee.ldf.128.ip f11, f10, f9, f8, a3, 16
    each add.s, f15, f0, f1, f2, f3
    pairs mul.s, f4, f8, f5, f9, f6, f10, f7, f11
    each add.s, f15, f4, f5, f6, f7
    ee.stf.128.ip f3, f2, f1, f0, a6, 0
    ee.vld.128.ip q0, a6, 0
    ee.stf.128.ip f7, f6, f5, f4, a6, 0
    ee.vld.128.ip q1, a6, 0
    ee.vmax.s32 q0, q0, q6
    ee.vmax.s32 q1, q1, q6
    ee.vmin.s32 q0, q0, q7
    ee.vmin.s32 q1, q1, q7
    ee.vunzip.16 q0, q1
    ee.vst.128.ip q0, a4, 16
1:
  retw
  .size oido_gate_pie, . - oido_gate_pie

// a2: row, a3: scales, a4: biases, a5: out, a6: count.
function oido_widen_pie
  entry sp, 32
  srli a6, a6, 2
  l16si a8, a2, 0
  l16si a9, a2, 2
  l16si a10, a2, 4
  l16si a11, a2, 6
  loopnez a6, 1f
    float.s f0, a8, 0
    float.s f1, a9, 0
    float.s f2, a10, 0
    float.s f3, a11, 0
    ee.ldf.128.ip f7, f6, f5, f4, a3, 16
    ee.ldf.128.ip f11, f10, f9, f8, a4, 16
    pairs mul.s, f0, f4, f1, f5, f2, f6, f3, f7
    pairs add.s, f0, f8, f1, f9, f2, f10, f3, f11
    l16si a8, a2, 8
    l16si a9, a2, 10
    l16si a10, a2, 12
    l16si a11, a2, 14
    addi a2, a2, 8
    ee.stf.128.ip f3, f2, f1, f0, a5, 16
1:
  retw
  .size oido_widen_pie, . - oido_widen_pie

#endif
