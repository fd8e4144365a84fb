add_executable(generate_core main.cpp draft.cpp grower.cpp statements.cpp values.cpp world.cpp trial.cpp)
target_link_libraries(generate_core PRIVATE tenure_ownership tenure_interp)
add_test(NAME generated_core COMMAND generate_core --seeds=12)
