"""The ESP32-S3's address map and caches."""

SRAM = range(0x3FC88000, 0x3FD00000)
# Flash and PSRAM appear in both of these, through the data cache and the instruction cache.
EXTERNAL_DATA = range(0x3C000000, 0x3E000000)
EXTERNAL_CODE = range(0x42000000, 0x44000000)

WAYS = 8
DATA_CACHE_BYTES = 64 << 10
LINE_BYTES = 64
CODE_CACHE_BYTES = 16 << 10
CODE_LINE_BYTES = 32
