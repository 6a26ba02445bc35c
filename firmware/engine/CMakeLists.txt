# The engine as an ESP-IDF component, for the ESP32-S3.
file(GLOB sources "${CMAKE_CURRENT_LIST_DIR}/src/*.c" "${CMAKE_CURRENT_LIST_DIR}/src/*.S")
idf_component_register(SRCS ${sources} INCLUDE_DIRS include)

# Firmware is usually optimised for size, and fused multiply-adds would change the result's bits.
target_compile_options(${COMPONENT_LIB} PRIVATE -O3 -ffp-contract=off)
