add_library(core_generator STATIC draft.cpp grower.cpp statements.cpp values.cpp world.cpp trial.cpp)
target_link_libraries(core_generator PUBLIC tenure_ownership tenure_interp tenure_lower)

add_executable(generate_core main.cpp)
target_link_libraries(generate_core PRIVATE core_generator)
add_test(NAME generated_core COMMAND generate_core --seeds=12)

add_executable(compare_checkers compare.cpp)
target_link_libraries(compare_checkers PRIVATE core_generator tenure_verify)
add_test(NAME compared_checkers COMMAND compare_checkers --checker=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tenure-verify)
add_test(NAME compared_checkers_with_threads
         COMMAND compare_checkers --checker=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tenure-verify --extras --seeds=30 --steps=30)
