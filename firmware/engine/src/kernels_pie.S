// The product kernel for the ESP32-S3's vector unit. See kernels.h for its contract.
//
// A fused instruction multiplies two vectors and loads only one, so one operand has to stay in
// registers. A slice of up to 96 weights of one row is held in q0-q5 while every frame streams
// through q6 and q7. The sum of each (frame, row) passes between ACCX and `sums` once per slice.
// No sum comes near the 40 bits at which ACCX saturates.
#ifdef __XTENSA__

#include "pie.h"

#define BLOCK_CODES 0
#define BLOCK_MULTIPLIERS 4
#define BLOCK_SCALES 8
#define BLOCK_BIASES 12
#define BLOCK_COLUMNS 16
#define BLOCK_PAIRED 20
#define FRAMES_CODES 0
#define FRAMES_SCALES 4
#define FRAMES_STRIDE 8
#define FRAMES_COUNT 12
#define SUMS_STRIDE 128

#define SAVED_BLOCK 0
#define SAVED_FRAMES 4
#define SAVED_OUT 8
#define SAVED_OUT_STRIDE 12
#define SAVED_ADD 16
#define SAVED_SUMS 20
#define SAVED_FIRST_SUM 24
#define CONSTANT 28

#define BYTES 0
#define GROUPED 1
#define PAIRED 2

// While summing:
#define column a2       /* the slice's first */
#define slice_start a3  /* its place in the first frame */
#define weights a4
#define multipliers a5
#define row_step a6     /* from the slice's end to its start in the next row */
#define sum a7
#define count a8
#define jump a9         /* from a slice's last vector to the first to be loaded of the next frame */
#define source a10
#define sum_step a11    /* from a row's last sum to the next row's first */
#define sums_end a12
#define constant a13    /* the address of a byte that unpacking needs */
#define group_step a14  /* as `row_step`, for the multipliers */
#define spare a15

// Multiplies the slice's vector `index`, and loads the one that its register serves next. In an
// odd slice the next frame's first two vectors come in reverse, so that each keeps its register.
.macro multiply vectors, index, stream, held
  .if \index >= \vectors
  .elseif \index == \vectors - 3 || (\vectors < 3 && \index == \vectors - 1)
    ee.vmulas.s8.accx.ld.xp \stream, source, jump, \stream, \held
  .elseif (\vectors & 1) && \index == \vectors - 2
    ee.vmulas.s8.accx.ld.ip \stream, source, -16, \stream, \held
  .elseif (\vectors & 1) && \index == \vectors - 1
    ee.vmulas.s8.accx.ld.ip \stream, source, 32, \stream, \held
  .else
    ee.vmulas.s8.accx.ld.ip \stream, source, 16, \stream, \held
  .endif
.endm

.macro load vectors, index, held
  .if \index < \vectors
    ee.vld.128.ip \held, weights, 16
  .endif
.endm

// A byte times 16 is its low nibble in the place of the high one; shifted by SAR = 8, the high one.
.macro split vectors, index, held, following
  .if \index + 2 < \vectors
    ee.vmul.s8.ld.incp \following, weights, \held, \held, q7
  .elseif \index < \vectors
    ee.vmul.s8 \held, \held, q7
  .endif
.endm

// `high` holds 32 codes. Each is moved to a high nibble, multiplied, and shifted back by SAR = 4.
.macro unpack vectors, index, low, high, following
  .if \index < \vectors
    ee.vldbc.8.ip q7, multipliers, 1
    ee.vsl.32 \low, \high
    ee.andq \low, \low, q6
    ee.andq \high, \high, q6
    .if \index + 2 < \vectors
      ee.vmul.s8.ld.incp \following, weights, \low, \low, q7
    .else
      ee.vmul.s8 \low, \low, q7
    .endif
    ee.vmul.s8 \high, \high, q7
  .endif
.endm

