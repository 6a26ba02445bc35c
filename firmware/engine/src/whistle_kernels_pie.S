// Whistle's kernels for the ESP32-S3's vector unit. See whistle_kernels.h for their contracts.
#ifdef __XTENSA__

#include "pie.h"

#define CODEBOOK_BITS 1024
#define SUMS_STRIDE 128

// The vector unit can't look bytes up, but it can gather words. So each byte of indices fetches its
// levels from the codebook's table, straight into q0-q3. They hold half a row there while every
// frame streams through q6 and q7.
#define table a2
#define indices a3
#define codes a4
#define frames a5
#define row_sums a6
#define sums_end a7
#define source a8
#define sum a9

// The next 16 bytes of indices are in q4. Fills four registers with their words, in that order.
.macro gather first, second, third, fourth
  ee.zero.q q5
  ee.vzip.8 q4, q5
  .irp lane, 0, 1, 2, 3
    ee.ldxq.32 \first, q4, table, \lane, \lane
    ee.ldxq.32 \second, q4, table, \lane, (\lane+4)
    ee.ldxq.32 \third, q5, table, \lane, \lane
    ee.ldxq.32 \fourth, q5, table, \lane, (\lane+4)
  .endr
.endm

// At four bits only the low half of each word is wanted.
.macro hold bits
  ee.vld.128.ip q4, indices, 16
  .if \bits == 2
    gather q0, q1, q2, q3
  .else
    gather q0, q6, q1, q7
    ee.vld.128.ip q4, indices, 16
    ee.vunzip.16 q0, q6
    ee.vunzip.16 q1, q7
    gather q2, q6, q3, q7
    ee.vunzip.16 q2, q6
    ee.vunzip.16 q3, q7
  .endif
.endm

.macro half_row bits, offset
  hold \bits
  addi source, codes, \offset
  ee.vld.128.ip q6, source, 16
  ee.vld.128.ip q7, source, 16
  mov sum, row_sums
  loop frames, .Lframes_done\@
    .if \offset
      ee.ld.accx.ip sum, 0
    .else
      ee.zero.accx
    .endif
    ee.vmulas.s8.accx.ld.ip q6, source, 16, q6, q0
    ee.vmulas.s8.accx.ld.ip q7, source, 80, q7, q1
    ee.vmulas.s8.accx.ld.ip q6, source, 16, q6, q2
    ee.vmulas.s8.accx.ld.ip q7, source, 16, q7, q3
    ee.st.accx.ip sum, SUMS_STRIDE
.Lframes_done\@:
.endm

// The decoder has one frame, so its sum can stay in ACCX and needs no loop.
.macro half_of_one bits, after
  hold \bits
  ee.vld.128.ip q6, codes, 16
  ee.vld.128.ip q7, codes, 16
  ee.vmulas.s8.accx.ld.ip q6, codes, 16, q6, q0
  ee.vmulas.s8.accx.ld.ip q7, codes, \after, q7, q1
  ee.vmulas.s8.accx q6, q2
  ee.vmulas.s8.accx q7, q3
.endm

.macro sum_rows bits
  beqi frames, 1, .Lone\@
.Lrow\@:
  half_row \bits, 0
  half_row \bits, 64
  addi row_sums, row_sums, 8
  bne row_sums, sums_end, .Lrow\@
  retw
.Lone\@:
  ee.zero.accx
  half_of_one \bits, 16
  half_of_one \bits, -112
  addi sum, row_sums, 8
  ee.st.accx.ip row_sums, 8
  bne sum, sums_end, .Lone\@
  retw
.endm

  .text

function oido_codebook_sums_pie
  entry sp, 32
  addmi a8, table, CODEBOOK_BITS
  l32i a8, a8, 0
  movi sums_end, SUMS_STRIDE
  add sums_end, row_sums, sums_end
  bnei a8, 2, .Lfour_bits
  sum_rows 2
.Lfour_bits:
  sum_rows 4
  .size oido_codebook_sums_pie, . - oido_codebook_sums_pie

// Each of QACC's eight lanes is a column. No sum comes near their 40 bits.
#define left a2
#define slab a3
#define out a4
#define rows a5
#define turns a6
#define slabs a7
#define next_left a8
#define next_right a9
#define rows_left a10
#define shift a11

function oido_fine_product_pie
  entry sp, 32
  movi shift, 1
  slli shift, shift, 14
  s16i shift, sp, 0
  ee.vldbc.16 q7, sp
  movi shift, 15
  srli turns, turns, 3
.Lslab:
  mov next_left, left
  mov rows_left, rows
.Lfine_row:
  mov next_right, slab
  ee.vld.128.ip q0, next_right, 16
  ee.mov.s16.qacc q7
  loop turns, .Ldepth_done
    ee.vld.128.ip q2, next_left, 16
    ee.vld.128.ip q1, next_right, 16
    .irp at, 0, 2, 4
      ee.vsmulas.s16.qacc.ld.incp q0, next_right, q0, q2, \at
      ee.vsmulas.s16.qacc.ld.incp q1, next_right, q1, q2, (\at+1)
    .endr
    ee.vsmulas.s16.qacc.ld.incp q0, next_right, q0, q2, 6
    ee.vsmulas.s16.qacc q1, q2, 7
.Ldepth_done:
  addi rows_left, rows_left, -1
  ee.srcmb.s16.qacc q3, shift, 0
  ee.vst.128.ip q3, out, 16
  bnez rows_left, .Lfine_row
  addi slab, next_right, -16
  addi slabs, slabs, -1
  bnez slabs, .Lslab
  retw
  .size oido_fine_product_pie, . - oido_fine_product_pie

#endif
