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

target_compile_definitions(driver_tests PRIVATE TENURE_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")

target_link_libraries(ownership_tests PRIVATE tenure_interp)
add_test(NAME switch_off_rules COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/switch_off_rules.py ${PROJECT_BINARY_DIR})
set_tests_properties(switch_off_rules PROPERTIES RUN_SERIAL ON)
add_subdirectory(generate/core)

find_package(Python3 REQUIRED)

foreach(mode debug release interpret asan)
  add_test(NAME cases/${mode} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_cases.py --tenure
                                      $<TARGET_FILE:tenure> --mode ${mode})
endforeach()
add_test(NAME cases/tsan COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_cases.py --tenure
                                 $<TARGET_FILE:tenure> --mode tsan threads stress)
add_test(NAME cases/schedules COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_cases.py --tenure
                                      $<TARGET_FILE:tenure> --mode interpret --seeds 50 threads stress)
add_test(NAME cases/verify COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_cases.py --tenure
                                   $<TARGET_FILE:tenure> --mode verify c_interop drops language last_use library
                                   lowering moves native ownership panics pools programs stress syntax threads types views)
add_test(NAME cases/machine COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run_cases.py --tenure
                                    $<TARGET_FILE:tenure> --mode machine drops language last_use library lowering
                                    n0 native ownership panics pools programs threads types views)
add_test(NAME library COMMAND tenure check --library --check-core /dev/null)

# The commands, from the outside.
file(GLOB scripts CONFIGURE_DEPENDS tools/test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "tools/\\1" name ${script})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${script}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/tools)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "TENURE=$<TARGET_FILE:tenure>")
endforeach()
add_subdirectory(fuzz)
