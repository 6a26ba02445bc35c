// The ESP32-S3's twins of the busiest loops in rows.c. Each loop starts on the next turn's data
// while the last results are on their way, and so reads up to 32 bytes past the end of its row.
#ifdef __XTENSA__

#include "pie.h"

  .text

// The places in a curve of f0 to f3, into a8 to a11.
.macro places
  trunc.s a8, f0, 4
  trunc.s a9, f1, 4
  trunc.s a10, f2, 4
  trunc.s a11, f3, 4
.endm

// From those, and the curve's middle in a2: slope * x into f4 to f7, and intercepts into f8 to f11.
.macro pieces
  each clamps, 7, a8, a9, a10, a11
  each addx8, a2, a8, a9, a10, a11
  ee.ldf.64.ip f8, f4, a8, 0
  ee.ldf.64.ip f9, f5, a9, 0
  ee.ldf.64.ip f10, f6, a10, 0
  ee.ldf.64.ip f11, f7, a11, 0
  pairs mul.s, f4, f0, f5, f1, f6, f2, f7, f3
.endm

// a2: the middle of the curve, a3: row, a4: count.
function oido_curve_pie
  entry sp, 32
  mov a5, a3
  ee.ldf.128.ip f3, f2, f1, f0, a5, 16
  srli a4, a4, 2
  places
  loopnez a4, 1f
    pieces
    ee.ldf.128.ip f3, f2, f1, f0, a5, 16
    pairs add.s, f4, f8, f5, f9, f6, f10, f7, f11
    places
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

// a2: row, a3: count, a4: moments.
function oido_moments_pie
  entry sp, 32
  movi a5, 0
  .irp lane, f8, f9, f10, f11, f12, f13, f14, f15
    wfr \lane, a5
  .endr
  ee.ldf.128.ip f3, f2, f1, f0, a2, 16
  srli a3, a3, 2
  loopnez a3, 1f
    mul.s f4, f0, f0
    mul.s f5, f1, f1
    mul.s f6, f2, f2
    mul.s f7, f3, f3
    pairs add.s, f8, f0, f9, f1, f10, f2, f11, f3
    ee.ldf.128.ip f3, f2, f1, f0, a2, 16
    pairs add.s, f12, f4, f13, f5, f14, f6, f15, f7
1:
  ee.stf.128.ip f11, f10, f9, f8, a4, 16
  ee.stf.128.ip f15, f14, f13, f12, a4, 16
  retw
  .size oido_moments_pie, . - oido_moments_pie

// a2: norm, a3: row, a4: out, a5: count, a6: mean, a7: scale.
function oido_standardize_pie
  entry sp, 32
  wfr f14, a6
  wfr f15, a7
  l32i a6, a2, 0
  l32i a7, a2, 4
  ee.ldf.128.ip f3, f2, f1, f0, a3, 16
  srli a5, a5, 2
  each sub.s, f14, f0, f1, f2, f3
  loopnez a5, 1f
    mul.s f4, f0, f15
    mul.s f5, f1, f15
    mul.s f6, f2, f15
    mul.s f7, f3, f15
    ee.ldf.128.ip f11, f10, f9, f8, a6, 16
    ee.ldf.128.ip f3, f2, f1, f0, a3, 16
    pairs mul.s, f4, f8, f5, f9, f6, f10, f7, f11
    ee.ldf.128.ip f11, f10, f9, f8, a7, 16
    sub.s f0, f0, f14
    pairs add.s, f4, f8, f5, f9, f6, f10, f7, f11
    each sub.s, f14, f1, f2, f3
    ee.stf.128.ip f7, f6, f5, f4, a4, 16
1:
  retw
  .size oido_standardize_pie, . - oido_standardize_pie

// a2: row, a3: count.
function oido_largest_bits_pie
  entry sp, 32
  ee.vld.128.ip q1, a2, 0
  ee.vld.128.ip q2, a2, 0
  ee.vld.128.ip q0, a2, 16
  srli a3, a3, 2
  loopnez a3, 1f
    ee.vmax.s32 q1, q1, q0
    ee.vmin.s32.ld.incp q0, a2, q2, q2, q0
1:
  .rept 2
    mv.qr q3, q1
    mv.qr q4, q2
    ee.vunzip.32 q1, q3
    ee.vunzip.32 q2, q4
    ee.vmax.s32 q1, q1, q3
    ee.vmin.s32 q2, q2, q4
  .endr
  ee.movi.32.a q1, a2, 0
  ee.movi.32.a q2, a3, 0
  movltz a2, a3, a2
  retw
  .size oido_largest_bits_pie, . - oido_largest_bits_pie

// a2: the middle of the curve, a3: scores, a4: weights, a5: count, a6: shift, a7: sums.
function oido_weigh_pie
  entry sp, 32
  s32i a6, sp, 0
  movi a6, 0
  .irp lane, f12, f13, f14, f15
    wfr \lane, a6
  .endr
  mov a6, a3
  ee.ldf.128.ip f3, f2, f1, f0, a6, 16
  lsi f8, sp, 0
  srli a5, a5, 2
  each add.s, f8, f0, f1, f2, f3
  places
  loopnez a5, 1f
    pieces
    ee.ldf.128.ip f3, f2, f1, f0, a6, 16
    pairs add.s, f4, f8, f5, f9, f6, f10, f7, f11
    lsi f8, sp, 0
    pairs add.s, f12, f4, f13, f5, f14, f6, f15, f7
    each add.s, f8, f0, f1, f2, f3
    ee.ldf.128.ip f11, f10, f9, f8, a4, 16
    trunc.s a8, f0, 4
    pairs mul.s, f4, f8, f5, f9, f6, f10, f7, f11
    trunc.s a9, f1, 4
    trunc.s a10, f2, 4
    trunc.s a11, f3, 4
    ee.stf.128.ip f7, f6, f5, f4, a3, 16
1:
  ee.stf.128.ip f15, f14, f13, f12, a7, 0
  retw
  .size oido_weigh_pie, . - oido_weigh_pie

// a2 and a3 are read, combined by `operation` in f8 to f11, passed to `finish` and written to `out`.
.macro combine operation, out, count, finish
  srli \count, \count, 2
  ee.ldf.128.ip f3, f2, f1, f0, a2, 16
  ee.ldf.128.ip f7, f6, f5, f4, a3, 16
  loopnez \count, 1f
    \operation f8, f0, f4
    \operation f9, f1, f5
    \operation f10, f2, f6
    \operation f11, f3, f7
    \finish
    ee.ldf.128.ip f3, f2, f1, f0, a2, 16
    ee.ldf.128.ip f7, f6, f5, f4, a3, 16
    ee.stf.128.ip f11, f10, f9, f8, \out, 16
1:
  retw
.endm

.macro scale
  each mul.s, f15, f8, f9, f10, f11
.endm

.macro add_old
  ee.ldf.128.ip f15, f14, f13, f12, a4, 0
  pairs add.s, f8, f12, f9, f13, f10, f14, f11, f15
.endm

// a4: scale, a5: out, a6: count.
function oido_add_pie
  entry sp, 32
  wfr f15, a4
  combine add.s, a5, a6, scale
  .size oido_add_pie, . - oido_add_pie

// a4: out, a5: count.
function oido_multiply_pie
  entry sp, 32
  combine mul.s, a4, a5
  .size oido_multiply_pie, . - oido_multiply_pie

function oido_multiply_add_pie
  entry sp, 32
  combine mul.s, a4, a5, add_old
  .size oido_multiply_add_pie, . - oido_multiply_add_pie

#endif
