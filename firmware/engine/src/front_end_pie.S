// The ESP32-S3's twin of the transform in front_end.c, with its operations in the same order.
#ifdef __XTENSA__

#include "pie.h"

#define QUARTER_BYTES 512

#define x a2
#define y a3
#define run a4
#define w1 a5
#define w2 a6
#define w3 a7
#define x_step a8
#define x_back a9
#define y_step a10
#define y_back a11
#define x_end a12

// The four products of (re, im) and a twiddle: two into the spares, and two over the twiddle.
.macro products re, im, by_re, by_im, spare_re, spare_im
  mul.s \spare_re, \re, \by_re
  mul.s \spare_im, \re, \by_im
  mul.s \by_im, \im, \by_im
  mul.s \by_re, \im, \by_re
.endm

  .text

function oido_transform_pass_pie
  entry sp, 32
  mov w2, w1
  mov w3, w1
  movi x_step, QUARTER_BYTES
  movi x_back, 8 - 3 * QUARTER_BYTES
  add x_end, x, x_step
  slli y_step, run, 3
  addx2 a13, y_step, y_step
  movi y_back, 8
  sub y_back, y_back, a13
1:
  loop run, 2f
    ee.ldf.64.xp f1, f0, x, x_step
    ee.ldf.64.xp f3, f2, x, x_step
    ee.ldf.64.xp f5, f4, x, x_step
    ee.ldf.64.xp f7, f6, x, x_back
    add.s f8, f0, f4   // even
    add.s f9, f1, f5
    add.s f10, f2, f6  // odd
    add.s f11, f3, f7
    sub.s f0, f0, f4   // across
    sub.s f1, f1, f5
    sub.s f4, f3, f7   // turned
    sub.s f5, f6, f2
    add.s f2, f8, f10
    add.s f3, f9, f11
    add.s f6, f0, f4
    add.s f7, f1, f5
    sub.s f8, f8, f10
    sub.s f9, f9, f11
    sub.s f0, f0, f4
    sub.s f1, f1, f5
    ee.stf.64.xp f3, f2, y, y_step
    ee.ldf.64.ip f11, f10, w1, 0
    ee.ldf.64.ip f13, f12, w2, 0
    ee.ldf.64.ip f15, f14, w3, 0
    products f6, f7, f10, f11, f2, f3
    products f8, f9, f12, f13, f4, f5
    products f0, f1, f14, f15, f6, f7
    sub.s f2, f2, f11
    add.s f3, f3, f10
    sub.s f4, f4, f13
    add.s f5, f5, f12
    sub.s f6, f6, f15
    add.s f7, f7, f14
    ee.stf.64.xp f3, f2, y, y_step
    ee.stf.64.xp f5, f4, y, y_step
    ee.stf.64.xp f7, f6, y, y_back
2:
  add y, y, a13
  addx2 w1, y_step, w1
  addx4 w2, y_step, w2
  addx2 w3, a13, w3
  bne x, x_end, 1b
  retw
  .size oido_transform_pass_pie, . - oido_transform_pass_pie

#endif