.macro hold packing, vectors
  .if \packing == BYTES
    .irp index, 0, 1, 2, 3, 4, 5
      load \vectors, \index, q\index
    .endr
  .elseif \packing == PAIRED
    ee.vldbc.8 q7, constant
    load \vectors, 0, q0
    load \vectors, 1, q1
    split \vectors, 0, q0, q2
    split \vectors, 1, q1, q3
    split \vectors, 2, q2, q4
    split \vectors, 3, q3, q5
    split \vectors, 4, q4
    split \vectors, 5, q5
  .else
    ee.vld.128.ip q1, weights, 16
    ee.vldbc.8 q6, constant
    unpack \vectors, 0, q0, q1, q3
    unpack \vectors, 2, q2, q3, q5
    unpack \vectors, 4, q4, q5
    add multipliers, multipliers, group_step
  .endif
  add weights, weights, row_step
.endm

// One slice of every row.
.macro slice packing, vectors, first
  l32i spare, sp, SAVED_FRAMES
  l32i slice_start, spare, FRAMES_CODES
  l32i jump, spare, FRAMES_STRIDE
  l32i spare, sp, SAVED_BLOCK
  l32i sum, sp, SAVED_FIRST_SUM
  l32i row_step, spare, BLOCK_COLUMNS
  l32i weights, spare, BLOCK_CODES
  add slice_start, slice_start, column
  addi row_step, row_step, -16 * \vectors
  .if (\vectors & 1) && \vectors > 1
    addi jump, jump, 32 - 16 * \vectors
  .else
    addi jump, jump, 16 - 16 * \vectors
  .endif
  .if \packing == GROUPED
    l32i multipliers, spare, BLOCK_MULTIPLIERS
    srli group_step, row_step, 5
    srli row_step, row_step, 1
    srli spare, column, 5
    add multipliers, multipliers, spare
    srli spare, column, 1
    add weights, weights, spare
  .else
    add weights, weights, column
  .endif
.Lrow\@:
  hold \packing, \vectors
  mov source, slice_start
  .if \vectors == 1
    ee.vld.128.xp q6, source, jump
  .elseif \vectors == 2
    ee.vld.128.ip q6, source, 16
    ee.vld.128.xp q7, source, jump
  .else
    ee.vld.128.ip q6, source, 16
    ee.vld.128.ip q7, source, 16
  .endif
  loop count, .Lframes_done\@
    .if \first
      ee.zero.accx
    .else
      ee.ld.accx.ip sum, 0
    .endif
    multiply \vectors, 0, q6, q0
    multiply \vectors, 1, q7, q1
    multiply \vectors, 2, q6, q2
    multiply \vectors, 3, q7, q3
    multiply \vectors, 4, q6, q4
    multiply \vectors, 5, q7, q5
    ee.st.accx.ip sum, SUMS_STRIDE
.Lframes_done\@:
  add sum, sum, sum_step
  bne sum, sums_end, .Lrow\@
  addi column, column, 16 * \vectors
.endm

.macro first_slice packing, vectors, done
  .if \packing != GROUPED || \vectors % 2 == 0
    bnei source, \vectors, .Lother\@
    slice \packing, \vectors, 1
    j \done
.Lother\@:
  .endif
.endm

// The rows whose sums lie from SAVED_FIRST_SUM to `sums_end`. The first slice takes the odd
// vectors, so that whole slices finish each row.
.macro sum_rows packing
  l32i spare, sp, SAVED_BLOCK
  movi column, 0
  l32i source, spare, BLOCK_COLUMNS
  movi spare, 43  // x * 43 >> 8 is x / 6, up to 130
  srli source, source, 4
  addi jump, source, -1
  mull jump, jump, spare
  srli jump, jump, 8
  addx2 jump, jump, jump
  slli jump, jump, 1
  sub source, source, jump
  first_slice \packing, 6, .Lmore\@
  first_slice \packing, 5, .Lmore\@
  first_slice \packing, 3, .Lmore\@
  first_slice \packing, 4, .Lmore\@
  first_slice \packing, 2, .Lmore\@
  first_slice \packing, 1, .Lmore\@
.Lslice\@:
  slice \packing, 6, 0
.Lmore\@:
  l32i spare, sp, SAVED_BLOCK
  l32i spare, spare, BLOCK_COLUMNS
  bne column, spare, .Lslice\@
.endm

// While scaling, besides `count` and `sum`:
#define sums_stride a3
#define row_scales a2
#define row_biases a4
#define row_out a5
#define out_stride a6
#define frame_scales a9
#define target a10
#define row_sums a11

