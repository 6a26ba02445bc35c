// The product kernel for the ESP32-S3's vector unit. See kernels.h for its contract.
//
// A fused instruction multiplies two vectors and loads only one, so one operand has to stay in
// registers. A slice of up to 96 weights of one row is held in q0-q5 while every frame streams
// through q6 and q7. The sum of each (frame, row) passes between ACCX and `sums` once per slice.
// No sum comes near the 40 bits at which ACCX saturates.
#ifdef __XTENSA__

#define BLOCK_CODES 0
#define BLOCK_MULTIPLIERS 4
#define BLOCK_SCALES 8
#define BLOCK_BIASES 12
#define BLOCK_COLUMNS 16
#define FRAMES_CODES 0
#define FRAMES_SCALES 4
#define FRAMES_STRIDE 8
#define FRAMES_COUNT 12
#define SUMS_STRIDE 128

#define SAVED_BLOCK 0
#define SAVED_OUT 4
#define SAVED_OUT_STRIDE 8
#define SAVED_ADD 12
#define SAVED_SUMS_END 16
#define SAVED_COLUMNS 20
#define NIBBLE_MASK 24

// While summing:
#define slice_start a2  /* the slice's place in the first frame */
#define frames a3
#define weights a4
#define multipliers a5
#define columns_left a6
#define row_sums a7
#define count a8
#define jump a9         /* from a slice's last vector to its first in the next frame */
#define source a10
#define sum a11
#define stride a12
#define mask a13
#define spare a14

// Loads one vector of the frames; after a slice's last, moves on to the next frame.
.macro multiply stream, held, last
  .if \last
    ee.vmulas.s8.accx.ld.xp \stream, source, jump, \stream, \held
  .else
    ee.vmulas.s8.accx.ld.ip \stream, source, 16, \stream, \held
  .endif
.endm

// `high` holds 32 codes. Each is moved to a high nibble, multiplied, and shifted back by SAR = 4.
.macro unpack low, high, following
  ee.vldbc.8.ip q7, multipliers, 1
  ee.vsl.32 \low, \high
  ee.andq \low, \low, q6
  ee.andq \high, \high, q6
  .ifb \following
    ee.vmul.s8 \low, \low, q7
  .else
    ee.vmul.s8.ld.incp \following, weights, \low, \low, q7
  .endif
  ee.vmul.s8 \high, \high, q7
.endm

.macro hold bits, vectors
  .if \bits == 8
    ee.vld.128.ip q0, weights, 16
    ee.vld.128.ip q1, weights, 16
    .if \vectors > 2
      ee.vld.128.ip q2, weights, 16
      ee.vld.128.ip q3, weights, 16
    .endif
    .if \vectors > 4
      ee.vld.128.ip q4, weights, 16
      ee.vld.128.ip q5, weights, 16
    .endif
  .else
    ee.vld.128.ip q1, weights, 16
    ee.vldbc.8 q6, mask
    .if \vectors == 2
      unpack q0, q1
    .elseif \vectors == 4
      unpack q0, q1, q3
      unpack q2, q3
    .else
      unpack q0, q1, q3
      unpack q2, q3, q5
      unpack q4, q5
    .endif
  .endif
.endm

.macro slice bits, vectors, first
  hold \bits, \vectors
  mov source, slice_start
  addi jump, stride, 16 - 16 * \vectors
  ee.vld.128.ip q6, source, 16
  .if \vectors == 2
    ee.vld.128.xp q7, source, jump
  .else
    ee.vld.128.ip q7, source, 16
  .endif
  mov sum, row_sums
  loop count, .Lframes_done\@
    .if \first
      ee.zero.accx
    .else
      ee.ld.accx.ip sum, 0
    .endif
    multiply q6, q0, 0
    multiply q7, q1, (\vectors<6)
    .if \vectors > 2
      multiply q6, q2, 0
      multiply q7, q3, (\vectors==6)
    .endif
    .if \vectors > 4
      multiply q6, q4, 0
      multiply q7, q5, 0
    .endif
    ee.st.accx.ip sum, SUMS_STRIDE
