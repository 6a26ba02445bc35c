# The engine as an ESP-IDF component, for the ESP32-S3.
file(GLOB sources "${CMAKE_CURRENT_LIST_DIR}/src/*.c" "${CMAKE_CURRENT_LIST_DIR}/src/*.S")
if(NOT OIDO_WITH_WHISTLE)
  list(FILTER sources EXCLUDE REGEX "/whistle[^/]*$")
endif()
idf_component_register(SRCS ${sources} INCLUDE_DIRS include)
if(NOT OIDO_WITH_WHISTLE)
  target_compile_definitions(${COMPONENT_LIB} PRIVATE OIDO_WITHOUT_WHISTLE)
endif()

# Firmware is usually optimised for size, and fused multiply-adds would change the result's bits.
target_compile_options(${COMPONENT_LIB} PRIVATE -O3 -ffp-contract=off)