// Four rows at a time, because a float result takes four cycles.
.macro scale_rows add
.Lrows\@:
  ee.ldf.128.ip f11, f10, f9, f8, row_scales, 16
  ee.ldf.128.ip f15, f14, f13, f12, row_biases, 16
  l32i frame_scales, sp, SAVED_FRAMES
  mov sum, row_sums
  mov target, row_out
  l32i frame_scales, frame_scales, FRAMES_SCALES
  l32i a12, sum, 0
  l32i a13, sum, 8
  l32i a14, sum, 16
  l32i a15, sum, 24
  loop count, .Lframes_done\@
    float.s f0, a12, 0
    float.s f1, a13, 0
    float.s f2, a14, 0
    float.s f3, a15, 0
    lsip f4, frame_scales, 4
    add sum, sum, sums_stride
    mul.s f0, f0, f4
    mul.s f1, f1, f4
    mul.s f2, f2, f4
    mul.s f3, f3, f4
    mul.s f0, f0, f8
    mul.s f1, f1, f9
    mul.s f2, f2, f10
    mul.s f3, f3, f11
    .if \add
      ee.ldf.128.ip f7, f6, f5, f4, target, 0
    .endif
    add.s f0, f0, f12
    add.s f1, f1, f13
    add.s f2, f2, f14
    add.s f3, f3, f15
    .if \add
      add.s f0, f0, f4
      add.s f1, f1, f5
      add.s f2, f2, f6
      add.s f3, f3, f7
    .endif
    l32i a12, sum, 0
    l32i a13, sum, 8
    l32i a14, sum, 16
    l32i a15, sum, 24
    ee.stf.128.xp f3, f2, f1, f0, target, out_stride
.Lframes_done\@:
  l32i a12, sp, SAVED_SUMS
  addi row_sums, row_sums, 32
  addi row_out, row_out, 16
  add a12, a12, sums_stride
  bne row_sums, a12, .Lrows\@
  retw
.endm

  .text

function oido_product_pie
  entry sp, 64
  s32i a2, sp, SAVED_BLOCK
  s32i a3, sp, SAVED_FRAMES
  s32i a4, sp, SAVED_OUT
  s32i a5, sp, SAVED_OUT_STRIDE
  s32i a6, sp, SAVED_ADD
  s32i sum, sp, SAVED_SUMS
  s32i sum, sp, SAVED_FIRST_SUM
  l32i count, a3, FRAMES_COUNT
  l32i multipliers, a2, BLOCK_MULTIPLIERS
  l32i source, a2, BLOCK_PAIRED
  addi constant, sp, CONSTANT
  slli spare, count, 7
  movi sum_step, 8
  sub sum_step, sum_step, spare
  addi sums_end, sum, SUMS_STRIDE / 2
  bnez source, .Lpaired
  addi sums_end, sums_end, SUMS_STRIDE / 2
  bnez multipliers, .Lgrouped
  sum_rows BYTES
  j .Lscale

.Lgrouped:
  movi spare, 0xF0
  s8i spare, constant, 0
  ssai 4
  sum_rows GROUPED
  j .Lscale

.Lpaired:
  movi spare, 16
  s8i spare, constant, 0
  ssai 0
.Lhalf:
  sum_rows PAIRED
  l32i spare, sp, SAVED_FIRST_SUM
  l32i source, sp, SAVED_SUMS
  bne spare, source, .Lscale
  s32i sums_end, sp, SAVED_FIRST_SUM
  addi sums_end, sums_end, SUMS_STRIDE / 2
  ssai 8
  j .Lhalf

.Lscale:
  l32i a12, sp, SAVED_BLOCK
  l32i a13, sp, SAVED_ADD
  movi sums_stride, SUMS_STRIDE
  l32i row_sums, sp, SAVED_SUMS
  l32i out_stride, sp, SAVED_OUT_STRIDE
  l32i row_out, sp, SAVED_OUT
  l32i row_scales, a12, BLOCK_SCALES
  l32i row_biases, a12, BLOCK_BIASES
  slli out_stride, out_stride, 2
  bnez a13, .Ladding
  scale_rows 0
.Ladding:
  scale_rows 1
  .size oido_product_pie, . - oido_product_pie

#endif
