find_package(GTest REQUIRED)

# One executable for each folder of unit/, named after the layer that it tests.
file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(layer IN LISTS layers)
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  add_executable(${layer}_tests ${sources})
  target_link_libraries(${layer}_tests PRIVATE tenure_${layer} GTest::gtest_main)
  target_compile_options(${layer}_tests PRIVATE -O0)
  add_test(NAME unit/${layer} COMMAND ${layer}_tests)
endforeach()

add_subdirectory(generate/core)