.Lframes_done\@:
  addi slice_start, slice_start, 16 * \vectors
  addi columns_left, columns_left, -16 * \vectors
.endm

// Each row begins with its odd 32 or 64 columns, if it has any, so that whole slices finish it.
.macro sum_rows bits, first_vectors
.Lrow\@:
  l32i slice_start, frames, FRAMES_CODES
  l32i columns_left, sp, SAVED_COLUMNS
  slice \bits, \first_vectors, 1
  beqz columns_left, .Lrow_done\@
.Lslice\@:
  slice \bits, 6, 0
  bnez columns_left, .Lslice\@
.Lrow_done\@:
  l32i spare, sp, SAVED_SUMS_END
  addi row_sums, row_sums, 8
  bne row_sums, spare, .Lrow\@
  j .Lscale
.endm

.macro sum_block bits
  bnez spare, .Lnot_six\@
  sum_rows \bits, 6
.Lnot_six\@:
  bnei spare, 32, .Lfour\@
  sum_rows \bits, 2
.Lfour\@:
  sum_rows \bits, 4
.endm

// While scaling, besides `frames`, `row_sums`, `count` and `sum`:
#define row_scales a2
#define row_biases a4
#define row_out a5
#define out_stride a6
#define frame_scales a9
#define target a10

// Four rows at a time, because a float result takes four cycles.
.macro scale_rows add
.Lrows\@:
  ee.ldf.128.ip f11, f10, f9, f8, row_scales, 16
  ee.ldf.128.ip f15, f14, f13, f12, row_biases, 16
  l32i frame_scales, frames, FRAMES_SCALES
  mov sum, row_sums
  mov target, row_out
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
    addi sum, sum, SUMS_STRIDE / 2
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
    addi sum, sum, SUMS_STRIDE / 2
    l32i a12, sum, 0
    l32i a13, sum, 8
    l32i a14, sum, 16
    l32i a15, sum, 24
    ee.stf.128.xp f3, f2, f1, f0, target, out_stride
.Lframes_done\@:
  l32i a12, sp, SAVED_SUMS_END
  addi row_sums, row_sums, 32
  addi row_out, row_out, 16
  bne row_sums, a12, .Lrows\@
  retw
.endm

  .text
  .align 4
  .global oido_product_pie
  .type oido_product_pie, @function
oido_product_pie:
  entry sp, 64
  s32i a2, sp, SAVED_BLOCK
  s32i a4, sp, SAVED_OUT
  s32i a5, sp, SAVED_OUT_STRIDE
  s32i a6, sp, SAVED_ADD
  movi spare, SUMS_STRIDE
  add spare, row_sums, spare
  s32i spare, sp, SAVED_SUMS_END
  movi spare, 0xF0
  addi mask, sp, NIBBLE_MASK
  s8i spare, mask, 0
  l32i columns_left, a2, BLOCK_COLUMNS
  l32i weights, a2, BLOCK_CODES
  l32i multipliers, a2, BLOCK_MULTIPLIERS
  l32i count, frames, FRAMES_COUNT
  l32i stride, frames, FRAMES_STRIDE
  s32i columns_left, sp, SAVED_COLUMNS
  movi spare, 96
  remu spare, columns_left, spare
  ssai 4
  bnez multipliers, .Lfour_bits
  sum_block 8
.Lfour_bits:
  sum_block 4

.Lscale:
  l32i a12, sp, SAVED_BLOCK
  l32i a13, sp, SAVED_ADD
  l32i out_stride, sp, SAVED_OUT_STRIDE
  l32i row_out, sp, SAVED_OUT
  l32i row_scales, a12, BLOCK_SCALES
  l32i row_biases, a12, BLOCK_BIASES
  slli out_stride, out_stride, 2
  addi row_sums, row_sums, -SUMS_STRIDE
  bnez a13, .Ladding
  scale_rows 0
.Ladding:
  scale_rows 1
  .size oido_product_pie, . - oido_product_pie

#endif
