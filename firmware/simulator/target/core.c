// Describes the ESP32-S3 to GCC and binutils, which load this library from XTENSA_GNU_CONFIG.
// The opcode tables are those of de233_fpu, the nearest core that Debian has a description of.
#include <stddef.h>
#include <stdint.h>

int plugin_is_GPL_compatible;  // GCC asks for this; both this file and the tables are MIT-licensed

// The positions are those of the structures in GCC's xtensa-dynconfig.h.
int xtensa_config_v1[54] = {
    [1] = 1,          // 16-bit instructions
    [3] = 1,          // abs
    [4] = 1,          // addx2, addx4, addx8
    [5] = 1,          // l32r
    [7] = 1,          // literals in text sections
    [8] = 1,          // MAC16
    [9] = 1,          // mul16s, mul16u
    [10] = 1,         // mull
    [11] = MUL_HIGH,  // muluh, mulsh: the chip has them, and qemu's de233_fpu has not
    [12] = 1,         // integer division
    [13] = 1,         // nsa, nsau
    [14] = 1,         // min, max
    [15] = 1,         // sext
    [16] = 1,         // loops
    [17] = 1,         // thread pointer
    [18] = 1,         // l32ai, s32ri
    [19] = 1,         // s32c1i
    [20] = 1,         // boolean registers
    [21] = 1,         // single-precision floats,
    [22] = 1,         //   with steps for division,
    [23] = 1,         //   reciprocals,
    [24] = 1,         //   square roots
    [25] = 1,         //   and their reciprocals,
    [26] = 1,         //   and loads that increment afterwards
    [32] = 1,         // register windows
    [33] = 64,        // physical registers
    [38] = 16,        // line sizes of the core's own caches, of which it has none,
    [39] = 16,
    [40] = 4,  //   and their logarithms
    [41] = 4,
    [44] = 1,  // page size
    [45] = 1,  // debugging,
    [46] = 2,  //   with instruction breakpoints,
    [47] = 2,  //   data breakpoints
    [48] = 6,  //   and this interrupt level
    [49] = 4,  // longest instruction
    [50] = 4,  // bytes fetched at once
    [53] = 1,  // the number of the call0 ABI; the windowed ABI, which is in use, is 0
};
int xtensa_config_v2[3] = {2, 270012, 270012};  // memory pipeline stage, hardware versions
int xtensa_config_v3[4] = {1};                  // clamps
const char *xtensa_config_strings[] = {"__XTENSA_WINDOWED_ABI__=1", NULL};

typedef uint32_t uint32;
#define ATTRIBUTE_UNUSED __attribute__((unused))
#include "core-de233_fpu/xtensa-modules.c.inc"
